"""Layers from forest-stand polygons: one for each field."""

import re
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely

from firesentry_data.align.georeference import earthly_system
from firesentry_data.align.vegetation.layers import Layer, check_count, holds_classes, store_name, unit_factor
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import MAX_MAP_BYTES, check_archive, check_file_size

SUFFIXES = {".shp", ".gpkg", ".geojson", ".json", ".fgb", ".zip"}
_BOOKKEEPING = re.compile(r"f?id|objectid|gid|shape_(area|len\w*)|area(_ha)?|perimeter", re.IGNORECASE)
_CLIP = "Clip it to the area of the burn."


def _read(path: Path) -> tuple[dict[str, Any], np.ndarray, list[np.ndarray]]:
    """The description, the shapes and the fields."""
    if "!" in str(path.resolve()):
        raise InputError(f"{path.resolve()} has a '!' in its path, which pyogrio cannot open. Rename or move it.")
    for each in filter(Path.is_file, (path, path.with_suffix(".dbf"))):
        check_file_size(each, MAX_MAP_BYTES, _CLIP)
    try:
        if path.suffix.lower() == ".zip":
            check_archive(path, _CLIP)
        meta, _, shapes, columns = pyogrio.raw.read(path.resolve(), force_2d=True)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, BadZipFile, ValueError, IndexError):
        raise InputError(f"{path} is not a readable Shapefile, GeoPackage or GeoJSON file.") from None
    try:
        return meta, shapely.from_wkb(shapes) if shapes is not None else np.array([]), columns
    except (shapely.errors.GEOSException, NotImplementedError) as error:
        raise InputError(
            f"{path} has a faulty shape ({str(error).strip()}). Fix its geometries, as QGIS can."
        ) from None


def read_stands(path: Path, name: str | None, part: str | None) -> list[Layer]:
    """Every field but identifiers and areas, or the one that `part` names. Raises InputError."""
    meta, polygons, columns = _read(path)
    if not len(polygons) or not (shapely.area(polygons) > 0).any():
        raise InputError(f"{path} holds no polygons.")
    if not meta["crs"]:
        raise InputError(f"{path} has no coordinate system, so it cannot be placed. Is its .prj file missing?")
    fields = {label: column for label, column in zip(meta["fields"], columns, strict=True) if column.dtype.kind != "M"}
    chosen = [f for f in fields if (f.casefold() == part.casefold() if part else not _BOOKKEEPING.fullmatch(f))]
    if not chosen or (name and len(chosen) > 1):
        raise InputError(f"Choose a field of {path}, as in {name or 'NAME'}={path}:FIELD. It has: {', '.join(fields)}.")

    check_count(path, len(chosen))
    crs, tree, layers = earthly_system(meta["crs"], path), shapely.STRtree(polygons), []
    for label in chosen:
        stored, column, names = store_name(name or label), fields[label], {}
        if column.dtype == object:
            texts = ["" if text is None else str(text).strip() for text in column]
            if holds_classes(stored) is False and all(re.fullmatch(r"(-?\d+\.?\d*)?", text) for text in texts):
                column = np.array([float(text or "nan") for text in texts])
            else:
                codes = {text: code for code, text in enumerate(sorted(set(texts) - {""}), 1)}
                column, names = np.array([codes.get(t, np.nan) for t in texts]), {c: t for t, c in codes.items()}
        values = column.astype(np.float32)
        values *= 1 if names else unit_factor(stored, float(np.nanmax(values, initial=0)))
        is_classes = bool(names or holds_classes(stored))
        layers.append(Layer(stored, is_classes, partial(_sample, tree, values), crs, f"{path.name}, {label}", names))
    return layers


def _sample(tree: shapely.STRtree, values: np.ndarray, places: np.ndarray) -> np.ndarray:
    found = np.full(len(places), np.nan, np.float32)
    order = np.argsort(places[:, 0])
    x, y = places[order].T.copy()
    for polygon in np.sort(tree.query(shapely.box(*places.min(0), *places.max(0)))):
        west, south, east, north = tree.geometries[polygon].bounds
        start, stop = np.searchsorted(x, west), np.searchsorted(x, east, side="right")
        near = start + np.flatnonzero((south <= y[start:stop]) & (y[start:stop] <= north))
        found[order[near[shapely.intersects_xy(tree.geometries[polygon], x[near], y[near])]]] = values[polygon]
    return found
