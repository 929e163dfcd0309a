"""Whatever comes back gives a result or an InputError: no other error, no warning from NumPy, and no crash."""

import io
import json
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.footage.masks import read_mask
from firesentry_data.review.formats import streams
from firesentry_data.review.shapes import Shape, paint
from firesentry_data.review.tracks import Tracks
from tests.review import damaging
from tests.review.damaging import EXPORTS, damaged, masks_in, zipped
from tests.review.loopback import Fault
from tests.review.scenes import DRAWN, GRID, RING, accepted, expected, push

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
numbers = st.one_of(st.integers(-3, 40).map(float), st.floats(-7e4, 7e4), st.floats())
kinds = st.sampled_from(["mask", "polygon", "rectangle", "ellipse"])
points = st.sampled_from([0, 3, 4, 4, 4, 6, 8]).flatmap(lambda n: st.lists(numbers, min_size=n, max_size=n))


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_damaged_export(kind, tmp_path):
    path, random, files = tmp_path / "export.zip", Random(kind), EXPORTS[kind]
    path.write_bytes(whole := zipped(files))
    right = masks_in(path)
    for _ in range(80):
        name = random.choice(list(files))
        path.write_bytes(zipped(files | {name: damaged(files[name], random)}))
        with suppress(fs.InputError):
            found = masks_in(path)
            assert found == right or not name.endswith(".png")
    for _ in range(40):
        path.write_bytes(damaging.with_bytes_damaged(whole, random))
        with suppress(fs.InputError):
            assert masks_in(path) == right


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "JPEG"])
def test_a_damaged_picture(format, tmp_path):
    path, random, whole = tmp_path / "1.png", Random(format), damaging.encoded(RING, format)
    for _ in range(60):
        path.write_bytes(damaging.with_bytes_damaged(whole[:200], random) + whole[200:])
        with suppress(fs.InputError):
            mask = read_mask(path)
            assert (mask.dtype, mask.ndim) == (bool, 2)
            assert format != "PNG" or np.array_equal(mask, RING)
    path.write_bytes(whole[:-30])
    with pytest.raises(fs.InputError, match="is not a readable"):
        read_mask(path)


@given(kinds, points, points, numbers)
def test_any_track(kind, first, last, rotation):
    tracks = Tracks()
    tracks.add({0: Shape(kind, "fire", first, rotation=rotation), 2: Shape(kind, "fire", last)}, range(3))
    for frame in range(3):
        with suppress(fs.InputError):
            assert paint(tracks.at(frame), GRID, "fire", "").shape == GRID


@given(st.lists(st.recursive(st.integers() | st.text(max_size=4), st.lists, max_leaves=4), max_size=5), st.booleans())
def test_json_read_in_pieces_is_json_read_whole(items, spaced):
    text = json.dumps({"other": items, "wanted": items}, indent=3 if spaced else None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_CHUNK", 100)
        assert [item for _, item in streams.json_lists(io.BytesIO(text.encode()), ("wanted",))] == items


def test_a_damaged_verdicts_file_approves_no_frame_that_was_rejected(filmed, tmp_path):
    push(filmed, as_is=True, approvals=1, reviewers="reviewer-a", files=tmp_path / "tasks")
    path, random = next(tmp_path.glob("tasks/*/verdicts.txt")), Random(0)
    for _ in range(10):
        path.write_bytes(damaged(b"ir_000000.png: approve\n", random) + b"\nir_000004.png: too wide\n")
        fs.review_pull(filmed, files=tmp_path / "tasks")
        assert accepted(filmed).keys() <= {0}


def test_odd_annotations_from_the_server(filmed, cvat, tmp_path):
    push(filmed, approvals=0)
    task, random = cvat.task("annotation-1"), Random(0)
    task.draw(1, DRAWN)
    task.add(1, "points", [40.0, 20.0], group=1)
    task.complete()
    box = {"type": "rectangle", "points": [1.0, 2.0, 9.0, 8.0], "rotation": 5.0, "outside": False}
    track = {"label_id": task.labels["fire"], "shapes": [box | {"frame": 0}, box | {"frame": 2}]}
    whole = json.dumps({"shapes": task.shapes, "tracks": [track], "tags": []}).encode()
    for body in [b"{}", b"<html>", *(damaged(whole, random) for _ in range(12))]:
        cvat.faults = [Fault("jobs/.*/annotations", (200, body))]
        status = fs.review_pull(filmed, prompts=tmp_path / "prompts.json", overwrite=True)
        assert len(body) > 9 or (status.problems and not accepted(filmed))
    assert fs.review_pull(filmed).problems == []
    assert accepted(filmed)[0] == expected(0)[0]
