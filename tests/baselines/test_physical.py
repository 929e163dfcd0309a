"""The physical models against known answers."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from firesentry_data.forecast.baselines.physical.calibration import calibrate, calibrated
from firesentry_data.forecast.baselines.physical.conditions import Conditions, conditions, fuel_moisture
from firesentry_data.forecast.baselines.physical.rothermel import TALL_GRASS, Fuel
from firesentry_data.forecast.baselines.physical.sfire import Sfire
from firesentry_data.forecast.baselines.physical.wave import CombustionWave
from firesentry_data.forecast.evaluation.cases import Layers, read_case
from firesentry_data.forecast.forecaster import Persistence
from firesentry_data.forecast.normalisation import measure
from firesentry_data.forecast.training import Budget
from firesentry_data.forecast.windows import window_at
from firesentry_data.spec.options import no_progress
from firesentry_data.store.dataset import open_store
from firesentry_data.synthetic.trials import LAYER, TURN, Trial, write_trials

CHAINS_AN_HOUR = 20.1168 / 3600
FIVE_MPH = 2.2352
SHORT_GRASS = Fuel(load_lb_ft2=0.034, depth_ft=1, surface_per_ft=3500, extinction=0.12)


def masks(model, given, leads=1, fuel=None):
    return model(given, np.ones(given.fire.shape, np.float32) if fuel is None else fuel, leads) > 0.5


def line(length=120, alight=10):
    return np.broadcast_to(np.arange(length) < alight, (3, length))


@pytest.mark.parametrize(
    ("fuel", "behave"),
    [(SHORT_GRASS, [81.08219, 3.615489, 20.07207, 40.80572]), (TALL_GRASS, [102.112, 3.907001, 46.69781, 38.658])],
)
def test_rothermel_gives_the_rates_of_behave(fuel, behave):
    """Fuel models 1 and 3 in the US Forest Service's Behave library, run through pyrothermel 0.1.5."""
    cases = [(0.08, 5, 0), (0.08, 0, 0), (0.04, 2, 0), (0.08, 0, 26.565)]  # moisture, midflame mi/h, degrees of slope
    rates_ms = [
        fuel.calm_rate_ms(wet) * (1 + fuel.wind_factor(mph / 5 * FIVE_MPH) + fuel.slope_factor(np.tan(np.radians(up))))
        for wet, mph, up in cases
    ]
    assert np.divide(rates_ms, CHAINS_AN_HOUR) == pytest.approx(behave, rel=1e-6)
    assert fuel.calm_rate_ms(fuel.extinction) == pytest.approx(0, abs=1e-9)


def test_damp_air_makes_damp_fuel():
    moistures = [fuel_moisture(humidity, 21.1) for humidity in range(1, 100)]
    assert (np.diff(moistures) > 0).all()
    assert fuel_moisture(30, 21.1) == pytest.approx(0.06, abs=0.002)  # wood's, in the Wood Handbook, is 6.2%


@pytest.mark.parametrize("pixel_m", [(1.0, 1.0), (1.0, 0.7)])
def test_in_calm_air_a_circle_stays_one(pixel_m):
    y, x = np.mgrid[-45:46, -45:46]
    radius_m = np.hypot(y * pixel_m[0], x * pixel_m[1])
    burned = masks(Sfire(), Conditions(radius_m <= 10, 15 / TALL_GRASS.calm_rate_ms(0.08), pixel_m))[0]
    assert burned[radius_m < 24].all()
    assert not burned[radius_m > 25.5].any()


def test_a_front_runs_with_the_wind_at_the_published_rate_and_creeps_against_it():
    model, given = Sfire(midflame_share=1), Conditions(line(), 100, wind_ms=(0, FIVE_MPH))
    assert masks(model, given)[0, 1].sum() - 10 == pytest.approx(102.112 * CHAINS_AN_HOUR * 100, abs=1)
    against = masks(model, replace(given, wind_ms=(0, -FIVE_MPH)))[0, 1].sum() - 10
    assert against == pytest.approx(100 * TALL_GRASS.calm_rate_ms(0.08), abs=1)


