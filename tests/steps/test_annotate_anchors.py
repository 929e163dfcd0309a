"""Saved prompts after a region is ingested anew. The simulated camera says where each place on the ground is."""

import json
import shutil
from datetime import datetime

import numpy as np
import pytest

import firesentry_data as fs
from firesentry_data.geometry import grid
from firesentry_data.segment.patches import spread_points
from firesentry_data.steps.annotating import prompts as prompting
from firesentry_data.steps.annotating.correcting import Correction
from firesentry_data.store.dataset import open_store
from firesentry_data.synthetic.card import write_take
from tests.making import fires, iou, write_masks

START, EARLIER_S, LATER_S = datetime.fromisoformat("2025-03-01T14:00:00+08:00"), (150, 153), (200, 204)
FIRST = {"size": 64}
ANEW = {"size": 96}
CELLS = np.array([[120, 130], [250, 240]])


def ingest(card, store, **options):
    fs.ingest(card, store, regions="A", timezone="+08:00", clips=False, overwrite=True, **options)


@pytest.fixture(scope="module")
def made(camera, tmp_path_factory):
    """One flight; then with an earlier flight, whose first frame is the reference; then with half its frames."""
    folder = tmp_path_factory.mktemp("flights")
    write_take(folder / "card", 2, camera, LATER_S, 1, START, wide=None)
    ingest(folder / "card", folder / "first.zarr", reference_frame=0, **FIRST)
    ingest(folder / "card", folder / "sparse.zarr", fps=0.5, **FIRST)
    write_take(folder / "card", 1, camera, EARLIER_S, 1, START, wide=None)
    shutil.copytree(folder / "first.zarr", folder / "longer.zarr")
    ingest(folder / "card", folder / "longer.zarr", reference_frame=0, **ANEW)
    return folder


class Desk:
    def __init__(self, made, folder):
        self.made, self.store, self.file = made, folder / "burn.zarr", folder / "burn.prompts" / "sam2.json"
        self.become("first")

    def become(self, name):
        shutil.rmtree(self.store, ignore_errors=True)
        shutil.copytree(self.made / f"{name}.zarr", self.store)
        self.region = open_store(self.store).region("A")

    def save(self, **fields):
        prompting.revise(self.region, "sam2", lambda saved: [*saved, fs.Prompt(region="A", **fields)])

    def type(self, old, new):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new))

    def prompts(self):
        return Correction(self.region, "sam2", "tiny").prompts


@pytest.fixture
def desk(made, tmp_path):
    return Desk(made, tmp_path)


def to_grid(camera, reference_s, size):
    return grid.scaling(camera.shape, (size, size)) @ camera.to_picture(reference_s)


def test_prompts_follow_their_frame_and_their_ground_there_and_back(desk, camera):
    old, new = to_grid(camera, LATER_S[0], **FIRST), to_grid(camera, EARLIER_S[0], **ANEW)
    before, after = grid.transform(old, CELLS), grid.transform(new, CELLS)
    corners = grid.transform(new @ np.linalg.inv(old), np.array([[x, y] for x in before.T[0] for y in before.T[1]]))
    assert np.abs(grid.transform(grid.scaling((64, 64), (96, 96)), before) - after).max() > 1
    desk.save(frame=1, points=before.tolist(), labels=[1, 0], box=before.ravel().tolist(), automatic=True)
    desk.become("longer")
    [moved] = desk.prompts()
    assert (moved.frame, moved.labels, moved.automatic) == (4, [1, 0], True)
    assert np.abs(moved.points - after).max() < 0.3
    assert moved.box == pytest.approx([*corners.min(0), *corners.max(0)], abs=0.3)

    Correction(desk.region, "sam2", "tiny").set_points(1, 1001, [(5, 5)], [1], [])
    assert [json.loads(line.rstrip(","))["frame"] for line in desk.file.read_text().splitlines()[1:-1]] == [1, 4]
    assert desk.prompts()[1] == moved
    Correction(desk.region, "sam2", "tiny").set_points(1, 1001, [], [], [(5, 5)])
    desk.become("first")
    [back] = desk.prompts()
    assert (back.frame, np.abs(back.points - before).max()) == (1, pytest.approx(0, abs=0.02))


@pytest.mark.parametrize("state", ["first", "longer"])
def test_what_is_typed_is_taken_as_typed_and_the_rest_follows(desk, state):
    desk.save(frame=1, points=[(20, 20), (40, 40)])
    desk.become(state)
    [followed] = desk.prompts()
    desk.type("[20.0, 20.0]", "[7, 8]")
    assert [(each.frame, each.points) for each in desk.prompts()] == [(followed.frame, [(7, 8), followed.points[1]])]
    desk.type('"frame": 1', '"frame": 2')
    assert [(each.frame, each.points) for each in desk.prompts()] == [(2, [(7, 8), followed.points[1]])]


def test_a_prompt_whose_frame_is_gone_is_named_and_kept(desk):
    desk.save(frame=1, points=[(20, 20)])
    desk.save(frame=3, points=[(30, 30)], automatic=True)
    desk.become("sparse")
    with pytest.raises(fs.InputError, match=r"frame 1 \(one of 2 such\).* 1.0 s into DJI.*_T.MP4, is gone. In the"):
        fs.annotate(desk.store, prompts=desk.file)
    gone = desk.file.read_text().splitlines()[1]
    prompting.save(desk.region, "sam2", range(1), [], [])
    with pytest.raises(fs.InputError, match=r"one of 2 such.*sam2\.json, type another `frame`"):
        desk.prompts()
    prompting.save(desk.region, "sam2", range(desk.region.frames), [], [])
    assert desk.file.read_text().splitlines()[1:-1] == [gone.rstrip(",")]
    desk.type('"frame": 1', '"frame": 0')
    [stand_in] = desk.prompts()
    assert (stand_in.frame, stand_in.points[0]) == (0, pytest.approx((20, 20), abs=0.2))


def test_what_does_not_fit_the_new_grid_is_refused(desk, tmp_path):
    desk.save(frame=1, points=[(0, 0), (0, 63), (63, 0), (63, 63)])
    desk.save(frame=2, mask=write_masks(tmp_path, {0: np.ones((64, 64), bool)}) / "0.png")
    desk.become("longer")
    with pytest.raises(fs.InputError, match="off the present grid"):
        desk.prompts()
    desk.type(desk.file.read_text().splitlines()[1], "")
    with pytest.raises(fs.InputError, match="a picture of the earlier grid"):
        desk.prompts()


@pytest.mark.usefixtures("loaded_sam2")
def test_annotate_follows_a_saved_prompt_and_anchors_a_typed_one(desk, camera):
    def main_fire(reference_s, size):
        seen = camera.mask(camera.burn.affected(LATER_S[0] + 1), reference_s)
        return fires(grid.resize_mask(seen, (size, size)))[0]

    points = spread_points(main_fire(LATER_S[0], **FIRST), 3)
    desk.file.parent.mkdir()
    desk.file.write_text(json.dumps({"prompts": [{"region": "A", "frame": 1, "points": points}]}))
    options = {"prompts": desk.file, "accumulate": False, "quality": "fast"}
    fs.annotate(desk.store, frames="1:2", **options)
    desk.become("longer")
    fs.annotate(desk.store, frames="4:5", **options)
    assert iou(open_store(desk.store).region("A").layer("sam2")[4] == 1, main_fire(EARLIER_S[0], **ANEW)) > 0.8
    assert fs.annotate(desk.store, frames="4:5", **options)[0].already_done
