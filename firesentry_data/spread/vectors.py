"""Perimeters and points as GeoPackage, GeoJSON and KML."""

import errno
import io
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree as ET

import numpy as np
import shapely
from pyogrio import raw
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS
from shapely.geometry.polygon import orient

from firesentry_data.spread.ground import WGS84, Ground

Columns = dict[str, np.ndarray]
"""NaN and NaT are unknown. Times are UTC."""

_GDAL_UTC = 100
_KML_LINE = "ff005ed5"  # alpha, blue, green, red


def cells(column: np.ndarray) -> list[Any]:
    """As plain values, with times in ISO 8601 and None for what is unknown."""
    if column.dtype.kind == "M":
        return [None if each == "NaT" else each for each in np.datetime_as_string(column, timezone="UTC").tolist()]
    return [None if each != each else each for each in column.tolist()]


@dataclass(frozen=True)
class Features:
    name: str
    geometry_type: str
    geometries: list[shapely.Geometry]
    """On the grid."""
    columns: Columns
    """Among them `name` and `time`."""

    def on_map(self, ground: Ground, crs: CRS | None) -> np.ndarray:
        return shapely.transform(np.array(self.geometries, object), lambda points: ground.on_map(points, crs))


def _write(path: Path | io.BytesIO, features: Features, ground: Ground, crs: CRS | None, **options: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        raw.write(
            path,
            shapely.to_wkb(features.on_map(ground, crs)),
            list(features.columns.values()),
            list(features.columns),
            layer=features.name,
            geometry_type=features.geometry_type,
            crs=crs and crs.to_wkt(),
            gdal_tz_offsets={"time": np.full(len(features.geometries), _GDAL_UTC)},
            **options,
        )


def write_geopackage(path: Path, layers: list[Features], ground: Ground, crs: CRS | None) -> None:
    # pyogrio adds no second layer to a file in memory, and takes a "!" in the user's path for an archive's.
    with TemporaryDirectory() as folder:
        built = Path(folder, path.name)
        try:
            for features in layers:
                # The default version, 1.4, draws a warning from the GDAL in older releases of QGIS.
                _write(built, features, ground, crs, driver="GPKG", dataset_options={"VERSION": "1.2"})
        except (DataLayerError, DataSourceError) as error:
            raise OSError(errno.EIO, "Writing failed, perhaps since the disk is full", str(built)) from error
        shutil.copyfile(built, path)


def write_geojson(path: Path, features: Features, ground: Ground) -> None:
    # GDAL only logs a full disk, and would leave a file cut short.
    text = io.BytesIO()
    _write(text, features, ground, WGS84, driver="GeoJSON", layer_options={"RFC7946": "YES", "COORDINATE_PRECISION": 9})
    path.write_bytes(text.getvalue())


def _add(parent: ET.Element, path: str, text: object = None, **attributes: str) -> ET.Element:
    """New nested elements, as in "Style/LineStyle". Returns the innermost."""
    for tag in path.split("/"):
        parent = ET.SubElement(parent, tag)
    parent.text, parent.attrib = None if text is None else str(text), attributes
    return parent


def _add_geometry(placemark: ET.Element, geometry: shapely.Geometry) -> None:
    def listed(part: shapely.Geometry) -> str:
        return " ".join(f"{lon:.9f},{lat:.9f}" for lon, lat in shapely.get_coordinates(part).tolist())

    if geometry.geom_type == "Point":
        _add(placemark, "Point/coordinates", listed(geometry))
        return
    parts = _add(placemark, "MultiGeometry")
    for polygon in map(orient, geometry.geoms):
        element = _add(parts, "Polygon")
        _add(element, "tessellate", 1)
        _add(element, "outerBoundaryIs/LinearRing/coordinates", listed(polygon.exterior))
        for hole in polygon.interiors:
            _add(element, "innerBoundaryIs/LinearRing/coordinates", listed(hole))


def write_kml(path: Path, title: str, layers: list[Features], ground: Ground) -> None:
    """Each feature appears at its time on Google Earth's slider, which GDAL's plain KML driver cannot write."""
    root = ET.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _add(root, "Document")
    _add(document, "name", title)
    style = _add(document, "Style", id="fire")
    _add(style, "LineStyle/color", _KML_LINE)
    _add(style, "PolyStyle/fill", 0)
    for features in layers:
        folder, columns = _add(document, "Folder"), {name: cells(each) for name, each in features.columns.items()}
        _add(folder, "name", features.name)
        for row, geometry in enumerate(features.on_map(ground, WGS84)):
            known = {name: column[row] for name, column in columns.items() if column[row] is not None}
            placemark = _add(folder, "Placemark")
            _add(placemark, "name", known.pop("name"))
            if "time" in known:
                _add(placemark, "TimeSpan/begin", known["time"])
            _add(placemark, "styleUrl", "#fire")
            data = _add(placemark, "ExtendedData")
            for name, value in known.items():
                _add(_add(data, "Data", name=name), "value", value)
            _add_geometry(placemark, geometry)
    ET.indent(root)
    ET.ElementTree(root).write(path, "utf-8", xml_declaration=True)
