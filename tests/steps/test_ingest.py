import shutil
from fractions import Fraction

import cv2
import numpy as np
import pytest
import xarray as xr
from PIL import Image

import firesentry_data as fs
from tests.making import number_of, numbered, numbered_video, snapshot, write_video


def ingested(source, tmp_path, region="A", **options):
    fs.ingest(source, tmp_path / "s.zarr", **{"size": 48, "stabilize": False, "exact": True} | options)
    return xr.open_zarr(tmp_path / "s.zarr", group=region).load()


def numbers(region):
    return [number_of(frame) for frame in region.ir.values]


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("v.mp4", "libx264", 30),
        ("v.MOV", "libx264", 25),
        ("v.mkv", "mpeg4", Fraction(30000, 1001)),
        ("v.ts", "libx264", Fraction(30000, 1001)),
    ],
)
def test_the_frame_nearest_to_each_second_is_kept_with_its_true_time(tmp_path, name, codec, rate):
    region = ingested(numbered_video(tmp_path / name, int(20 * rate), rate=rate, codec=codec), tmp_path)
    expected = [round(second * rate) for second in range(20)]
    assert numbers(region) == expected
    assert np.allclose(region.elapsed, np.array(expected) / float(rate), atol=1e-3)
    assert "time" not in region.coords


def test_a_variable_rate_that_starts_late_and_has_a_gap(tmp_path):
    times = [7 + time for time in (0, 0.4, 0.9, 1.3, 2.2, 2.9, 3.05, 20, 21.1, 22)]
    region = ingested(numbered_video(tmp_path / "v.mkv", 10, times=times), tmp_path)
    assert numbers(region) == [0, 2, 4, 6, 7, 8, 9]
    assert np.allclose(region.elapsed, [0, 0.9, 2.2, 3.05, 20, 21.1, 22])
    assert region.run_index.values.tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_a_rotation_flag_gives_upright_frames(tmp_path):
    sideways = [np.ascontiguousarray(np.rot90(numbered(number))) for number in (5, 6)]
    assert numbers(ingested(write_video(tmp_path / "v.mp4", sideways, rate=1, rotation=-90), tmp_path)) == [5, 6]


def test_shrinking_averages_areas_and_the_default_grid_is_256(tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (512, 768, 3), np.uint8)
    fs.ingest(write_video(tmp_path / "v.mkv", [picture], codec="ffv1", pix_fmt="bgr0"), tmp_path / "s.zarr")
    region = xr.open_zarr(tmp_path / "s.zarr", group="A")
    assert np.abs(region.ir[0].values - picture.reshape(256, 2, 256, 3, 3).mean((1, 3))).max() <= 0.51
    assert region.heat.isnull().all()


def test_a_time_lapse_its_clock_and_its_clips(tmp_path):
    video = numbered_video(tmp_path / "v.mp4", 5)
    options = {"start": "2025-02-19T12:22", "timezone": "Asia/Shanghai", "frame_interval": 20, "clip_minutes": 1}
    region = ingested(video, tmp_path, "北坡 2", regions="北坡 2", **options)
    assert numbers(region) == [0, 1, 2, 3, 4]
    assert region.time.values[1] == np.datetime64("2025-02-19T04:22:20")
    assert region.clip_index.values.tolist() == [0, 0, 0, 1, 1]


def test_blank_and_frozen_frames_are_flagged_and_kept(tmp_path):
    pictures = [numbered(1), numbered(1), np.zeros_like(numbered(1)), numbered(2)]
    video = write_video(tmp_path / "v.mkv", pictures, rate=1, codec="ffv1")
    assert ingested(video, tmp_path)["flags"].values.tolist() == [0, 2, 1, 0]


def test_a_file_cut_short_keeps_what_is_readable(tmp_path):
    video = numbered_video(tmp_path / "v.mp4", 600, g="30")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 7 // 10])
    kept = numbers(ingested(video, tmp_path))
    assert 5 < len(kept) < 20
    assert kept == list(range(0, 30 * len(kept), 30))
    assert "v.mp4 is damaged or cut short" in fs.info(tmp_path / "s.zarr").regions["A"].notes[0]


def test_the_release_is_one_timeline_with_its_masks(release, tmp_path):
    region = ingested(release, tmp_path)
    assert numbers(region) == list(range(20))
    assert region.elapsed.values.tolist() == list(range(0, 100, 5))
    assert (region.mask_release[:, 0] == 1).sum("x").values.tolist() == [3 * (number % 16) for number in range(20)]
    assert region.source_index.values.tolist() == np.repeat(range(4), 5).tolist()


def test_one_region_of_the_release(release, tmp_path):
    assert list(fs.ingest(release / "Region B", tmp_path / "one.zarr", size=16).regions) == ["B"]
    assert list(fs.ingest(release, tmp_path / "two.zarr", regions=["B"], size=16).regions) == ["B"]


