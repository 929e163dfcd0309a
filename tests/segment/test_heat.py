import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firesentry_data.segment.burned import BurnedArea
from firesentry_data.segment.heat import HeatWatch, unburned_ground
from firesentry_data.segment.outlines import Claim
from firesentry_data.segment.prompter import Heat, Prompter

SHAPE = (128, 128)
FIRE, ROAD = np.s_[20:40, 20:40], np.s_[90:98]


def land():
    ground = cv2.GaussianBlur(np.random.default_rng(0).random(SHAPE, np.float32), (0, 0), 3)
    ground = 0.5 * (ground - ground.min()) / np.ptp(ground)
    ground[ROAD] = 0.95
    return ground


def area(where):
    mask = np.zeros(SHAPE, bool)
    mask[where] = True
    return mask


def burning(where=FIRE, level=1.0):
    return np.where(area(where), np.float32(level), 0.3 * land())


def watched(*levels):
    watch = HeatWatch.over(land())
    for time_s, level in enumerate(levels):
        watch.update(level, time_s)
    return watch


@settings(max_examples=20)
@given(st.lists(st.tuples(st.floats(0.1, 1), st.floats(0.5, 2)), min_size=1, max_size=3))
def test_no_change_of_gain_makes_a_fire(curves):
    levels = [(gain * land() ** gamma).astype(np.float32) for gain, gamma in curves for _ in range(8)]
    assert not watched(*levels).scar().any()


def test_a_fire_stays_in_the_scar_when_it_has_cooled():
    assert np.array_equal(watched(*[burning()] * 8, *[land()] * 8).scar(), area(FIRE))


def test_a_glitch_and_a_passing_car_are_no_fire():
    car = [burning(np.s_[60:66, 3 * step : 3 * step + 9]) for step in range(30)]
    assert not watched(burning(), land(), *car).scar().any()


def test_fire_that_is_alight_at_first_is_told_from_the_road_by_what_follows():
    first, later = burning(), burning(np.s_[20:40, 40:50])
    first[ROAD] = later[ROAD] = 1
    ground = unburned_ground(first, 0, ((later, time_s) for time_s in range(10)))
    assert np.array_equal(HeatWatch.starting(ground, first, 0).scar(), area(FIRE))


def test_an_outline_that_strays_onto_the_road_adds_nothing_and_is_prompted_again():
    watch, outline, burned = watched(*[burning()] * 8), area(FIRE) | area(ROAD), BurnedArea.empty(SHAPE)
    burned.grow(watch, outline)
    assert np.array_equal(burned.mask(), area(FIRE))
    cues = Prompter(2)(Heat.of(watch, lambda mask: mask), {1: outline}, {1}, np.zeros(SHAPE, bool))
    assert list(cues) == [1]
    assert [area(FIRE)[int(y), int(x)] for x, y in cues[1].on_fire] == [True] * 3
    assert [area(ROAD)[int(y), int(x)] for x, y in cues[1].off_fire] == [True]


@pytest.mark.parametrize("click", [(25, 25), (20, 20), (30, 22)])
@pytest.mark.parametrize(("fire", "goes_whole"), [(np.s_[20:31, 20:31], True), (np.s_[20:70, 20:70], False)])
def test_a_negative_point_anywhere_on_a_spot_takes_it_out_and_only_trims_a_large_fire(click, fire, goes_whole):
    watch, burned, nowhere = watched(*[burning(fire)] * 8), BurnedArea.empty(SHAPE), np.zeros(SHAPE, bool)
    burned.grow(watch, area(fire))
    removed = burned.obey(Claim(nowhere, nowhere, nowhere, denied=area(click)), watch, area(fire), complete=False)
    assert removed[click]
    assert np.array_equal(removed, area(fire)) if goes_whole else removed.sum() < 0.05 * area(fire).sum()


def test_a_missed_front_is_prompted_again_after_a_while_and_a_tracked_one_is_not():
    heat, nowhere = Heat.of(watched(*[burning()] * 8), lambda mask: mask), np.zeros(SHAPE, bool)
    prompter, part = Prompter(1), {1: area(np.s_[20:40, 20:28])}
    first = prompter(heat, {}, set(), nowhere)
    assert first[1].points[:2] == [(19.5, 19.5), (39.5, 39.5)]
    assert prompter(heat, part, {1}, nowhere) == {}
    assert not any(prompter(heat, {1: area(FIRE)}, {1}, nowhere) for _ in range(10))
    assert prompter(heat, part, {1}, nowhere) == first