def test_fire_climbs_faster_stops_at_bare_ground_and_burns_down():
    given, rise = Conditions(line(), 100), np.broadcast_to(0.5 * np.arange(120, dtype=np.float32), (3, 120))
    flat, up, down = (masks(Sfire(), replace(given, elevation_m=each))[0, 1].sum() for each in (None, rise, -rise))
    # Rothermel's equation 51, with fuel model 3's packing ratio of 0.001725.
    assert up - 10 == pytest.approx(100 * TALL_GRASS.calm_rate_ms(0.08) * (1 + 5.275 * 6.745 * 0.25), abs=1)
    assert down == flat

    fuel = np.ones((3, 120), np.float32)
    fuel[:, 15:17] = 0
    assert masks(Sfire(), replace(given, step_s=2000), fuel=fuel)[0, 1].sum() == 15
    left = Sfire(burn_s=50, edge_m=0.1)(replace(given, burns_out=True), fuel, 2)[:, 1, 0]
    assert left == pytest.approx(np.exp([-2, -4]), rel=1e-3)


def wave_speed_ms(model, **changes):
    reached = masks(model, Conditions(line(500, 40), 100, (0.25, 0.25), **changes), leads=3)[:, 1].sum(1) * 0.25
    return (reached[2] - reached[1]) / 100


def test_without_burning_heat_drifts_with_the_wind_and_spreads_as_the_error_function():
    inert, given = CombustionWave(0.5, rate_per_s=0, wind_share=1), Conditions(line(300, 100), 25, (0.25, 0.25))
    assert masks(inert, replace(given, wind_ms=(0, 0.4)))[0, 1].sum() == pytest.approx(100 + 0.4 * 25 / 0.25, abs=1)
    one_sigma = replace(inert, fire_above=2 * 0.1587)
    assert masks(one_sigma, given)[0, 1].sum() == pytest.approx(100 + np.sqrt(2 * 0.5 * 25) / 0.25, abs=1)


def test_the_waves_defaults_are_mandels_coefficients():
    k, a, b, c, c_s = 0.2136, 187.93, 558.49, 4.8372e-5, 0.1625
    assert astuple(CombustionWave())[:4] == pytest.approx([k, a / b, c * b, c_s * b / a], rel=1e-3)


def test_the_wave_travels_at_a_grass_fires_speed_and_scales_as_its_equations_do():
    speed_ms = wave_speed_ms(CombustionWave())
    assert speed_ms == pytest.approx(0.17, rel=0.05)
    assert wave_speed_ms(CombustionWave(diffusivity_m2_s=4 * 0.2136)) == pytest.approx(2 * speed_ms, rel=0.05)
    assert wave_speed_ms(CombustionWave(), wind_ms=(0, 1)) > 1.1 * speed_ms


def test_in_calm_air_the_wave_is_a_ring_that_burns_out_behind():
    radius_m = np.hypot(*np.mgrid[-60:61, -60:61]) * 0.5
    given = Conditions(radius_m <= 5, 120, (0.5, 0.5))
    burned = masks(CombustionWave(), given)[0]
    ring = masks(CombustionWave(), replace(given, burns_out=True))[0]
    assert radius_m[ring].min() > 5
    assert radius_m[ring].max() > 18
    assert burned[radius_m < radius_m[ring].max() - 1].all()
    assert not ring[radius_m > radius_m[60][ring[60]].max() + 1].any()


@pytest.mark.parametrize("name", ["sfire", "combustion-wave"])
def test_calibration_on_some_burns_helps_on_others(name, tmp_path):
    rng, layers = np.random.default_rng(0), Layers(LAYER, LAYER)
    write_trials(tmp_path / "s.zarr", [Trial.random(rng) for _ in range(6)])
    windows = [window_at(region, TURN, 1) for region in open_store(tmp_path / "s.zarr").select(None)]
    found = calibrate(name, windows[:3], layers, measure(windows[:3]), Budget(None, 80), {}, no_progress)
    cases = [read_case(window, layers) for window in windows[3:]]

    def brier(model):
        return np.mean([(model(case.observation, 10).fire_probability - case.fire) ** 2 for case in cases])

    assert brier(calibrated(name, found)) < 0.5 * brier(Persistence())
    assert conditions(cases[0].observation, measure(windows, without=["em"])).wind_ms == (0, 0)
