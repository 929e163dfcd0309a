import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from firesentry_data.geometry import grid

shapes = st.tuples(st.integers(1, 90), st.integers(1, 90))


@given(shapes, shapes)
def test_scaling_maps_edge_to_edge(source, target):
    edges = np.array([[0, 0], source[::-1]]) - 0.5
    assert np.allclose(grid.transform(grid.scaling(source, target), edges), np.array([[0, 0], target[::-1]]) - 0.5)


@given(shapes, st.integers(1, 5), st.integers(1, 5))
def test_shrinking_is_the_mean_of_each_block(shape, tall, wide):
    image = np.random.default_rng(0).random((shape[0] * tall, shape[1] * wide), np.float32)
    assert np.allclose(grid.resize(image, shape), image.reshape(shape[0], tall, shape[1], wide).mean((1, 3)), atol=1e-5)


def test_one_axis_is_averaged_while_the_other_grows():
    stripes = np.tile(np.float32([0, 0, 0, 1]), (4, 8))
    assert np.allclose(grid.resize(stripes, (8, 8)), 0.25)


@given(st.integers(-5, 5), st.integers(-5, 5))
def test_a_shift_moves_the_mask_and_the_view(dx, dy):
    covered = np.zeros((20, 30), np.uint8)
    covered[10, 12] = 255
    motion = np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1.0]])
    assert np.argwhere(grid.warp_mask(covered, motion)).tolist() == [[10 + dy, 12 + dx]]
    assert grid.in_view(motion, (20, 30)).sum() == (20 - abs(dy)) * (30 - abs(dx))
