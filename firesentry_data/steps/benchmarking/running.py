"""Training and scoring one model."""

import gc
import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from firesentry_data.forecast import normalisation
from firesentry_data.forecast.baselines.physical.calibration import calibrate, calibrated
from firesentry_data.forecast.evaluation.baselines import baselines, no_fire
from firesentry_data.forecast.evaluation.parts import with_masks
from firesentry_data.forecast.evaluation.scoring import measure
from firesentry_data.forecast.forecaster import Forecast, Forecaster, Observation, Persistence, Segmented
from firesentry_data.forecast.training import Budget
from firesentry_data.forecast.windows import evenly
from firesentry_data.spec.benchmark import Calibration, Cost, Result
from firesentry_data.spec.errors import InputError, ModelError
from firesentry_data.spec.evaluation import EMPTY, Tuning
from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.options import Progress
from firesentry_data.steps.benchmarking.contest import Contest
from firesentry_data.steps.benchmarking.entries import Entry
from firesentry_data.steps.benchmarking.pictures import pictured, save_pictures
from firesentry_data.steps.forecasters import load_ensemble, load_follower
from firesentry_data.steps.training.run import run
from firesentry_data.store import outputs

log = logging.getLogger(__name__)

_CALIBRATION_WINDOWS = 24

_one_at_a_time = threading.Lock()
"""The threads of a process share its random numbers."""


def enter(contest: Contest, entry: Entry, tuning: Tuning, progress: Progress) -> None:
    """Train a model unless that is done, score it, and keep its result.

    It may be killed and run again, in any process: what ran there before has no effect, and nothing stays loaded.
    """

    def labelled(task: str, done: float, total: float) -> None:
        progress(f"{task} {entry.label}", done, total)

    with _one_at_a_time, outputs.claim(contest.result_path(entry.name)):
        try:
            _enter(contest, entry, tuning, labelled)
        finally:
            if torch.cuda.is_initialized():
                gc.collect()
                torch.cuda.empty_cache()


def _enter(contest: Contest, entry: Entry, tuning: Tuning, progress: Progress) -> None:
    if (terms := contest.terms()) and terms.provenance["job"] != contest.job["job"]:
        raise InputError("The store or a network is not as it was when the benchmark began. Run that again.")
    with _seeded(contest.request.seed), entry.own.imported() if entry.own else nullcontext((None, None)) as (own, code):
        if code != entry.code:
            raise InputError("Its file has changed since the benchmark began. Run that again.")
        if entry.backbone or entry.family == "physical":
            # With a seed of its own, so that scoring draws the same numbers whether or not training came first.
            with _seeded(contest.request.seed), outputs.claim(contest.model_path(entry)):
                if not contest.is_trained(entry):
                    _train(contest, entry, own, progress)
        _score(contest, entry, *_forecaster(contest, entry, own, tuning), progress)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """A user's model may draw from any of the global generators. They are put back as they were."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []):
            for start in (random.seed, np.random.seed, torch.manual_seed):
                start(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def _train(contest: Contest, entry: Entry, own: Any, progress: Progress) -> None:
    material, request, path = contest.material, contest.request_for(entry), contest.model_path(entry)
    job = contest.training_job(entry)
    log.info("Training %s", entry.label)
    if entry.backbone:
        run(material, request, replace(contest.labeller, progress=progress), path, job, progress, own)
        return
    layers, used = material.layers, normalisation.measure(material.training, request.without)
    windows = evenly(with_masks(material.training, layers), _CALIBRATION_WINDOWS)
    found = calibrate(entry.name, windows, layers, used, Budget.of(request.minutes, request.steps), job, progress)
    outputs.write_file(path, found.model_dump_json(indent=2).encode())


def _forecaster(contest: Contest, entry: Entry, own: Any, tuning: Tuning) -> tuple[Forecaster, Cost]:
    model, cost = contest.model(entry), Cost()
    forecaster: Forecaster
    if isinstance(model, Calibration):
        forecaster, parameters = calibrated(entry.name, model), len(model.parameters) + len(model.fuel_weights)
        cost = Cost(parameters=parameters, training_s=model.seconds, training_steps=model.trials)
    elif entry.backbone and isinstance(model, ModelCard):
        path, last = contest.model_path(entry), model.training.checkpoints[-1]
        forecaster = load_ensemble(path, model, contest.members, contest.request.seed, contest.labeller.device, own)
        cost = Cost(
            parameters=sum(each.numel() for each in forecaster.model.parameters()),
            training_s=last.seconds,
            training_steps=last.step,
            training_threads=model.training.threads,
        )
    elif own:
        forecaster = own() if isinstance(own, type) else own
    else:
        controls: dict[str, Forecaster] = {EMPTY: no_fire, **baselines(tuning)}
        forecaster = Persistence() if entry.runs_sam2 else controls[entry.label]
    if entry.runs_sam2:
        follower = load_follower(contest.labeller.sam2, contest.labeller.device, contest.quality)
        forecaster = Segmented(forecaster, follower, each_member=False)
    return forecaster, cost


def _check(forecast: object, shape: tuple[int, ...]) -> None:
    """Raises ModelError for a forecast that would be scored wrongly, or not at all."""
    if not isinstance(forecast, Forecast):
        raise ModelError(f"It returned {type(forecast).__name__}, and not a `Forecast`.")
    ir, fire, mask = forecast.ir, forecast.fire_probability, forecast.mask
    if ir is not None and (ir.shape[1:] != (*shape, 3) or ir.dtype != np.uint8):
        raise ModelError(f"Its infrared is {ir.dtype} {ir.shape}, and not uint8 (members, {str((*shape, 3))[1:]}.")
    if fire is None and mask is None:
        return
    if fire is None or mask is None or not fire.shape == mask.shape == shape or mask.dtype != bool:
        raise ModelError(f"Its masks are not {shape}. `Forecast.of` makes them from (member, lead, y, x).")
    if not 0 <= fire.min() <= fire.max() <= 1:
        raise ModelError("Its probabilities of fire are not all between 0 and 1.")


@dataclass
class _Watched:
    """Times and checks a forecaster, and keeps the forecasts that the page shows."""

    forecaster: Forecaster
    shown: list[int]
    seconds: list[float] = field(default_factory=list)
    forecasts: list[Forecast] = field(default_factory=list)

    def __call__(self, observation: Observation, leads: int) -> Forecast:
        began = time.perf_counter()
        forecast = self.forecaster(observation, leads)
        self.seconds.append(time.perf_counter() - began)
        _check(forecast, (leads, *observation.in_view.shape[1:]))
        if len(self.seconds) - 1 in self.shown:
            self.forecasts.append(forecast)
        return forecast


def _score(contest: Contest, entry: Entry, forecaster: Forecaster, cost: Cost, progress: Progress) -> None:
    plan, networks = contest.plan, contest.perception.load(contest.labeller.device)
    watched = _Watched(forecaster, pictured(plan))
    measured = measure({entry.label: watched}, plan.windows, plan.step_s, plan.layers, networks, progress)
    timing = {"prediction_s": float(np.mean(watched.seconds)), "prediction_threads": torch.get_num_threads()}
    result = Result(
        name=entry.name,
        label=entry.label,
        family=entry.family,
        code=entry.code,
        cost=cost.model_copy(update=timing),
        measurement=measured[entry.label],
    )
    save_pictures(contest.pictures_path(entry.name), watched.forecasts)
    outputs.write_file(contest.result_path(entry.name), result.model_dump_json().encode())
