"""A simulated day in the field, from the card, the log and the maps to one store."""

import json
import shutil
from datetime import datetime

import av
import cv2
import numpy as np
import pytest
import xarray as xr
from PIL import Image

import firesentry_data as fs
from firesentry_data.geometry import grid
from firesentry_data.spec.store import Flag
from firesentry_data.store.videos import write_video
from firesentry_data.synthetic import files, land
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera, Waypoint
from firesentry_data.synthetic.card import write_take
from tests.making import snapshot, write_masks

START = datetime.fromisoformat("2025-03-01T14:00:00+08:00")
POINTS = np.array([[x, y] for x in (30, 128, 226) for y in (30, 128, 226)])
OBLIQUE = {"x": 480, "y": 470, "height_m": 150, "yaw": 120, "pitch": -55}
HOME = {"x": -40, "y": 330}
ROUTE = [
    # Off the ground, a survey leg, the first hover, and on to an oblique one.
    *(Waypoint(time, **HOME, height_m=0) for time in (0, 12)),
    Waypoint(22, **HOME),
    Waypoint(32, x=-40, y=60),
    *(Waypoint(time) for time in (44, 90)),
    *(Waypoint(time, **OBLIQUE) for time in (104, 130)),
    # After a change of battery, nearly the first hover again.
    Waypoint(250, **HOME, height_m=60),
    *(Waypoint(time, x=200, y=180, height_m=183, yaw=8) for time in (265, 300)),
]
TAKES = [(0, 70), (70, 130), (250, 300)]


@pytest.fixture(scope="module")
def drone():
    return Camera(simulate(seed=11, duration_s=300), (256, 320), "iron", ROUTE)


