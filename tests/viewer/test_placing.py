import shutil
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

import firesentry_data as fs
from firesentry_data.geometry import grid
from firesentry_data.store.dataset import open_store
from firesentry_data.synthetic import land
from firesentry_data.viewer.coordinates import parse
from tests.viewer.visiting import INGEST, SIDE, SPAN_S, Client, RefusedError

CELLS = np.array([[80, 100], [300, 90], [310, 280], [70, 290], [190, 200]])


def landmarks(camera, frame=0, degrees=True):
    """Where they are in the store's picture of a frame, and on the ground."""
    pixels = grid.transform(grid.scaling(camera.shape, (SIDE, SIDE)) @ camera.to_picture(SPAN_S[0] + frame), CELLS)
    places = land.to_map(CELLS)
    if degrees:
        places = np.column_stack(Transformer.from_crs(land.CRS, 4326, always_xy=True).transform(*places.T))
    return [
        {"pixel": at, "place": [*map(str, on)], "enabled": True} for at, on in zip(pixels.tolist(), places, strict=True)
    ]


@pytest.mark.parametrize("crs", [None, "32647"])
def test_ingest_places_the_region_by_the_saved_points(field, camera, tmp_path, crs):
    store, options = tmp_path / "b.zarr", INGEST | {"reference_frame": 9, "clips": False}
    video = next(field.glob("card/*/*/*_T.MP4"))
    (tmp_path / "v.mp4").write_bytes(video.read_bytes())
    fs.ingest(tmp_path / "v.mp4", store, **options)
    points = landmarks(camera, 9, degrees=not crs)
    unfinished = {"pixel": [3, 4], "place": ["", "23.1"], "enabled": True}
    with fs.view(store, browser=False) as viewer:
        every = [*points, unfinished, points[0] | {"pixel": [50, 50], "enabled": False}]
        answer = Client(viewer)("PUT", "points", {"crs": crs, "points": every})
        saved = Client(viewer).get("points")
    assert (saved["frame"], saved["used"], saved["fit"]) == (9, 5, answer["fit"])
    assert [each["enabled"] for each in saved["points"]] == [True] * 6 + [False]
    assert saved["points"][5] == unfinished | {"pixel": pytest.approx([3, 4], abs=0.01)}

    fs.ingest(tmp_path / "v.mp4", store, regions="A", gcps=saved["file"], **options)
    attrs = open_store(store).region("A").attrs
    assert (attrs["georeference_method"], attrs["grid_to_map"]) == ("control points", answer["fit"]["grid_to_map"])
    placed = grid.transform(np.array(attrs["grid_to_map"]), np.array([each["pixel"] for each in points]))
    assert np.abs(placed - land.to_map(CELLS)).max() < 0.02


def test_points_stay_on_their_frame_when_the_reference_changes(field, camera, tmp_path):
    store, video = tmp_path / "b.zarr", shutil.copy(next(field.glob("card/*/*/*_T.MP4")), tmp_path / "v.mp4")
    ingest = partial(fs.ingest, video, store, regions="A", clips=False, overwrite=True, **INGEST)
    ingest(reference_frame=21)
    with fs.view(store, browser=False) as viewer:
        Client(viewer)("PUT", "points", {"crs": None, "points": landmarks(camera, 21)})
    file = store.with_suffix(".gcps") / "A.csv"
    ingest(reference_frame=0, gcps=file)
    before, pixels = (np.array([each["pixel"] for each in landmarks(camera, frame)]) for frame in (21, 0))
    with fs.view(store, browser=False) as viewer:
        shown = np.array([each["pixel"] for each in Client(viewer).get("points")["points"]])
    placed = grid.transform(np.linalg.inv(open_store(store).region("A").attrs["grid_to_map"]), land.to_map(CELLS))
    assert max(np.abs(shown - pixels).max(), np.abs(placed - pixels).max()) < 0.2 < 0.5 < np.abs(before - pixels).max()
    with pytest.raises(fs.InputError, match="placed on a frame that region A does not have"):
        ingest(fps=0.5, gcps=file)


def test_mistakes_are_shown_and_a_foreign_file_is_kept(client, camera, burned):
    def save(points, crs=None):
        return client("PUT", "points", {"crs": crs, "points": points, "version": client.get("points")["version"]})

    points = landmarks(camera, degrees=False)
    assert "mirror image" in save([each | {"place": each["place"][::-1]} for each in points], land.CRS)["problem"]
    answer = save([*points[:4], points[4] | {"place": ["by the gate", "1"]}], land.CRS)
    assert (answer["used"], answer["mistakes"]) == (4, {"4": "Write the easting like 531204.5."})
    assert answer["fit"]["misfits_m"] == [None] * 5
    with pytest.raises(RefusedError, match="changed in another tab"):
        client("PUT", "points", {"crs": None, "points": points[:1], "version": None})
    with pytest.raises(RefusedError, match="switch back"):
        save(points)
    assert (len(client.get("points")["points"]), client.get("points")["used"]) == (5, 4)
    for crs in ("4326", "=1+1", "EPSG:999999"):
        with pytest.raises(RefusedError, match="not the code of a system"):
            save(points, crs)
    file, surveyed = burned.with_suffix(".gcps") / "A.csv", "name,x,y,longitude,latitude\ngate,1,2,3,4\n"
    file.write_text(surveyed)
    with pytest.raises(RefusedError, match="another layout"):
        client("PUT", "points", {"crs": None, "points": []})
    assert file.read_text() == surveyed


@pytest.mark.parametrize(
    ("typed", "axis", "value"),
    [
        (" -8,621 ", "longitude", -8.621),
        ("\N{MINUS SIGN}0.5°", "latitude", -0.5),
        ("8°37'15.6\"W", "longitude", -8.621),
        ("s 41º 22.5\N{PRIME}", "latitude", -41.375),
        ("-0 30", "latitude", -0.5),
        ("8.621º W", "longitude", -8.621),
        ("8°37'15.6\"O", "longitude", None),
        ("2,560,000.5", "northing", 2560000.5),
        ("780 000,25 mE", "easting", 780000.25),
        ("91", "latitude", None),
        ("41.2 E", "latitude", None),
        ("-41.2 S", "latitude", None),
        ("41.5 30", "latitude", None),
        ("41 60", "latitude", None),
        ("nan", "easting", None),
        ("780,000", "easting", None),
    ],
)
def test_coordinates_as_people_type_them(typed, axis, value):
    if value is None:
        with pytest.raises(fs.InputError, match=f"Write the {axis} like"):
            parse(typed, axis)
    else:
        assert parse(typed, axis) == pytest.approx(value)


@given(st.integers(-180 * 36000, 180 * 36000))
def test_both_notations_give_the_same_longitude(tenths):
    minutes, seconds = divmod(abs(tenths), 600)
    sexagesimal = f"{minutes // 60}°{minutes % 60}'{seconds / 10}\"{'W' if tenths < 0 else 'E'}"
    assert parse(sexagesimal, "longitude") == pytest.approx(parse(f"{tenths / 36000:.9f}", "longitude"), abs=1e-8)
