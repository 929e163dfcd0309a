import numpy as np
import pytest

from firesentry_data.synthetic.burn import Ignition, arrival_times
from firesentry_data.synthetic.land import CELL_M


def test_even_fuel_burns_as_an_ellipse_that_points_downwind():
    arrival = arrival_times(np.ones((81, 81)), 0.5, wind_from_deg=270, ignitions=[Ignition(40, 40, 10)])
    head_s = 30 * CELL_M / 0.5
    # With eccentricity e, the flank is slower than the head by 1 - e, and the back by (1 - e) / (1 + e).
    assert arrival[40, 70] == pytest.approx(10 + head_s)
    assert arrival[10, 40] == pytest.approx(10 + head_s / 0.35)
    assert arrival[40, 10] == pytest.approx(10 + head_s * 1.65 / 0.35)


def test_a_north_wind_drives_the_fire_down_the_map():
    arrival = arrival_times(np.ones((21, 21)), 1, wind_from_deg=0, ignitions=[Ignition(10, 10, 0)])
    assert arrival[20, 10] < arrival[0, 10] / 4


def test_the_road_is_warm_and_stops_the_fire(camera):
    burn = camera.burn
    road = burn.fuel == 0
    assert burn.ground_c[road].mean() > burn.ground_c[~road].mean() + 8
    assert np.isinf(burn.arrival_s[road]).all()
    assert np.isinf(burn.arrival_s[~road]).mean() > 0.1


def test_the_spot_fire_starts_apart_and_the_ground_cools(camera):
    burn = camera.burn
    first, spot = burn.ignitions
    assert burn.affected(spot.time_s + 0.01)[spot.y - 10 : spot.y + 10, spot.x - 10 : spot.x + 10].sum() == 1
    early, late = (burn.temperature_c(time)[first.y, first.x] for time in (0, 400))
    assert early > late + 50
    assert not burn.active(400)[first.y, first.x]