@pytest.fixture(scope="module")
def field(drone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    for number, span in enumerate(TAKES, 1):
        write_take(folder / "card", number, drone, span, 2, START, wide=(360, 640))
    files.write_weather_log(folder / "weather.csv", drone.burn, START, 300)
    files.write_maps(folder, drone.burn)
    return folder


def everything(field):
    return {"timezone": "Asia/Shanghai", "sensors": field / "weather.csv", "vegetation": sorted(field.glob("*.tif"))}


@pytest.fixture(scope="module")
def day(field):
    fs.ingest(field / "card", field / "day.zarr", clip_minutes=1, **everything(field))
    return field / "day.zarr"


def opened(store, name):
    region = xr.open_zarr(store, group=name, chunks=None)
    return region, (region.time.values - np.datetime64("2025-03-01T06:00")) / np.timedelta64(1, "s")


def grid_to_cells(drone, region, seconds):
    """The truth: the grid is the camera's view in the reference frame."""
    return np.linalg.inv(grid.scaling(drone.shape, (256, 256)) @ drone.to_picture(seconds[region.reference_frame]))


def test_each_hover_is_a_region_and_the_rest_is_flagged(day):
    assert list(fs.info(day).regions) == ["A", "B"]
    (first, in_first), (second, in_second) = opened(day, "A"), opened(day, "B")
    assert sorted([*in_first, *in_second]) == [*range(130), *range(250, 300)]
    assert abs(in_first[first.reference_frame] - 44) <= 1
    good = {*in_first[first["flags"] == 0]}, {*in_second[second["flags"] == 0]}
    assert {*range(46, 90), *range(267, 300)} <= good[0] <= {*range(43, 92), *range(264, 300)}
    assert {*range(106, 130)} <= good[1] <= {*range(103, 130)}
    assert (first["flags"][:40] & int(Flag.TRANSIT)).all()
    assert not first.in_view[:40].any()
    runs = dict(zip(in_first, first.run_index.values, strict=True))
    assert runs[50] == runs[89] < runs[270]
    assert np.array_equal(first.elapsed, in_first)
    assert fs.verify(day).ok


@pytest.mark.parametrize("name", ["A", "B"])
def test_frames_and_the_map_lie_on_one_grid(drone, day, name):
    region, seconds = opened(day, name)
    to_cells = grid_to_cells(drone, region, seconds)
    cells, errors = grid.transform(to_cells, POINTS), []
    for frame in np.flatnonzero(region["flags"] == 0):
        placed = grid.transform(region.to_reference[frame].values @ drone.to_picture(seconds[frame]), cells)
        errors.append(np.linalg.norm(placed - POINTS, axis=1).mean())
    assert np.median(errors) < 0.25
    assert max(errors) < 0.6
    mapped = grid.transform(np.linalg.inv(region.grid_to_map), land.to_map(cells))
    assert region.crs == land.CRS
    assert np.linalg.norm(mapped - POINTS, axis=1).max() < 1
    assert 0.05 < region.georeference_residual_m < 0.6


def test_naming_a_later_region_places_that_one_alone(field, day, tmp_path):
    store = shutil.copytree(day, tmp_path / "day.zarr")
    place = {"center": (47.5, 13.25), "pixel_size": 0.5, "heading": 0, "timezone": "Asia/Shanghai"}
    before = fs.info(store).regions
    after = fs.ingest(field / "card", store, regions="B", clip_minutes=1, overwrite=True, **place).regions
    assert {name: each.frames for name, each in after.items()} == {name: each.frames for name, each in before.items()}
    assert [xr.open_zarr(store, group=name).crs for name in "AB"] == [land.CRS, "EPSG:32633"]
    assert np.array_equal(opened(store, "B")[1], opened(day, "B")[1])


def on_the_grid(drone, region, seconds, land_map, how):
    to_land = np.array([[1, 0, land.MARGIN], [0, 1, land.MARGIN], [0, 0, 1]]) @ grid_to_cells(drone, region, seconds)
    return cv2.warpPerspective(land_map, to_land, (256, 256), flags=how | cv2.WARP_INVERSE_MAP)


@pytest.mark.parametrize("name", ["A", "B"])
def test_visible_pictures_and_vegetation_lie_on_it_too(drone, day, name):
    region, seconds = opened(day, name)
    cover = on_the_grid(drone, region, seconds, drone.burn.land.cover, cv2.INTER_NEAREST)
    assert (region.lv_land_type.values == cover)[128:].mean() > 0.97
    assert region.lv_land_type.flag_meanings == "grass stubble heath"
    assert 0.8 < region.lv_canopy_cover.max() <= 0.9001

    true = on_the_grid(drone, region, seconds, drone.burn.land.rgb, cv2.INTER_LINEAR)[..., 1].astype(np.float32)
    sound = np.isin(region.visible_elapsed, region.elapsed[region["flags"] == 0])
    assert sound.sum() == (region["flags"] == 0).sum()
    assert region.visible_registered[sound].all()
    for picture in region.visible[sound][::12].values:
        shift, _ = cv2.phaseCorrelate(picture[..., 1].astype(np.float32), true, cv2.createHanningWindow((256, 256), 5))
        assert np.hypot(*shift) < 0.6


def test_the_weather_is_joined_and_the_raw_log_kept(drone, field, day):
    region, _ = opened(day, "A")
    lines = [line.split(",") for line in (field / "weather.csv").read_text(encoding="utf-8").splitlines()[1:]]
    assert region.sensor_humidity.values.tolist() == [float(line[2]) for line in lines]
    latest = [line for line in lines if line[0] <= "2025-03-01 14:01:00"][-1]
    assert (region.em_humidity[60], region.em_wind_direction[60]) == pytest.approx((float(latest[2]), float(latest[4])))
    assert region.em_wind_speed.notnull().all()


def test_clips_hold_every_frame_once_at_the_recorded_times(day):
    spans = []
    for name in "AB":
        region, seconds = opened(day, name)
        for clip in (each for each in json.loads(region.clips) if each["camera"] == "infrared"):
            with av.open(str(day.with_suffix(".clips") / name / clip["file"])) as container:
                assert (
                    sum(1 for _ in container.decode(video=0))
                    == clip["frames"]
                    == 2 * (clip["stop_s"] - clip["start_s"])
                )
            inside = (region.elapsed >= clip["start_s"]) & (region.elapsed < clip["stop_s"])
            assert set(region.clip_index[inside].values) == {int(clip["file"].split("_")[1])}
            spans += np.arange(clip["start_s"] + seconds[0], clip["stop_s"] + seconds[0], 0.5).tolist()
    assert sorted(spans) == [*np.arange(0, 130, 0.5), *np.arange(250, 300, 0.5)]


@pytest.mark.filterwarnings("error")
def test_the_contact_sheet_and_plain_xarray(day):
    with Image.open(day.with_suffix(".contact-sheets") / "A.png") as sheet:
        assert np.array(sheet).std() > 20
    assert xr.open_datatree(day, engine="zarr")["B"].sensor_time.dtype.kind == "M"


def test_a_later_flight_is_added_without_redoing_the_first(field, day, tmp_path):
    early = shutil.copytree(field / "card", tmp_path / "early", ignore=shutil.ignore_patterns("*_0003_*"))
    late = shutil.copytree(field / "card", tmp_path / "late", ignore=shutil.ignore_patterns("*_000[12]_*"))
    store = tmp_path / "s.zarr"
    fs.ingest(early, store, clip_minutes=1, **everything(field))
    fs.import_masks(store, write_masks(tmp_path / "m", {60: np.ones((8, 8), bool)}), region="A", layer="drawn")
    written = (store / "A/ir/0.0.0.0").stat().st_mtime_ns
    fs.ingest(late, store, clip_minutes=1)
    assert (store / "A/ir/0.0.0.0").stat().st_mtime_ns == written
    for name in "AB":
        added, together = opened(store, name)[0], opened(day, name)[0]
        assert added.drop_vars("mask_drawn", errors="ignore").equals(together)
    assert opened(store, "A")[0].mask_drawn.notnull().any(("y", "x")).values.nonzero()[0].tolist() == [60]
    assert fs.verify(store).ok

    before = snapshot(store)
    fs.ingest(field / "card", store, clip_minutes=1, **everything(field))
    assert snapshot(store) == before


def test_an_earlier_flight_is_refused(field, tmp_path):
    first, _, last = sorted((field / "card").rglob("*_T.MP4"))
    fs.ingest(last, tmp_path / "s.zarr", regions="plot")
    with pytest.raises(fs.OutputExistsError, match="only later flights"):
        fs.ingest(first, tmp_path / "s.zarr", regions="plot")


def test_hovers_are_found_without_telemetry_and_later_frames_change_nothing(drone, tmp_path):
    pictures = [drone.picture(time) for time in range(16, 130)]
    for name, length in (("whole", len(pictures)), ("part", 55)):
        write_video(tmp_path / f"{name}.mp4", pictures[:length], 1, qp="0")
        summary = fs.ingest(tmp_path / f"{name}.mp4", tmp_path / f"{name}.zarr", regions=["north", "south"])
        assert list(summary.regions) == (["north", "south"] if name == "whole" else ["north"])
    whole, part = (xr.open_zarr(tmp_path / f"{name}.zarr", group="north") for name in ("whole", "part"))
    assert {*range(46, 90)} <= {*(np.flatnonzero(whole["flags"] == 0) + 16)} <= {*range(43, 93)}
    assert whole.isel(time=slice(55)).equals(part)
    assert [note.split(".")[0] for note in summary.regions["north"].notes] == ["No clock", "No place"]


def test_a_shaking_camera_is_hovering_and_a_survey_is_not(drone, tmp_path):
    rng = np.random.default_rng(0)
    shaking = [Waypoint(time, *(191 + rng.uniform(-7, 7, 2))) for time in range(40)]
    for name, route in {"shake": shaking, "survey": [Waypoint(0, y=50), Waypoint(40, y=250)]}.items():
        write_video(tmp_path / f"{name}.mp4", map(Camera(drone.burn, drone.shape, route=route).picture, range(40)), 1)
        summary = fs.ingest(tmp_path / f"{name}.mp4", tmp_path / "s.zarr", regions=name)
    shake, survey = summary.regions["shake"], summary.regions["survey"]
    assert (len(summary.regions), shake.reference_frame, survey.reference_frame) == (2, 0, None)
    assert sum(shake.flagged_frames.values()) <= 1
    assert survey.flagged_frames["transit"] == 40


def test_unstabilised_footage_is_placed_by_where_the_drone_mostly_was(drone, field, tmp_path):
    fs.ingest(sorted((field / "card").rglob("*_T.MP4"))[-1], tmp_path / "s.zarr", stabilize=False)
    centre = grid.transform(np.array(xr.open_zarr(tmp_path / "s.zarr", group="A").grid_to_map), np.full((1, 2), 127.5))
    assert np.linalg.norm(centre - land.to_map(np.array([200, 180]))) < 5


def test_a_clock_a_place_and_a_map_can_be_added_later(drone, field, tmp_path):
    video, store = tmp_path / "v.mp4", tmp_path / "s.zarr"
    write_video(video, map(drone.picture, range(50, 65)), 1)
    for option, cause in (("sensors", "--start"), ("vegetation", "--gcps")):
        with pytest.raises(fs.InputError, match=cause):
            fs.ingest(video, store, timezone="+08:00", **{option: everything(field)[option]})
    assert not store.exists()
    fs.ingest(video, store, reference_frame=9)
    fs.import_masks(store, write_masks(tmp_path / "m", {1: np.ones((8, 8), bool)}), region="A", layer="drawn")

    cells = np.array([[80, 100], [300, 90], [310, 280], [70, 290], [190, 200]])
    table = np.column_stack([grid.transform(drone.to_picture(59), cells), land.to_map(cells)])
    np.savetxt(tmp_path / "p.csv", table, delimiter=",", header="x,y,easting,northing", comments="")
    later = {"reference_frame": 9, "gcps": tmp_path / "p.csv", "gcps_crs": land.CRS, **everything(field)}
    summary = fs.ingest(video, store, start="2025-03-01T14:00:50", **later).regions["A"]
    region, seconds = opened(store, "A")
    assert (summary.notes, list(summary.layers), summary.sensor_coverage["pm25"]) == ([], ["drawn"], 1)
    true = land.to_map(grid.transform(grid_to_cells(drone, region, seconds), POINTS))
    assert np.abs(grid.transform(np.array(region.grid_to_map), POINTS) - true).max() < 0.1

    with pytest.raises(fs.OutputExistsError, match="clock of region A"):
        fs.ingest(video, store, start="2025-03-01T14:00:51", **later)
    corrected = fs.ingest(video, store, start="2025-03-01T14:00:51", overwrite=True, **later).regions["A"]
    assert (corrected.start.second, list(corrected.layers)) == (51, ["drawn"])


def test_a_log_in_the_wrong_zone_is_refused_with_both_ranges(field, tmp_path):
    expected = (
        r"(?s)from 2025-03-01 13:59:00 to .* from 2025-03-01 06:00:00 to 2025-03-01 06:05:00 .*8 h ahead.*--timezone"
    )
    with pytest.raises(fs.InputError, match=expected):
        fs.ingest(field / "card", tmp_path / "s.zarr", sensors=field / "weather.csv", timezone="UTC")
    assert not list(tmp_path.iterdir())


def test_a_visible_camera_that_shows_something_else_is_reported(drone, tmp_path):
    elsewhere = Camera(simulate(seed=12))
    write_video(tmp_path / "card/ir_1.mp4", map(drone.picture, range(50, 55)), 1)
    write_video(tmp_path / "card/rgb_1.mp4", (elsewhere.visible(time, (360, 640)) for time in range(5)), 1)
    summary = fs.ingest(tmp_path / "card", tmp_path / "s.zarr", infrared="IR_*", visible="rgb_*").regions["A"]
    assert "5 of 5 visible pictures failed to register" in summary.notes[-1]


def test_anomalous_frames_are_flagged_and_counted(camera, tmp_path):
    pictures = [camera.picture(time) for time in range(60)]
    pictures[20:23] = [pictures[19]] * 3
    pictures[27] = np.full_like(pictures[0], 40)
    pictures[32] = cv2.GaussianBlur(pictures[32], (0, 0), 2.5)
    pictures[38:52] = [cv2.resize(picture[64:192, 80:240], (320, 256)) for picture in pictures[38:52]]
    pictures[55] = Camera(simulate(seed=12), camera.shape).picture(0)
    write_video(tmp_path / "v.mp4", pictures, 1)
    summary = fs.ingest(tmp_path / "v.mp4", tmp_path / "s.zarr")
    flags = xr.open_zarr(tmp_path / "s.zarr", group="A")["flags"].values
    expected = {Flag.FROZEN: [20, 21, 22], Flag.BLANK: [27], Flag.ZOOMED: [*range(38, 52)]}
    assert {flag: np.flatnonzero(flags & int(flag)).tolist() for flag in expected} == expected
    assert (flags[32] & int(Flag.BLURRED), flags[55] & int(Flag.UNREGISTERED)) == (Flag.BLURRED, Flag.UNREGISTERED)
    assert np.count_nonzero(flags) == 20
    assert (list(summary.regions), summary.regions["A"].flagged_frames["zoomed"]) == (["A"], 14)
