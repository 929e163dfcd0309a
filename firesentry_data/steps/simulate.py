"""Steps that make simulated input, for the demo and the experiments."""

import logging
from datetime import datetime
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from firesentry_data.footage.parallel import threaded_map
from firesentry_data.spec.errors import OutputExistsError
from firesentry_data.spec.options import PathLike, Progress, no_progress
from firesentry_data.steps.arguments import Seed, checked
from firesentry_data.store import outputs, provenance
from firesentry_data.store.commit import is_vacant
from firesentry_data.store.dataset import existing_regions
from firesentry_data.store.locations import local
from firesentry_data.synthetic import files, trials
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera
from firesentry_data.synthetic.card import write_take

log = logging.getLogger(__name__)

_START = datetime.fromisoformat("2025-03-01T14:00:00+08:00")
_DURATION_S, _CAMERA_FPS = 240, 2
_TRUE_MASKS = "true-masks"


@checked
def simulate_card(out: PathLike, *, overwrite: bool = False, progress: Progress = no_progress) -> Path:
    """Write the demo's burn as a drone, a weather logger and a survey would record it, with its true masks.

    Raises:
        InputError
    """
    with outputs.claim(folder := Path(out)):
        if not is_vacant(folder) and not (folder / _TRUE_MASKS).is_dir():
            raise outputs.foreign(folder, "a simulated burn")
        if overwrite or is_vacant(folder):
            with outputs.new_folder(folder) as staged:
                _record(staged, progress)
    return folder


def _record(folder: Path, progress: Progress) -> None:
    camera = Camera(simulate(duration_s=_DURATION_S))
    spans_s = [(0, _DURATION_S // 2), (_DURATION_S // 2, _DURATION_S)]

    def film(number: int) -> Path:
        return write_take(folder / "card", number + 1, camera, spans_s[number], _CAMERA_FPS, _START, wide=(480, 854))

    progress("Filming", 0, len(spans_s))
    for done, _ in enumerate(threaded_map(film, range(len(spans_s))), 1):
        progress("Filming", done, len(spans_s))
    files.write_maps(folder, camera.burn)
    files.write_true_masks(folder / _TRUE_MASKS, camera, range(_DURATION_S))
    files.write_weather_log(folder / "weather.csv", camera.burn, _START, _DURATION_S)


@checked
def simulate_campaign(
    store: PathLike,
    *,
    burns: Annotated[int, Field(ge=1, le=10_000)] = 100,
    seed: Seed = 0,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Path:
    """Write a store of small simulated burns, each with a wind that turns and a strip without fuel.

    Its regions are named "0", "1" and so on, and its layer `truth` is the affected ground.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    path, settings = local(store), {"burns": burns, "seed": seed}
    records = [each for region in existing_regions(path).values() for each in provenance.records(region["ir"].attrs)]
    if any(each["step"] != trials.STEP for each in records):
        raise outputs.foreign(path, "a simulated campaign")
    if records and not overwrite:
        if records[0]["settings"] != settings:
            raise OutputExistsError(path)
        log.info("%s is already simulated", path)
        return path
    rng = np.random.default_rng(seed)
    trials.write_trials(path, [trials.Trial.random(rng) for _ in range(burns)], **settings)
    progress("Simulating", 1, 1)
    return path
