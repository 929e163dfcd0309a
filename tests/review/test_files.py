"""The round trip without a server, and CVAT's exports."""

import io
import json
import shutil
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.footage.masks import read_mask
from firesentry_data.review import verdicts
from firesentry_data.review.channel import Remark
from firesentry_data.review.formats import coco, cvat_xml
from firesentry_data.review.shapes import paint
from tests.making import numbered, snapshot, write_masks, write_video
from tests.review.scenes import DRAWN, DRAWN_ON_GRID, EMPTY, accepted, block, expected, push, waits, written

BOX = 'xtl="{0}" ytl="12" xbr="{1}" ybr="36" z_order="0"'


def video_xml(start, stop, step, *tracks, mode="interpolation"):
    """Each track is a list of a frame, a box's left edge, and whether it is outside."""
    boxes = (
        "".join(f'<box frame="{at}" outside="{out}" {BOX.format(left, left + 30)}/>' for at, left, out in track)
        for track in tracks
    )
    return (
        f"<annotations><meta><task><mode>{mode}</mode><start_frame>{start}</start_frame><stop_frame>{stop}</stop_frame>"
        f"<frame_filter>step={step}</frame_filter><labels><label><name>fire</name></label></labels></task></meta>"
        + "".join(f'<track id="{n}" label="fire">{each}</track>' for n, each in enumerate(boxes))
        + "</annotations>"
    )


def folder_of(root, *words):
    (found,) = (each for each in root.iterdir() if set(words) <= set(each.name.split("_")))
    return found


def test_the_round_trip_from_the_command_line(filmed):
    def run(line, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "firesentry_data", *line.split()], cwd=filmed.parent, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout

    tasks, team = filmed.parent / "tasks", "--annotator annotator-a --reviewer reviewer-a --reviewer reviewer-b"
    assert "annotator-a  annotation" in run(f"review push s.zarr --layer model --every 4 {team} --files tasks")
    own = folder_of(tasks, "annotation-1")
    assert ZipFile(own / "images.zip").namelist() == ["ir_000000.png", "ir_000004.png", "ir_000008.png"]
    assert [each["type"] for each in json.loads((own / "labels.json").read_text())] == ["any", "any"]
    (own / "returned" / "export.zip").write_text("cut short")
    assert "export.zip is not a CVAT or COCO export" in run("review pull s.zarr --files tasks", status=1)
    shutil.copy(own / "annotations.zip", own / "returned" / "export.zip")
    fs.review_pull(filmed, files=tasks)

    for name, old, new in [("reviewer-a", "rest:", "rest: approve"), ("reviewer-b", "0.png:", "0.png: approve")]:
        path = folder_of(tasks, name) / "verdicts.txt"
        path.write_text(path.read_text().replace(old, new))
    path.write_text(path.read_text() + "IR_000004 : misses the front\n", "utf-8-sig", newline="\r\n")
    fs.review_pull(filmed, files=tasks)
    assert accepted(filmed) == expected(0)
    waiting = json.loads(run("review status s.zarr --json"))["waiting"]
    assert [(each["person"], each["frames"]) for each in waiting] == [("reviewer-b", [8]), ("annotator-a", [4])]

    rework = folder_of(tasks, "rework-1")
    assert (rework / "reasons.txt").read_text() == "ir_000004.png: reviewer-b: misses the front\n"
    (rework / "returned" / "instances.json").write_bytes(written(coco, {"images/ir_000004.png": DRAWN}))
    fs.review_pull(filmed, files=tasks)
    for name in ("reviewer-a", "reviewer-b"):
        (folder_of(tasks, name, "review-2") / "verdicts.txt").write_text("rest: ok")
    fs.review_pull(filmed, files=tasks)
    assert accepted(filmed) == expected(0, 4, at4=DRAWN_ON_GRID)


def test_a_rejection_without_its_colon_is_not_covered_by_the_rest(filmed, tmp_path):
    push(filmed, as_is=True, approvals=1, reviewers="reviewer-a", files=tmp_path / "tasks")
    (folder_of(tmp_path / "tasks") / "verdicts.txt").write_text("ir_000004.png too wide\nrest: approve\n")
    assert "verdicts.txt, line 1" in fs.review_pull(filmed, files=tmp_path / "tasks").problems[0]
    assert accepted(filmed) == {}


