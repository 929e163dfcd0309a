"""Which frames go out, and what people see of them."""

import io
import shutil
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from PIL import Image

import firesentry_data as fs
from firesentry_data.review.formats import cvat_xml
from firesentry_data.review.planning import Pick
from firesentry_data.spec.store import CONFIDENCE_PREFIX
from firesentry_data.store.dataset import open_store
from firesentry_data.store.groups import GroupWriter
from firesentry_data.store.transaction import transaction
from tests.making import iou, left_columns, number_of, numbered, numbered_video, write_video
from tests.review.scenes import CAMERA, accepted, push, waits, written


def pictures(tasks, pattern="*"):
    with ZipFile(next(tasks.glob(f"{pattern}/images.zip"))) as archive:
        return {name: np.asarray(Image.open(io.BytesIO(archive.read(name)))) for name in archive.namelist()}


def test_picking():
    frames, usable = np.arange(2, 12), np.arange(12) != 5
    assert Pick("every", 3).among(frames, usable, None) == [2, 8, 11]
    few, more, other = (Pick("random", n, seed).among(frames, usable, None) for n, seed in [(4, 1), (9, 1), (4, 2)])
    assert more == [2, 3, 4, 6, 7, 8, 9, 10, 11]
    assert few == Pick("random", 4, 1).among(frames, usable, None) != other


def test_lowest_confidence_first(filmed, tmp_path):
    name, confidence = f"{CONFIDENCE_PREFIX}model", np.array([0, np.nan, 0.9, 0.2, 0.9, 0.1, 1, 1, 1, 1, 0.3, 1])
    with transaction(filmed, name) as staged:
        staged.begin()
        writer = GroupWriter(staged.folder / "A", {})
        writer.extend(**{name: confidence})
        writer.close()
        staged.commit([], lambda: None)
    status = push(filmed, every=None, lowest_confidence=2, frames="1:", files=tmp_path / "tasks")
    assert list(waits(status).values()) == [[3, 5]]


def test_frames_come_from_the_right_clip(tmp_path):
    store = tmp_path / "s.zarr"
    video = numbered_video(tmp_path / "v.mp4", 100, rate=10, g="10")
    fs.ingest(video, store, size=32, fps=3, exact=True, stabilize=False, clip_minutes=0.05)
    video.unlink()
    fs.review_push(store, every=4, approvals=0, files=tmp_path / "tasks")
    found = pictures(tmp_path / "tasks").values()
    assert [*map(number_of, found)] == [round(frame * 10 / 3) for frame in range(0, 30, 4)]
    assert {each.shape[:2] for each in found} == {CAMERA}


def test_without_clips_the_footage_serves_and_else_the_store(store, release, tmp_path, caplog):
    def assert_sharp(store, name, **more):
        fs.review_push(store, into=name, regions="B", every=3, approvals=0, files=tmp_path / name, **more)
        found = pictures(tmp_path / name).values()
        assert [(number_of(each), each.shape[:2]) for each in found] == [(n, CAMERA) for n in (0, 3, 6, 9)]

    assert_sharp(store, "in-place")
    store = shutil.copytree(store, tmp_path / "moved" / "s.zarr")
    assert_sharp(store, "named", footage=release)
    assert "--footage" not in caplog.text
    fs.review_push(store, into="other", regions="B", every=7, approvals=0, files=tmp_path / "coarse")
    assert np.array_equal(pictures(tmp_path / "coarse")["ir_000007.png"], open_store(store).region("B")["ir"][7])
    assert "2 frames go out at the store's 32×32" in caplog.text


def test_a_later_round_keeps_its_size_when_the_clips_are_gone(filmed, tmp_path):
    tasks = tmp_path / "tasks"
    push(filmed, files=tasks)
    shutil.rmtree(filmed.with_suffix(".clips"))
    filmed.with_name("v.mp4").unlink()
    shutil.copy(own := next(tasks.glob("*/annotations.zip")), own.parent / "returned")
    fs.review_pull(filmed, files=tasks)
    found = pictures(tasks, "*reviewer-a*").values()
    assert [(number_of(each), each.shape[:2]) for each in found] == [(n, CAMERA) for n in (0, 4, 8)]


def test_radiometric_stills_are_shown_in_the_stores_colours(tmp_path):
    (tmp_path / "stills").mkdir()
    for n in range(2):
        cv2.imwrite(str(tmp_path / "stills" / f"{n}.tiff"), np.float32(20 + left_columns(30 + 30 * n) * 300))
    store = tmp_path / "s.zarr"
    fs.ingest(tmp_path / "stills", store, size=32, frame_interval=3, stabilize=False)
    fs.review_push(store, every=1, approvals=0, footage=tmp_path / "stills", files=tmp_path / "tasks")
    shown, stored = np.array([*pictures(tmp_path / "tasks").values()]), open_store(store).region("A")["ir"].read()
    assert shown.shape[1:3] == CAMERA
    assert np.array_equal(shown[:, 0, [0, 48, -1]], stored[:, 0, [0, 16, -1]])


def test_the_visible_frame_is_the_context_image(tmp_path):
    for lens, first in [("T", 0), ("W", 100)]:
        write_video(tmp_path / "card" / f"DJI_0001_{lens}.MP4", [numbered(first + n) for n in range(4)], rate=1)
    fs.ingest(tmp_path / "card", tmp_path / "s.zarr", size=48, stabilize=False)
    fs.review_push(tmp_path / "s.zarr", every=3, approvals=0, files=tmp_path / "tasks")
    found = {name.rpartition("/")[0] or name: number_of(each) for name, each in pictures(tmp_path / "tasks").items()}
    context = {"related_images/ir_000000_png": 100, "related_images/ir_000003_png": 103}
    assert found == {"ir_000000.png": 0, "ir_000003.png": 3} | context


@pytest.mark.parametrize("sharp", [True, False])
def test_untouched_masks_come_back_the_same_from_a_stabilised_store(shared_burn, burn, tmp_path, sharp):
    footage = shared_burn.parent / "burn.mp4" if sharp else None
    fs.review_push(burn, layer="truth", every=70, approvals=0, footage=footage, files=tmp_path / "tasks")
    shutil.copy(own := next(tmp_path.glob("tasks/*/annotations.zip")), own.parent / "returned")
    fs.review_pull(burn, files=tmp_path / "tasks")
    region, frames = open_store(burn).region("A"), [0, 70, 140, 210]
    assert np.array_equal(region.layer("reviewed").take(frames), region.layer("truth").take(frames))


def test_a_mask_drawn_on_the_cameras_picture_is_stabilised(camera, shared_burn, burn, tmp_path):
    tasks, footage = tmp_path / "tasks", shared_burn.parent / "burn.mp4"
    fs.review_push(burn, frames="150:151", approvals=0, footage=footage, files=tasks)
    drawn = camera.mask(camera.burn.active(150), 150)
    (next(tasks.iterdir()) / "returned" / "a.xml").write_bytes(written(cvat_xml, {"ir_000150.png": drawn}))
    fs.review_pull(burn, files=tasks)
    on_the_first_view = cv2.resize(
        camera.mask(camera.burn.active(150), 0) * 1.0, (128, 128), interpolation=cv2.INTER_AREA
    )
    assert iou(np.array(accepted(burn)[150]), on_the_first_view >= 0.5) > 0.95
