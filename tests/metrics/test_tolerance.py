import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage.segmentation import find_boundaries

from firesentry_data.metrics.tolerance import (
    FirePoints,
    dilate,
    fire_line,
    mask_tallies,
    point_tallies,
    tolerant_scores,
)

pixels = st.sampled_from([(1, 1), (0.5, 0.5), (2.5, 2), (0.5, 1.5)])
radii = st.sampled_from([2.5, 3, 4, 100])


def near(mask, radius, pixel):
    return mask.any() & (ndimage.distance_transform_edt(~mask, sampling=pixel[::-1]) <= radius + 1e-9)


def squares(*corners):
    mask = np.zeros((40, 40), bool)
    for x, y, side in corners:
        mask[y : y + side, x : x + side] = True
    return mask


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=16)), radii, pixels)
def test_dilation_agrees_with_scipys_distances(mask, radius, pixel):
    assert (dilate(mask, radius, pixel) == near(mask, radius, pixel)).all()


@given(arrays(bool, (2, 9, 14)), radii, pixels)
def test_tallies_agree_with_scipy_and_scikit_image(masks, radius, pixel):
    masks = np.pad(masks, [(0, 0), (0, 12), (12, 0)])  # far from any fire, where nothing is computed

    def tally(ours, theirs):
        parts = ours, ours & near(theirs, radius, pixel), theirs, theirs & near(ours, radius, pixel)
        return [part.sum() for part in parts]

    lines, areas, dilated = mask_tallies(*masks, np.ones((21, 26), bool), [radius], pixel)
    assert lines[0].tolist() == tally(*(find_boundaries(mask, mode="inner") for mask in masks))
    assert areas[0].tolist() == tally(*masks)
    assert dilated[0] == near(masks[1], radius, pixel).sum()


def test_the_edge_of_the_view_is_no_fire_line():
    labelled = squares((0, 0, 10))
    assert not fire_line(labelled, labelled).any()
    assert fire_line(squares((0, 0, 5)), labelled).sum() == 9


def test_a_tolerance_must_reach_the_next_pixel_along_both_axes():
    mask = squares((5, 5, 9))
    lines, _, _ = mask_tallies(mask, mask, mask | True, [1.5, 2, 2.5], (2.501, 2))
    assert np.isnan(lines[:, 0]).tolist() == [True, True, False]


def test_fire_points_are_where_separate_fires_are_first_seen():
    ours, theirs = FirePoints((40, 40), (0.5, 1)), FirePoints((40, 40), (0.5, 1))
    # The first fire grows, goes out and flares again. A spot fire starts, and is found a frame late and 2 m aside.
    for true in ([(2, 2, 3)], [(2, 2, 9), (30, 20, 1)], [(30, 20, 3)], [(4, 4, 2)]):
        theirs.add(squares(*true))
    for predicted in ([(2, 2, 3)], [(2, 2, 9)], [(34, 20, 1), (2, 35, 1)], []):
        ours.add(squares(*predicted))
    assert [points.tolist() for points in theirs.by_frame] == [[[1.5, 3]], [[15, 20]], [], []]
    tallies = point_tallies(ours, theirs, [1.5, 2]).sum(0)
    assert tolerant_scores(tallies) == pytest.approx(np.array([[1 / 3, 1 / 2, 0.4], [2 / 3, 1, 0.8]]))


def test_a_missed_fire_scores_nothing_and_no_fire_is_undefined():
    found = tolerant_scores(np.array([[0, 0, 5, 0], [3, 0, 5, 0], [0, 0, 0, 0]]))
    np.testing.assert_equal(found, [[np.nan, 0, 0], [0, 0, 0], [np.nan] * 3])
