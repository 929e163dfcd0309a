"""`firesentry-data annotate`"""

import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firesentry_data.footage.masks import read_mask
from firesentry_data.geometry import grid
from firesentry_data.segment.cues import Cues, check_prompt, first_cues, gather
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import SAM2_LAYER, SAM2_MODEL, PathLike, Progress, Quality, no_progress
from firesentry_data.spec.prompts import Prompt, Prompts, read_prompts
from firesentry_data.spec.store import FIRE, UNLABELLED, Flag
from firesentry_data.spec.summaries import Labelled
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.models import load_sam2
from firesentry_data.store import layers, provenance
from firesentry_data.store.chunks import ArrayWriter
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.store.outputs import write_file

if TYPE_CHECKING:
    from firesentry_data.segment.propagate import Propagation

log = logging.getLogger(__name__)

CHECKPOINT_EVERY_S = 10.0


@dataclass(frozen=True)
class _Task:
    region: Region
    frames: list[int]
    """Those that get a mask: the range, less the frames that are blank or in transit."""
    cues: Cues
    update: layers.LayerUpdate


@checked
def annotate(
    store: PathLike,
    *,
    prompts: PathLike | Prompts,
    regions: Sequence[str] | str | None = None,
    frames: str | slice | None = None,
    layer: str = SAM2_LAYER,
    quality: Quality = "balanced",
    causal: bool = False,
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> list[Labelled]:
    """Label the active fire with SAM2, following each prompted object forward and backward in time.

    Each region is committed whole. After an interruption, the same call carries on near where it stopped.

    Args:
        regions: By default, every region that has a prompt.
        frames: A slice, or one written as "100:200". The layer's other frames stay as they were.
        quality: "reference" is stock SAM2; the others track at a smaller size with a shorter memory.
        causal: Track forward only, leaving the frames before the first prompt unlabelled.
        sam2: A hub name or a local folder.
        overwrite: Replace frames that were labelled from other prompts or settings.

    Raises:
        InputError, ModelError, OutputExistsError, StoreError
    """
    opened = open_store(store)
    listed = (prompts if isinstance(prompts, Prompts) else read_prompts(Path(prompts))).prompts
    tasks = []
    for region in opened.select(regions or [prompt.region for prompt in listed]):
        span = _span(frames, region)
        chosen = _prompts_within(listed, region, span)
        cues = gather(chosen, partial(_mask_prompt, shape=region.grid_shape))
        span = range(min(cues), span.stop) if causal else span
        blank = region["flags"].read() & int(Flag.BLANK | Flag.TRANSIT)
        usable = [frame for frame in span if frame in cues or not blank[frame]]
        latest_start = max(first_cues(cues))
        looks_ahead_to = latest_start if not causal and latest_start > usable[0] else None
        settings = {"sam2": Path(sam2).name, "quality": quality, "causal": causal, "prompts": _noted(chosen, region)}
        record = provenance.record(
            "annotate", settings, frames=layers.spans(usable), causal=not looks_ahead_to, looks_ahead_to=looks_ahead_to
        )
        tasks.append(_Task(region, usable, cues, layers.LayerUpdate(layer, "active", record, overwrite)))

    pending = [task for task in tasks if not task.update.is_done(task.region)]
    if pending:
        network = load_sam2(str(sam2), device)
        from firesentry_data.segment.propagate import Propagation, plan
        from firesentry_data.segment.tracker import EFFORTS

        for task in pending:
            with layers.write_layer(task.region, task.update) as staged:
                if staged:
                    visits = plan(task.frames, task.cues, backward=not causal)
                    _track(task, Propagation(network, EFFORTS[quality], visits), *staged, progress)
    waited = {task.region.name for task in pending}
    return [
        Labelled(
            region=task.region.name, layer=layer, frames=len(task.frames), already_done=task.region.name not in waited
        )
        for task in tasks
    ]


def _span(frames: str | slice | None, region: Region) -> range:
    if isinstance(frames, str):
        match = re.fullmatch(r"\s*(-?\d+)?\s*:\s*(-?\d+)?\s*", frames)
        if not match:
            raise InputError(f"--frames {frames!r} is not a range like 100:200, 100: or :200.")
        frames = slice(*(None if bound is None else int(bound) for bound in match.groups()))
    span = range(region.frames)[frames or slice(None)]
    if not span or span.step != 1:
        raise InputError(f"--frames must be an unbroken range within region {region.name}, which is 0:{region.frames}.")
    return span


def _prompts_within(prompts: list[Prompt], region: Region, span: range) -> list[Prompt]:
    own = [prompt for prompt in prompts if prompt.region == region.name]
    if not own:
        raise InputError(f"No prompt is for region {region.name}. Add one, or choose another --region.")
    for prompt in own:
        check_prompt(prompt, region.frames, region.grid_shape)
    within = [prompt for prompt in own if prompt.frame in span]
    place = f"frames {span.start}:{span.stop} of region {region.name}"
    if not within:
        raise InputError(f"No prompt lies in {place}. Add one, or widen --frames to take in frame {own[0].frame}.")
    if len(within) < len(own):
        log.warning("%d of %d prompts lie outside %s and are not used", len(own) - len(within), len(own), place)
    return within


def _mask_prompt(path: Path, shape: grid.Shape) -> np.ndarray:
    return grid.resize_mask(read_mask(path), shape)


def _noted(prompts: list[Prompt], region: Region) -> list[dict[str, object]]:
    """The prompts as provenance keeps them, each tied to its frame's file and time."""
    return [
        prompt.model_dump(exclude={"mask"}, exclude_none=True)
        | ({"mask": provenance.files_fingerprint([prompt.mask])} if prompt.mask else {})
        | {
            "source": region.attrs["sources"][region["source_index"][prompt.frame]],
            "source_time": float(region["source_time"][prompt.frame]),
        }
        for prompt in prompts
    ]


def _track(task: _Task, propagation: "Propagation", out: ArrayWriter, checkpoint: Path, progress: Progress) -> None:
    import safetensors.torch

    region = task.region
    if checkpoint.exists():
        propagation.restore(safetensors.torch.load(checkpoint.read_bytes()))
        log.info("Carrying on from an interrupted run")
    else:
        for frame in task.frames:
            out[frame] = layers.to_stored(np.zeros(region.grid_shape, bool), region["in_view"][frame])
    saved_at = time.monotonic()
    for frame, fire in propagation.run(region["ir"].__getitem__):
        # Only ever adding fire makes it harmless to visit a frame again after an interruption.
        stored = out[frame]
        out[frame] = np.where(fire & (stored != UNLABELLED), FIRE, stored)
        if time.monotonic() - saved_at >= CHECKPOINT_EVERY_S:
            out.flush()
            write_file(checkpoint, safetensors.torch.save(propagation.state()))
            saved_at = time.monotonic()
        progress(f"Region {region.name}", propagation.done, len(propagation.visits))