def test_a_release_with_files_missing(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "copy")
    shutil.rmtree(copy / "Region B/Fire Mask Videos")
    (copy / "Region A/Infrared Videos/video_002.mp4").rename(copy / "Region A/Infrared Videos/._video_002.mp4")
    (copy / "Region A/Fire Mask Videos/video_004.mp4").unlink()
    region = ingested(copy, tmp_path)
    assert region.elapsed.values.tolist() == [5 * number for number in numbers(region)]
    assert region.run_index.values.tolist() == [0] * 5 + [1] * 10
    assert region.mask_release.notnull().all(("y", "x")).values.tolist() == [True] * 10 + [False] * 5
    assert fs.info(tmp_path / "s.zarr").regions["B"].layers == {}


def test_masks_of_another_length_are_refused(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "copy")
    numbered_video(copy / "Region A/Fire Mask Videos/video_002.mp4", 4)
    with pytest.raises(fs.InputError, match="differ in length"):
        ingested(copy, tmp_path)
    assert list(fs.info(tmp_path / "s.zarr").regions) == ["B"]


def test_finished_work_is_skipped_and_other_work_is_not_overwritten(release, store):
    written = (store / ".zmetadata").stat().st_mtime_ns
    fs.ingest(release, store, size=32, stabilize=False)
    with pytest.raises(fs.OutputExistsError, match="--overwrite"):
        fs.ingest(release, store, size=16)
    assert (store / ".zmetadata").stat().st_mtime_ns == written
    regions = fs.ingest(release, store, regions="A", size=16, overwrite=True).regions
    assert (regions["A"].width, regions["B"].width) == (16, 32)
    assert fs.verify(store).ok


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("time,wind\n" * 500), "not a readable"),
        (lambda path: path.write_text("ffconcat version 1.0\nfile other.mp4\n"), "not a readable"),
        (lambda path: Image.new("RGB", (9, 9)).save(path, "PNG"), "not a readable"),
        (lambda path: path.mkdir(), "holds no infrared video"),
    ],
)
def test_a_bad_source_leaves_nothing_behind(tmp_path, make, cause):
    make(tmp_path / "v.mp4")
    with pytest.raises(fs.InputError, match=cause):
        fs.ingest(tmp_path / "v.mp4", tmp_path / "s.zarr")
    assert {path.name for path in tmp_path.iterdir()} <= {"v.mp4"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"regions": "Z"}, "regions are: A, B"),
        ({"start": "2025-01-01T00:00Z"}, "--region"),
        ({"fps": 0}, "fps"),
        ({"size": 10**6}, "size"),
    ],
)
def test_bad_options_change_nothing(release, store, options, cause):
    before = snapshot(store)
    with pytest.raises(fs.InputError, match=cause):
        fs.ingest(release, store, overwrite=True, **options)
    assert snapshot(store) == before


@pytest.mark.parametrize(
    ("name", "cause"), [("../x", "cannot name"), (".commit", "cannot name"), ("a", "only in case")]
)
def test_a_region_name_must_be_safe_as_a_folder(store, tmp_path, name, cause):
    with pytest.raises(fs.InputError, match=cause):
        fs.ingest(numbered_video(tmp_path / "v.mp4", 2), store, regions=name)


@pytest.fixture(scope="module")
def real(real_data, tmp_path_factory):
    store = tmp_path_factory.mktemp("real") / "fs.zarr"
    return store, fs.ingest(real_data / "firesentry", store)


def test_the_real_release(real):
    store, summary = real
    frames = {name: region.layers["release"].labelled_frames for name, region in summary.regions.items()}
    assert frames == {"A": 1190, "B": 357, "C": 187, "D": 646, "E": 1428}
    assert {(region.interval_s, region.palette) for region in summary.regions.values()} == {(5, "firesentry")}
    assert max(sum(region.flagged_frames.values()) / region.frames for region in summary.regions.values()) < 0.03
    region = xr.open_zarr(store, group="C")
    assert region.visible_registered.mean() > 0.5
    assert region.sizes["sensor_time"] > 10_000
    assert not any(name.startswith("em_") or name == "time" for name in region.variables)


@pytest.mark.parametrize(
    ("name", "jumps"), [("A", [604]), ("B", [178]), ("D", [39, 40]), ("E", [179, 359, 530, 710, 890, 1070, 1250])]
)
def test_the_releases_jumps_are_undone_and_marked(real, name, jumps):
    region = xr.open_zarr(real[0], group=name)
    runs = region.run_index.values
    assert runs[-1] < region.sizes["time"] / 50
    for frame in jumps:
        pair = np.nan_to_num(region.heat[frame : frame + 2, 80:-30, 30:-30].values).clip(0) ** 0.5
        shift, _ = cv2.phaseCorrelate(*pair, cv2.createHanningWindow(pair.shape[:0:-1], cv2.CV_32F))
        assert np.hypot(*shift) < 1
        assert runs[frame + 1] > runs[frame]


def test_the_releases_log_is_joined_until_the_first_break(real_data, tmp_path):
    options = {"start": "2025-02-19T12:22+08:00", "size": 256}
    region = ingested(real_data / "firesentry/Region A", tmp_path, **options)
    unbroken = (region.run_index == 0).values
    assert unbroken.sum() > 200
    assert np.array_equal(region.em_temperature.notnull(), unbroken)
    scores = fs.qa_report(tmp_path / "s.zarr", pred="release", ref=real_data / "region-a-manual").overall
    assert (scores.frames, round(scores.iou, 3), round(scores.omission, 3)) == (122, 0.758, 0.204)