def test_an_export_at_the_cameras_size_is_what_was_drawn(filmed, tmp_path):
    tasks, out, finer = tmp_path / "tasks", tmp_path / "out", DRAWN | block(60, 12, 61, 13, DRAWN.shape)
    push(filmed, every=20, approvals=0, files=tasks)
    for mask in (DRAWN, finer):
        (folder_of(tasks) / "returned" / "a.json").write_bytes(written(coco, {"ir_000000.png": mask}))
        fs.review_pull(filmed, files=tasks)
        assert accepted(filmed) == expected(0, at0=DRAWN_ON_GRID)
        if out.exists():
            with pytest.raises(fs.OutputExistsError):
                fs.export_masks(filmed, out, layer="reviewed", camera_size=True)
        fs.export_masks(filmed, out, layer="reviewed", camera_size=True, overwrite=True)
        assert np.array_equal(read_mask(out / "ir_000000.png"), mask)


@pytest.mark.parametrize("name", ["instances_default.json", "_annotations.coco.json"])
def test_pictures_beside_a_coco_file_are_not_masks(filmed, tmp_path, name):
    folder = write_masks(tmp_path / "set", {3: ~EMPTY})
    (folder / name).write_bytes(written(coco, {"3.png": DRAWN}))
    fs.import_masks(filmed, folder, region="A", layer="b")
    assert accepted(filmed, "b") == expected(3, at3=DRAWN_ON_GRID)


@pytest.fixture
def six_frames(tmp_path):
    video = write_video(tmp_path / "v.mp4", [numbered(n, 160, 192) for n in range(6)], rate=1)
    fs.ingest(video, tmp_path / "s.zarr", size="native", stabilize=False)
    return tmp_path / "s.zarr"


@pytest.mark.parametrize("name", ["segmentation-mask-1.1.zip", "coco-1.0.zip"])
def test_the_export_librarys_files_give_its_own_pixels(real_data, six_frames, tmp_path, name):
    exports = real_data / "cvat" / "library-exports"
    theirs = {n: read_mask(exports / "expected" / f"ir_{n:06}.png").tolist() for n in range(6)}
    fs.import_masks(six_frames, exports / name, region="A", layer="zipped")
    shutil.unpack_archive(exports / name, tmp_path / "unpacked")
    fs.import_masks(six_frames, tmp_path / "unpacked", region="A", layer="unpacked")
    fs.review_push(six_frames, every=1, approvals=0, files=tmp_path / "tasks")
    shutil.copy(exports / name, folder_of(tmp_path / "tasks") / "returned")
    fs.review_pull(six_frames, files=tmp_path / "tasks")
    assert accepted(six_frames, "zipped") == accepted(six_frames, "unpacked") == accepted(six_frames) == theirs


def test_cvat_for_images(filmed, tmp_path):
    (tmp_path / "a.xml").write_text(
        """<annotations><image id="0" name="run2/frame_000003" width="32" height="32">
        <mask label="flame" rle="0, 4, 1, 4" left="3" top="2" width="3" height="3"/>
        <polygon label="flame" points="20.00,20.00;30.00,20.00;30.00,30.00;20.00,30.00" z_order="1"/>
        <box label="smoke" xtl="20" ytl="10" xbr="25" ybr="32" z_order="2"><attribute name="a">b</attribute></box>
        <ellipse label="flame" cx="10.4" cy="15" rx="1" ry="0.2"/>
        </image><image id="1" name="frame_000005" width="32" height="32"/></annotations>"""
    )
    with pytest.raises(fs.InputError, match=r"has no label 'fire'\. Its labels are: 'flame', 'smoke'"):
        fs.import_masks(filmed, tmp_path / "a.xml", region="A", layer="b")
    fs.import_masks(filmed, tmp_path / "a.xml", region="A", layer="b", label="flame")
    drawn = block(3, 2, 6, 5) & ~block(4, 3, 5, 4) | block(25, 20, 30, 30) | block(9, 15, 12, 16)
    assert accepted(filmed, "b") == expected(3, 5, at3=drawn, at5=EMPTY)


