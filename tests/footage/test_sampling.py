import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from firesentry_data.footage.sampling import nearest_to_ticks


@given(st.lists(st.integers(1, 3000), max_size=80), st.sampled_from([0.2, 1.0, 5.0]))
def test_each_tick_gets_its_nearest_frame_or_none(steps_ms, interval):
    # The odd tenths of a millisecond keep frames from tying.
    times = np.concatenate([[0], np.cumsum(steps_ms) / 1000 + 1e-4])
    expected = []
    for tick in np.arange(0, times[-1] + 2e-3, interval):
        nearest = int(np.abs(times - tick).argmin())
        if abs(times[nearest] - tick) < interval / 2:
            expected.append(nearest)
    assert [index for _, index in nearest_to_ticks(zip(times, range(len(times)), strict=True), interval)] == expected


def test_time_never_runs_backward():
    frames = [(0.0, "a"), (1.0, "b"), (0.2, "late"), (1.0, "twin"), (2.0, "c")]
    assert [name for _, name in nearest_to_ticks(frames, 1.0)] == ["a", "b", "c"]
