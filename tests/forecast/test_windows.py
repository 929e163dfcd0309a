import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.forecast.strides import choose_step_s, stride
from firesentry_data.forecast.windows import split, validation_windows, window_at, windows

SMALL = {"observed": 3, "leads": 2}


class Column:
    checksum = ""

    def __init__(self, values):
        self.read = lambda: np.array(values)


class Timeline(dict):
    """The part of a region that decides its windows."""

    name, interval_s = "A", 1.0

    def __init__(self, breaks, flags, gaps=0):
        elapsed = Column(np.cumsum(np.ones(len(flags)) + gaps))
        super().__init__(run_index=Column(np.cumsum(breaks)), flags=Column(flags), ir=Column([]), elapsed=elapsed)
        self.frames = len(flags)


rare = st.integers(0, 15).map(lambda draw: int(draw == 15))


@given(st.lists(st.tuples(rare, rare, rare), min_size=1, max_size=150), st.integers(1, 3))
def test_windows_are_exactly_those_that_cross_no_split_break_gap_or_flag(frames, every):
    breaks, flags, gaps = zip(*frames, strict=True)
    region = Timeline(breaks, flags, gaps)
    parts = split(region)
    assert (parts.train[0], parts.train[1], parts.validation[1]) == (0, parts.validation[0], parts.test[0])
    for start, stop in (parts.train, parts.validation, parts.test):
        spans = [range(first, first + 4 * every + 1) for first in range(start, stop - 4 * every)]
        clean = [s for s in spans if not any(flags[f] for f in s) and not any(breaks[f] or gaps[f] for f in s[1:])]
        found = windows(region, (start, stop), every, **SMALL)
        assert [[*each.past, *each.future] for each in found] == [list(span[::every]) for span in clean]
        for series in found.series:
            assert series.span == range(clean[0][0], clean[-1].stop)
            assert np.transpose(sorted([*series.past(), *series.future()], key=min)).tolist() == [
                list(s[::every]) for s in clean
            ]


def test_short_windows_end_at_the_break_and_stand_in_for_validation():
    region = Timeline([0] * 5 + [1] + [0] * 34, [0] * 40)
    assert [(each.now, each.leads) for each in windows(region, (0, 8), 1, **SMALL, least_leads=1)] == [(2, 2), (3, 1)]
    assert window_at(region, 3, 1, **SMALL).filmed == range(4, 5)
    [short] = validation_windows([region], {"A": split(region)}, 1, **SMALL)
    assert [*short.past, *short.future] == [32, 33, 34, 35]


def paced(intervals):
    region = Timeline([0] * len(intervals), [0] * len(intervals), np.subtract(intervals, 1))
    region.interval_s = np.median(intervals)
    return region


def test_a_step_is_a_whole_number_of_frames_or_is_refused():
    release, uneven = paced([5] * 9), paced([0] + [16 / 15, 16 / 15, 14 / 15, 14 / 15] * 3 + [16 / 15])
    assert (choose_step_s([release], 30), stride(release, 30), stride(paced([1.001] * 9), 600)) == (30, 6, 599)
    assert (choose_step_s([uneven], 5), stride(uneven, 5)) == (5, 5)  # 1 a second, from a camera of 7.5
    for typed, nearest in {28: "25 or 30", 5.3: "5 or 10", 0.1: "5,"}.items():
        with pytest.raises(fs.InputError, match=f"--step {nearest}"):
            choose_step_s([release], typed)
    with pytest.raises(fs.InputError, match="steps of 28 s"):  # as a model from another store has
        stride(release, 28)


def test_the_split_is_8_1_1():
    parts = split(Timeline([0] * 1190, [0] * 1190))
    assert (parts.train, parts.validation, parts.test) == ((0, 952), (952, 1071), (1071, 1190))


@pytest.mark.parametrize(
    ("now", "step_s", "cause"),
    [(5, 1, "nearest that has is 4"), (1, 1, "nearest that has is 2"), (10, 1, "0 to 9"), (9, 1.5, "steps of 1.5 s")],
)
def test_a_forecast_needs_an_unbroken_past(now, step_s, cause):
    with pytest.raises(fs.InputError, match=cause):
        window_at(Timeline([0] * 5 + [1] + [0] * 4, [0] * 10), now, step_s, **SMALL)
