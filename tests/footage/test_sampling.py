import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from firesentry_data.footage.sampling import sample

steps_ms = st.lists(st.integers(1, 3000), min_size=1, max_size=80)


def times_of(steps):
    # The odd hundredths of a millisecond keep frames from tying.
    return np.concatenate([[0], np.cumsum(steps) / 1000 + 1e-5])


@given(steps_ms, st.sampled_from([0.2, 1.0, 5.0]))
def test_each_tick_gets_its_nearest_frame_or_none(steps, interval):
    times = times_of(steps)
    assume(np.diff(times).min() < interval - 0.003)
    ticks = np.arange(0, times[-1] + 2e-3, interval)
    distances = np.abs(times[:, None] - ticks)
    assert sample(times, interval).tolist() == distances.argmin(0)[distances.min(0) < interval / 2].tolist()


def test_footage_slower_than_the_rate_keeps_every_frame():
    assert sample(np.array([0, 1.6, 3.2, 4.8]), 1.0).tolist() == [0, 1, 2, 3]


@given(st.integers(1, 300), st.integers(0, 29))
def test_samples_move_to_keyframes_only_when_those_are_dense(every, phase):
    frames = np.arange(900)
    is_key = (frames % every == phase % every) | (frames == 0)
    chosen = sample(frames / 30, 1.0, is_key)
    assert np.abs(chosen - 30 * np.arange(30)).max() < 15
    if every < 30:
        assert is_key[chosen].all()
    elif every > 33:
        assert chosen.tolist() == list(range(0, 900, 30))
