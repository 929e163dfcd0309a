import json
import shutil
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import rasterio.warp
import shapely
from pyproj import Transformer

import firesentry_data as fs
from firesentry_data.align.vegetation.maps import on_grid, read_layers

CRS, WEST, NORTH = "EPSG:32632", 600_000, 5_000_000
TO_MAP = np.array([[1, 0, WEST + 0.5], [0, -1, NORTH - 0.5], [0, 0, 1]])


def raster(path, bands, cell_m=10, names=(), **options):
    bands = np.array(bands, ndmin=3)
    placed = {"crs": CRS, "transform": rasterio.Affine(cell_m, 0, WEST, 0, -cell_m, NORTH)} | options
    with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], dtype=bands.dtype, **placed) as out:
        out.write(bands)
        out.descriptions = names or out.descriptions
    return str(path)


def gridded(*arguments):
    """On a grid of 40 by 40 metres, at a metre a pixel."""
    return {layer.name: (layer, on_grid(layer, CRS, TO_MAP, (40, 40))) for layer in read_layers(arguments)}


def test_codes_are_never_blended_but_whole_metres_of_elevation_are(tmp_path):
    values = np.int16([[102, 183] * 2] * 4)
    found = gridded(raster(tmp_path / "mystery.tif", values), raster(tmp_path / "DEM.tif", values))
    assert set(np.unique(found["mystery"][1])) == {102, 183}
    assert found["elevation"][1][0, 9] == pytest.approx(102 + 0.45 * 81)


def test_an_unnamed_surface_of_whole_numbers_is_told_from_many_codes(tmp_path):
    hill, codes = np.indices((30, 30)).sum(0) + 800, np.random.default_rng(0).integers(100, 140, (30, 30))
    found = gridded(raster(tmp_path / "a.tif", hill.astype("i2")), raster(tmp_path / "b.tif", codes.astype("i2")))
    assert [layer.is_classes for layer, _ in found.values()] == [False, True]


@pytest.mark.parametrize("nodata", [None, -1])
def test_outside_the_map_is_missing_not_zero(tmp_path, nodata):
    _, values = gridded(raster(tmp_path / "dbh.tif", np.float32([[0, 8], [8, 8]]), nodata=nodata))["dbh"]
    assert np.isfinite(values[:20, :20]).all()
    assert np.isfinite(values).sum() == 400
    assert values[0, 0] == 0


def test_no_data_does_not_bleed_into_its_neighbours(tmp_path):
    _, values = gridded(raster(tmp_path / "dbh.tif", np.float32([[-1, 8], [8, 8]]), nodata=-1))["dbh"]
    assert np.isnan(values[:10, :10]).all()
    assert np.nanmin(values) == pytest.approx(8)


