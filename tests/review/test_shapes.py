import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from firesentry_data import InputError
from firesentry_data.footage.masks import read_mask
from firesentry_data.review import rle
from firesentry_data.review.shapes import Shape, mask_points, paint
from firesentry_data.review.tracks import Tracks
from tests.review.scenes import block

SIZE = (32, 32)
masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40), elements=st.booleans())


def painted(*shapes):
    return paint(shapes, SIZE, "fire", "a.png")


def unroll(keyframes, frames):
    tracks = Tracks()
    tracks.add(keyframes, frames)
    return [(frame, shape) for frame in frames for shape in tracks.at(frame)]


def box(left, top, right, bottom, label="fire", **more):
    return Shape("rectangle", label, [left, top, right, bottom], **more)


@pytest.mark.parametrize("frame", range(6))
def test_the_pixels_are_those_of_cvats_export_library(real_data, frame):
    folder = real_data / "cvat" / "library-exports"
    task = json.loads((folder / "input-shapes.json").read_text())
    labels = {each["id"]: each["name"] for each in task["labels"]}
    shapes = [
        Shape(each["type"], labels[each["label_id"]], each["points"], each["z_order"], each["rotation"], each["group"])
        for each in task["annotations"]["shapes"]
        if each["frame"] == frame
    ]
    theirs = read_mask(folder / "expected" / task["frames"][frame])
    assert np.array_equal(paint(shapes, theirs.shape, "fire", ""), theirs)


def test_a_worked_mask_shape():
    assert mask_points(block(3, 2, 6, 5) & ~block(4, 3, 5, 4)) == [0, 4, 1, 4, 3, 2, 5, 4]


@given(masks)
def test_mask_shapes_lose_nothing(mask):
    shapes = [Shape("mask", "fire", points)] if (points := mask_points(mask)) else []
    assert np.array_equal(paint(shapes, mask.shape, "fire", ""), mask)


@given(masks)
def test_run_lengths_agree_with_pycocotools(mask):
    theirs = coco.encode(np.asfortranarray(mask, np.uint8))
    assert coco.frPyObjects({"counts": rle.encode(mask), "size": mask.shape}, *mask.shape) == theirs
    assert np.array_equal(rle.decode(theirs["counts"].decode(), mask.shape), mask)


def test_order_labels_and_groups():
    fire, smoke = box(0, 0, 10, 10, "Fire"), box(5, 0, 20, 10, "smoke")
    assert np.array_equal(painted(fire, smoke), block(0, 0, 5, 10))
    assert np.array_equal(painted(smoke, fire), block(0, 0, 10, 10))
    assert np.array_equal(painted(box(5, 0, 20, 10, "background", z_order=1), fire), block(0, 0, 5, 10))
    assert np.array_equal(
        painted(box(0, 0, 10, 10, group=3), box(10, 0, 12, 10, "smoke", group=3)), block(0, 0, 12, 10)
    )
    assert not painted(box(0, 0, 2, 10, group=3), box(10, 0, 20, 10, "smoke", group=3)).any()


def test_a_quarter_turn():
    assert np.array_equal(painted(box(6, 12, 26, 16, rotation=90)), block(14, 4, 18, 24))


@pytest.mark.parametrize(
    ("kind", "points", "cause"),
    [
        ("cuboid", [1] * 16, "covers no pixels"),
        ("tag", [], "covers no pixels"),
        ("mask", [0, 3, 0, 0, 1, 1], "do not fill"),
        ("mask", [0, 1e15, 0, 0, 1, 1], "do not fill"),
        ("mask", [0, 4, 31, 31, 32, 32], "bounding box"),
        ("polygon", [1, 1, 5, 5], "fewer than three"),
        ("polygon", [1, 1, 5, 5, 1e12, 3], "far outside"),
        ("polygon", [1, 1, 5, 5, float("nan"), 3], "far outside"),
        ("ellipse", [1, 1, 5], "cannot be converted"),
    ],
)
def test_what_cannot_be_converted_is_named(kind, points, cause):
    with pytest.raises(InputError, match=f"a.png: the {kind} labelled 'smoke' .*{cause}"):
        painted(Shape(kind, "smoke", points))


def test_a_track_moves_pauses_and_lasts_to_the_end():
    keyframes = {1: box(0, 0, 4, 4, rotation=350), 3: box(8, 0, 16, 4, rotation=30, outside=True), 5: box(1, 1, 2, 2)}
    found = dict(unroll(keyframes, range(7)))
    assert list(found) == [1, 2, 5, 6]
    assert (found[2].points, found[2].rotation) == ([4, 0, 10, 4], 10)


@given(st.lists(st.tuples(st.integers(-9, 70), st.integers(1, 70)), max_size=6))
def test_many_tracks_show_where_they_should_and_in_order(spans):
    tracks = Tracks()
    for number, (start, length) in enumerate(spans):
        tracks.add({start: box(number, 0, 9, 9), start + length: box(number, 0, 9, 9, outside=True)}, range(3, 66))
    for frame in range(3, 66):
        shown = [number for number, (start, length) in enumerate(spans) if start <= frame < start + length]
        assert [shape.points[0] for shape in tracks.at(frame)] == shown


def test_a_polygon_track_matches_corners_along_the_outline():
    square, with_peak = [0, 0, 8, 0, 8, 8, 0, 8], [0, 0, 8, 0, 8, 8, 4, 11, 0, 8]
    found = dict(unroll({0: Shape("polygon", "fire", square), 2: Shape("polygon", "fire", with_peak)}, range(3)))
    # The peak lies 21/34 of the way round, nearer to the corner at 1/2 than to that at 3/4, which it splits from.
    assert found[1].points == [0, 0, 8, 0, 8, 8, 6, 9.5, 0, 8]


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=3, max_size=9, unique=True))
def test_a_polygon_that_only_shifts_keeps_its_form(corners):
    first, last = (Shape("polygon", "fire", (np.ravel(corners) + shift).tolist()) for shift in (0, 8))
    assert dict(unroll({0: first, 4: last}, range(5)))[1].points == (np.ravel(corners) + 2).tolist()
