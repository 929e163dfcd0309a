"""Layers from a raster in any CRS. Only the part under the view is read."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window
from scipy.ndimage import map_coordinates

from firesentry_data.align.georeference import earthly_system
from firesentry_data.align.vegetation.layers import Layer, check_count, holds_classes, store_name, unit_factor
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import MAX_FRAME_PIXELS, LimitError

# FARSITE's landscape files have these bands, in this order, and seldom name them.
_LANDSCAPE = ["elevation", "slope", "aspect", "fuel_model", "canopy_cover", "canopy_height", "canopy_base_height"]
_LANDSCAPE += ["canopy_bulk_density"]
_OVERVIEW_PX = 512
_FEW_VALUES = 20
_CACHE_BYTES = 2**27  # left to itself, GDAL keeps blocks in up to a twentieth of the memory


@contextmanager
def _open(path: Path) -> Iterator[rasterio.DatasetReader]:
    try:
        quiet = warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
        with quiet, rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES), rasterio.open(path.resolve()) as raster:
            yield raster
    except (RasterioError, CRSError, UnicodeDecodeError):
        raise InputError(f"{path} is not a readable raster, Shapefile, GeoPackage or GeoJSON file.") from None


def is_georeferenced(path: Path) -> bool:
    with _open(path) as raster:
        return raster.crs is not None


def _labels(raster: rasterio.DatasetReader, path: Path) -> list[str]:
    if raster.count == 1:
        return [
            raster.descriptions[0] if holds_classes(store_name(raster.descriptions[0] or "")) is not None else path.stem
        ]
    if "lcp" in path.name.lower() and raster.count in (5, 8):
        return _LANDSCAPE[: raster.count]
    return [text or f"{path.stem}_{band}" for band, text in enumerate(raster.descriptions, 1)]


def _class_names(raster: rasterio.DatasetReader, band: int, path: Path) -> dict[int, str]:
    """From CF tags, or from the category names that GDAL and QGIS keep beside the file."""
    tags = raster.tags() | raster.tags(band)
    with suppress(KeyError, ValueError):
        codes = tags["flag_values"].strip("{}[]").replace(",", " ").split()
        return dict(zip(map(int, codes), tags["flag_meanings"].split(), strict=True))
    with suppress(OSError, ElementTree.ParseError):
        listed = ElementTree.parse(f"{path}.aux.xml").findall(f"PAMRasterBand[@band='{band}']/CategoryNames/Category")
        return {code: each.text for code, each in enumerate(listed) if each.text}
    return {}


def _looks_like_codes(overview: np.ndarray) -> bool:
    """Whole numbers are taken for codes, unless they fill most of their range and change in small steps."""
    values = np.unique(overview[np.isfinite(overview)])
    if (values % 1).any():
        return False
    steps = np.abs(np.diff(overview))
    if len(values) < _FEW_VALUES or not (steps > 0).any():
        return True
    return bool(np.median(steps[steps > 0]) > 0.05 * np.ptp(values) or len(values) < 0.5 * np.ptp(values))


def read_raster(path: Path, name: str | None, part: str | None) -> list[Layer]:
    """Every band, or the one that `part` gives by number or name. Raises InputError."""
    with _open(path) as raster:
        if raster.crs is None or raster.transform.is_degenerate:
            raise InputError(f"{path} has no coordinate system, so it cannot be placed.")
        if any(height * width > MAX_FRAME_PIXELS for height, width in raster.block_shapes):
            raise LimitError(f"{path} is stored in blocks of over 8192×8192 cells. Save it as a tiled GeoTIFF.")
        labels = dict(enumerate(_labels(raster, path), 1))
        chosen = {band: label for band, label in labels.items() if part in (None, str(band), label)}
        chosen = {band: label for band, label in chosen.items() if raster.colorinterp[band - 1] != ColorInterp.alpha}
        if not chosen or (name and len(chosen) > 1):
            raise InputError(f"{path} has bands 1 to {raster.count}. Choose one, as in {name or 'NAME'}={path}:1.")
        check_count(path, len(chosen))
        crs, layers = earthly_system(raster.crs, path), []
        for band, label in chosen.items():
            stored = store_name(name or label)
            shape = [min(side, _OVERVIEW_PX) for side in raster.shape]
            overview = raster.read(band, masked=True, out_shape=tuple(shape)).astype(float).filled(np.nan)
            names, is_classes = _class_names(raster, band, path), holds_classes(stored)
            if is_classes is None:
                coloured = raster.colorinterp[band - 1] == ColorInterp.palette
                is_classes = bool(names or coloured or _looks_like_codes(overview))
            scale, offset = raster.scales[band - 1], raster.offsets[band - 1]
            factor = unit_factor(stored, float(np.nanmax(overview, initial=0)) * scale + offset)
            # The mean of 359° and 1° is not 180°.
            blend = not is_classes and stored != "aspect"
            sample = partial(_sample, path, band, blend, scale * factor, offset * factor)
            layers.append(Layer(stored, is_classes, sample, crs, f"{path.name}, band {band}", names))
        return layers


def _sample(path: Path, band: int, blend: bool, scale: float, offset: float, places: np.ndarray) -> np.ndarray:
    values = np.full(len(places), np.nan, np.float32)
    with _open(path) as raster:
        to_cells = np.array(~raster.transform).reshape(3, 3)
        cells, size = places @ to_cells[:2, :2].T + to_cells[:2, 2], np.array([raster.width, raster.height])
        inside = ((cells >= 0) & (cells < size)).all(1)
        if not inside.any():
            return values
        cells = cells[inside]
        low, high = np.maximum(cells.min(0) - 1, 0).astype(int), np.minimum(cells.max(0) + 2, size).astype(int)
        # A map much finer than the grid is thinned as it is read, which also averages amounts.
        thinning = max(1.0, float(np.sqrt(np.prod(high - low) / len(cells))) / 1.5)
        width, height = np.ceil((high - low) / thinning).astype(int).tolist()
        how = Resampling.average if blend else Resampling.nearest
        read = raster.read(
            band,
            window=Window(*low.tolist(), *(high - low).tolist()),
            out_shape=(height, width),
            masked=True,
            resampling=how,
        )
    patch = read.astype(np.float32).filled(np.nan)
    patch[patch == -9999] = np.nan  # often used for "no data" without being declared
    at = ((cells - low) * [width, height] / (high - low) - 0.5).T[::-1]
    found = map_coordinates(patch, at, order=0, mode="nearest")
    if blend:
        total, weight = (
            map_coordinates(each, at, order=1, mode="nearest")
            for each in (np.nan_to_num(patch), np.isfinite(patch) * 1.0)
        )
        found = np.where(np.isfinite(found), total / np.maximum(weight, 1e-9), np.nan)
    values[inside] = found * scale + offset
    return values
