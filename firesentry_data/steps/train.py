"""`firesentry-data firediff train`"""

import logging
import os
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from firesentry_data.spec.errors import InputError, ModelError, OutputExistsError
from firesentry_data.spec.forecast_options import InfraredBackbone, Modality, PresetName
from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.options import (
    SAM2_MODEL,
    TRAIN_MINUTES,
    Method,
    PathLike,
    Progress,
    no_progress,
)
from firesentry_data.steps.arguments import Positive, Seed, checked
from firesentry_data.steps.evaluating.arguments import Count
from firesentry_data.steps.input_masks import Labeller
from firesentry_data.steps.training.material import choose_material
from firesentry_data.steps.training.request import Request, existing_model, unfinished_file, usual_preset
from firesentry_data.store import outputs
from firesentry_data.store.dataset import open_store
from firesentry_data.store.locations import local

log = logging.getLogger(__name__)


@checked
def train_firediff(
    store: PathLike,
    out: PathLike,
    *,
    layer: str | None = None,
    regions: Sequence[str] | str | None = None,
    hold_out: Sequence[str] | str | None = None,
    minutes: Positive | None = None,
    steps: Count | None = None,
    step: Positive | None = None,
    preset: PresetName | None = None,
    backbone: InfraredBackbone = "firediff",
    literal: bool = False,
    without: Sequence[Modality] = (),
    seed: Seed = 0,
    method: Method = "sam2",
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> ModelCard:
    """Train on the first 80% of each region, and choose the checkpoint on the next 10%. The last 10% is not used.

    After an interruption, the same call carries on from at most half a minute before it.

    Args:
        layer: The masks to forecast. By default "sam2", or the store's only layer, or else one that is made now.
        hold_out: Regions to keep out of training and validation, so that all of each is test.
        minutes: How long to train; 10 unless `steps` is given. With both, whichever comes first.
        steps: How many steps to train. Alone, it makes the result depend on `seed` and not on the machine's speed.
        step: Seconds between the model's frames. By default, the longest interval of any region.
        preset: The size of the model and its batches. By default "gpu" on a GPU, and else "laptop".
        backbone: A published video model to generate the infrared, in which SAM2 then finds the masks.
        literal: The paper's algorithms as printed, which take far longer to train and to run.
        without: "em" to leave out the weather, "lv" the land.
        method: How causal masks are made, if `layer` looks ahead or there is none.

    Raises:
        InputError, ModelError, OutputExistsError, StoreError
    """
    if literal and backbone != "firediff":
        raise InputError("--literal has a network of its own. Leave out either it or --backbone.")
    path, material = local(out), choose_material(open_store(store), layer, regions, hold_out, step)
    minutes = minutes or (None if steps else TRAIN_MINUTES)
    labeller = Labeller(method, sam2, device, progress)
    # Of a launcher's processes only the first one writes.
    with outputs.claim(path) if os.environ.get("RANK", "0") == "0" else nullcontext():
        existing = existing_model(path)
        finished = None if overwrite else existing
        preset = preset or usual_preset(device or (finished.training.device if finished else None))
        request = Request(preset, without, minutes, steps, seed, device, overwrite, backbone, literal)
        job = request.job(material, labeller)
        if not finished:
            from firesentry_data.steps.training.run import run

            return run(material, request, labeller, path, job, progress)
        if finished.provenance.get("job") != job["job"]:
            raise OutputExistsError(path)
        _drop_leftover(unfinished_file(path), job["job"])
    log.info("%s is already trained", path)
    return finished


def _drop_leftover(saved: Path, job: str) -> None:
    """A process that was killed just as its model appeared has left the state of its run."""
    if saved.exists():
        from firesentry_data.forecast.resuming import read_record

        with suppress(ModelError):
            if read_record(saved).job == job:
                saved.unlink(missing_ok=True)
