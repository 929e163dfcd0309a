from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from firesentry_data.segment.view import SteadyView


@given(st.integers(-20, 20), st.integers(-20, 20))
def test_a_frame_loses_only_the_pixels_that_drift_off_the_steady_grid(right, down):
    region = SimpleNamespace(grid_shape=(32, 64), attrs={"palette": "iron"})
    motions = np.array([np.full((3, 3), np.nan), [[1, 0, right], [0, 1, down], [0, 0, 1]], np.full((3, 3), np.nan)])
    view, whole = SteadyView(region, SimpleNamespace(sound=np.ones(3, bool)), motions), np.ones((32, 64), bool)
    y, x = np.indices(whole.shape)
    kept = (x + right >= -8) & (x + right < 72) & (y + down >= -4) & (y + down < 36)  # the margins are an eighth
    assert [view.is_sound(frame) for frame in range(3)] == [False, True, False]
    assert np.array_equal([view.on_steady_grid(frame, whole) for frame in range(3)], [whole, kept, kept])