def test_cvat_for_video_with_a_frame_step(filmed, tmp_path):
    # The last shape is a plain one on the last frame but one, which the format leaves unclosed.
    (tmp_path / "a.xml").write_text(video_xml(1, 10, 3, [(1, 0, 0), (7, 60, 1)], [(7, 30, 0)]))
    fs.import_masks(filmed, tmp_path / "a.xml", region="A", layer="b")
    masks = {"at1": block(0, 8, 10, 24), "at4": DRAWN_ON_GRID, "at7": DRAWN_ON_GRID, "at10": EMPTY}
    assert accepted(filmed, "b") == expected(1, 4, 7, 10, **masks)


def test_cvat_for_video_counts_a_tasks_own_pictures(filmed, tmp_path):
    push(filmed, every=3, approvals=0, files=tmp_path / "tasks")
    path = folder_of(tmp_path / "tasks") / "returned" / "annotations.xml"
    path.write_text(video_xml(0, 3, 1, [(1, 30, 0), (2, 30, 1)], mode="annotation"))
    fs.review_pull(filmed, files=tmp_path / "tasks")
    assert accepted(filmed) == expected(0, 3, 6, 9, at0=EMPTY, at3=DRAWN_ON_GRID, at6=EMPTY, at9=EMPTY)
    with pytest.raises(fs.InputError, match="has lost their names"):
        fs.import_masks(filmed, path, region="A", layer="b")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", written(cvat_xml, {"ir_000001.png": DRAWN}), "is not this task's"),
        ("a.xml", written(cvat_xml, {"ir_000000.png": EMPTY}), "is not 96×48 as it was sent"),
        ("a.xml", video_xml(0, 9, 1).encode(), "reaches frame 9"),
        ("a.xml", b"<annotations><image", "not a CVAT or COCO export"),
        ("a.json", b'{"images": []}', "'categories' is missing"),
        ("a.txt", b"0 0.5 0.5 0.1 0.1", "export the task as CVAT for images"),
    ],
    ids=range(6),
)
def test_a_wrong_export_is_refused(filmed, tmp_path, name, content, cause):
    push(filmed, every=20, approvals=0, files=tmp_path / "tasks")
    (folder_of(tmp_path / "tasks") / "returned" / name).write_bytes(content)
    (problem,) = fs.review_pull(filmed, files=tmp_path / "tasks").problems
    assert cause in problem
    assert accepted(filmed) == {}


def test_a_folder_that_is_away_is_made_again_only_on_request(filmed, tmp_path):
    tasks = tmp_path / "tasks"
    push(filmed, files=tasks)
    shutil.rmtree(folder_of(tasks))
    before = snapshot(filmed)
    assert "Put it back there" in fs.review_pull(filmed, files=tasks).notes[0]
    assert snapshot(filmed) == before
    assert waits(fs.review_pull(filmed, files=tasks, resend=True)) == {("annotator-a", "annotation"): [0, 4, 8]}
    assert (folder_of(tasks, "annotation-2") / "annotations.zip").exists()


@pytest.mark.parametrize(
    ("text", "approved", "reason", "rest"),
    [
        (" LGTM! ", True, "", False),
        ("Approve the rest.", True, "", True),
        ("ok, but the edge is wide", False, "ok, but the edge is wide", False),
        ("not approved", False, "not approved", False),
        ("Rejected: smoke", False, "smoke", False),
        ("reject all the smoke", False, "all the smoke", False),
        ("reject rest", False, "no reason given", True),
    ],
)
def test_verdicts(text, approved, reason, rest):
    assert verdicts.parse(Remark("a.png", text)) == (verdicts.Opinion(approved, reason), rest)


@given(st.text(), st.sampled_from(["approve", "ok", "approve rest"]))
def test_no_other_words_approve(text, approval):
    assert not verdicts.parse(Remark("a.png", f"{approval} but {text}"))[0].approved


@given(st.lists(st.booleans(), min_size=12, max_size=12), st.sampled_from([coco, cvat_xml]))
def test_what_is_written_is_read_back(pixels, module):
    mask = np.reshape(pixels, (3, 4))
    drawing = module.read(io.BytesIO(written(module, {'<a "b">&.png': mask}))).drawing(0)
    assert drawing.name == '<a "b">&.png'
    assert np.array_equal(paint(drawing.shapes, drawing.size, "fire", ""), mask)
