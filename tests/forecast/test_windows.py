import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.forecast.windows import split, window_at, windows
from firesentry_data.spec.model import Architecture

SMALL = Architecture(observed=3, leads=2)


class Column:
    checksum = ""

    def __init__(self, values):
        self.read = lambda: np.array(values)


class Timeline(dict):
    """The part of a region that decides its windows."""

    name, interval_s = "A", 1.0

    def __init__(self, breaks, flags):
        super().__init__(run_index=Column(np.cumsum(breaks)), flags=Column(flags), ir=Column([]))
        self.frames = len(flags)


rare = st.integers(0, 15).map(lambda draw: int(draw == 15))


@given(st.lists(st.tuples(rare, rare), min_size=1, max_size=150), st.integers(1, 3))
def test_windows_are_exactly_those_that_cross_no_split_break_or_flag(frames, every):
    breaks, flags = zip(*frames, strict=True)
    region = Timeline(breaks, flags)
    parts = split(region)
    assert (parts.train[0], parts.train[1], parts.validation[1]) == (0, parts.validation[0], parts.test[0])
    for start, stop in (parts.train, parts.validation, parts.test):
        spans = [range(first, first + 4 * every + 1) for first in range(start, stop - 4 * every)]
        clean = [s for s in spans if not any(flags[f] for f in s) and not any(breaks[f] for f in s[1:])]
        found = windows(region, (start, stop), every, SMALL)
        assert [[*each.past, *each.future] for each in found] == [list(span[::every]) for span in clean]


def test_the_split_is_8_1_1():
    parts = split(Timeline([0] * 1190, [0] * 1190))
    assert (parts.train, parts.validation, parts.test) == ((0, 952), (952, 1071), (1071, 1190))


@pytest.mark.parametrize(
    ("now", "step_s", "cause"),
    [(5, 1, "nearest that has is 4"), (1, 1, "nearest that has is 2"), (10, 1, "0 to 9"), (9, 1.5, "steps of 1.5 s")],
)
def test_a_forecast_needs_an_unbroken_past(now, step_s, cause):
    with pytest.raises(fs.InputError, match=cause):
        window_at(Timeline([0] * 5 + [1] + [0] * 4, [0] * 10), now, step_s, SMALL)