def test_a_map_that_is_cut_short_too_large_or_not_of_the_earth(tmp_path, monkeypatch):
    path = Path(raster(tmp_path / "dbh.tif", np.ones((300, 300))))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(fs.InputError, match="not a readable raster"):
        gridded(str(path))
    with pytest.raises(fs.InputError, match="not a known coordinate system"):
        gridded(raster(path, [[1.0]], crs='LOCAL_CS["site",UNIT["metre",1]]'))
    with pytest.raises(fs.InputError, match="more than 256 layers"):
        gridded(raster(path, np.ones((257, 1, 1))))
    (tmp_path / "deep.geojson").write_text('{"type": "Polygon", "coordinates": ' + "[" * 10**5 + "]" * 10**5 + "}")
    with pytest.raises(fs.InputError, match="not a readable"):
        gridded(str(tmp_path / "deep.geojson"))
    monkeypatch.setattr("firesentry_data.spec.limits.MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(fs.InputError, match="unpacks to more"):
        gridded(shutil.make_archive(tmp_path.parent / "zipped stands", "zip", tmp_path))


def test_a_fine_map_is_averaged(tmp_path):
    _, values = gridded(raster(tmp_path / "dbh.tif", np.indices((400, 400)).sum(0) % 2 * 20.0, cell_m=0.1))["dbh"]
    assert np.abs(values - 10).max() < 1


def test_bands_by_description_number_and_name(tmp_path):
    path = raster(tmp_path / "m.tif", np.uint8([[[7]], [[45]]]), cell_m=50, names=("Land Cover", "Canopy cover (%)"))
    (tmp_path / "m.tif.aux.xml").write_text(
        f"<PAMDataset><PAMRasterBand band='1'><CategoryNames>{'<Category/>' * 7}<Category>Dry land</Category>"
        "</CategoryNames></PAMRasterBand></PAMDataset>"
    )
    found = gridded(path, f"shade={path}:2")
    assert {name: values[0, 0] for name, (_, values) in found.items()} == pytest.approx(
        {"land_type": 7, "canopy_cover": 0.45, "shade": 45}
    )
    attrs = found["land_type"][0].attrs(found["land_type"][1])
    assert (attrs["flag_values"], attrs["flag_meanings"], attrs["class_names"]) == ([7], "Dry_land", ["Dry land"])
    with pytest.raises(fs.InputError, match="bands 1 to 2"):
        read_layers([f"shade={path}"])
    with pytest.raises(fs.InputError, match="both be the layer"):
        read_layers([path, path])


@pytest.mark.parametrize("name", ["s.shp", "s.gpkg", "s.geojson"])
def test_stand_polygons_in_degrees(tmp_path, name):
    to_degrees = Transformer.from_crs(CRS, 4326, always_xy=True).transform
    boxes = [shapely.box(WEST + left, NORTH - 30, WEST + left + 10, NORTH + 5) for left in (0, 10)]
    shapes = shapely.to_wkb([shapely.transform(box, lambda xy: np.column_stack(to_degrees(*xy.T))) for box in boxes])
    fields = {
        "Species": np.array(["Quercus", "Pinus kesiya"], object),
        "DBH": np.array([12.5, np.nan]),
        "id": np.arange(2),
    }
    pyogrio.raw.write(
        str(tmp_path / name), shapes, [*fields.values()], [*fields], geometry_type="Polygon", crs="EPSG:4326"
    )
    found = gridded(str(tmp_path / name))
    layer, species = found.pop("tree_species")
    assert [layer.class_names[code] for code in species[0, [9, 10]]] == ["Quercus", "Pinus kesiya"]
    assert np.isfinite(species).sum() == 600
    assert list(found) == ["dbh"]
    assert np.nansum(found["dbh"][1]) == 300 * 12.5


def test_what_cannot_be_a_map(tmp_path):
    (tmp_path / "a.tif").write_text("words")
    point = {"type": "Feature", "properties": {"a": 1}, "geometry": {"type": "Point", "coordinates": [0, 0]}}
    (tmp_path / "b.geojson").write_text(json.dumps(point))
    raster(tmp_path / "c.tif", np.uint8([[1]]), crs=None)
    for name, cause in {"a.tif": "not a readable", "b.geojson": "no polygons", "c.tif": "no coordinate system"}.items():
        with pytest.raises(fs.InputError, match=cause):
            read_layers([str(tmp_path / name)])


@pytest.mark.parametrize(
    ("name", "band", "layer"),
    [
        ("example_lcp", 4, "fuel_model"),
        ("example_lcp", 1, "elevation"),
        ("geog", 1, "geog"),
        ("some_nodata", 1, "some_nodata"),
    ],
)
def test_real_rasters_agree_with_gdals_warp(real_data, name, band, layer):
    path = real_data / "gis" / f"{name}.tif"
    [ours] = [each for each in read_layers([str(path)]) if each.name == layer]
    with rasterio.open(path) as source:
        crs = f"EPSG:{32601 + int((source.lnglat()[0] + 180) // 6)}"
        east, north = Transformer.from_crs(4326, crs, always_xy=True).transform(*source.lnglat())
        placed, theirs = rasterio.Affine(3, 1, east, 1, -3, north), np.full((100, 100), np.nan)
        how = rasterio.warp.Resampling.nearest if layer == "fuel_model" else rasterio.warp.Resampling.bilinear
        rasterio.warp.reproject(
            rasterio.band(source, band), theirs, dst_transform=placed, dst_crs=crs, dst_nodata=np.nan, resampling=how
        )
    to_map = np.array(placed).reshape(3, 3) @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
    assert np.isclose(on_grid(ours, crs, to_map, (100, 100)), theirs, atol=0.6, equal_nan=True).mean() > 0.98
