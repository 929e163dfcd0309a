"""`firesentry-data annotate`"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firesentry_data.segment.memo import open_memo
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import SAM2_LAYER, SAM2_MODEL, Method, PathLike, Progress, Quality, no_progress
from firesentry_data.spec.prompts import Prompt, Prompts, read_prompts
from firesentry_data.spec.store import CONFIDENCE_PREFIX, FIRE
from firesentry_data.spec.summaries import Annotated
from firesentry_data.steps.annotating.prompts import saved_prompts
from firesentry_data.steps.annotating.steady import steady_view
from firesentry_data.steps.annotating.tasks import Settings, Task, plan
from firesentry_data.steps.annotating.writing import write_masks
from firesentry_data.steps.arguments import checked, frame_span
from firesentry_data.steps.models import load_sam2
from firesentry_data.steps.workers.regions import RegionWork
from firesentry_data.store import layers
from firesentry_data.store.dataset import as_names, open_store, open_to_write

if TYPE_CHECKING:
    from firesentry_data.segment.network import Network

_DOUBTFUL_FRAMES = 3


@checked
def annotate(
    store: PathLike,
    *,
    prompts: PathLike | Prompts | None = None,
    prompt_layer: str | None = None,
    auto: bool = False,
    regions: Sequence[str] | str | None = None,
    frames: str | slice | None = None,
    layer: str = SAM2_LAYER,
    method: Method = "sam2",
    quality: Quality = "balanced",
    accumulate: bool = True,
    causal: bool = False,
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> list[Annotated]:
    """Label the fire. Without prompts, fires are found from heat and its change over time.

    Each region is committed whole. After an interruption, the same call carries on near where it stopped, and after a
    change of prompts SAM2 runs again only where the change has an effect. When a region fails, the others are labelled
    before its error is raised.

    Args:
        prompts: Points, boxes or masks, followed forward and backward in time. No other fire is looked for.
        prompt_layer: A layer, such as a review's, whose masks are kept as they are and followed to the other frames.
        auto: Look for fires as well as following the prompts, which prevail.
        regions: By default all, or with prompts alone those that have one.
        frames: A slice, or one written as "100:200". The layer's other frames stay as they were.
        method: "threshold" uses heat alone, and needs no model.
        quality: "reference" is stock SAM2; the others track at a smaller size, and not on every frame.
        accumulate: Label burning plus burned ground. If false, label what looks on fire in each frame.
        causal: Let no mask depend on a later frame, as a forecaster's input must not.
        sam2: "tiny", "small", "base-plus" or "large", another hub name, or a local folder.
        overwrite: Replace frames that were labelled from other prompts or settings.

    Raises:
        InputError, ModelError, OutputExistsError, StoreError
    """
    opened, guided = open_to_write(store), prompts is not None or prompt_layer is not None
    check_options(prompts, prompt_layer, layer, method)
    listed = _listed(prompts)
    settings = Settings(method, quality, accumulate, causal, auto or not guided, prompt_layer, str(sam2))
    if prompt_layer:
        opened.with_layer(prompt_layer, regions)
    if not regions:
        stored = {name: region.layers for name, region in opened.regions.items()}
        regions = usual_regions(stored, None if prompts is None else Prompts(prompts=listed), prompt_layer, auto)
    chosen = opened.select(regions)
    tasks, work = [], RegionWork()
    for region in chosen:
        with work.region(region.name):
            tasks.append(plan(region, frame_span(frames, region), listed, settings, layer, overwrite))

    pending = {task.region.name: task for task in tasks if not task.update.is_done(task.region)}
    network = load_sam2(settings.sam2, device) if pending and method == "sam2" else None
    # SAM2 keeps every core busy by itself.
    sizes = {} if network else {name: len(task.frames) for name, task in pending.items()}
    work.carry_out({name: partial(_carry_out, task, network) for name, task in pending.items()}, sizes, progress)
    work.settle(len(chosen))
    return [_summary(task, already_done=task.region.name not in pending) for task in tasks]


def check_options(prompts: PathLike | Prompts | None, prompt_layer: str | None, layer: str, method: Method) -> None:
    """Raises InputError for those that conflict."""
    if method == "threshold" and not (prompts is None and prompt_layer is None):
        raise InputError("--method threshold takes no prompts. Leave out the one or the other.")
    if prompt_layer == layer:
        raise InputError(f"Layer {layer!r} cannot be both the prompts and the result. Choose another --layer.")


def usual_regions(
    layers: Mapping[str, Collection[str]], prompts: PathLike | Prompts | None, prompt_layer: str | None, auto: bool
) -> list[str]:
    """What `annotate` labels when no region is named, given each region's layers. A prompt may name an absent one."""
    unguided = auto or (prompts is None and prompt_layer is None)
    own = [name for name in layers if unguided or prompt_layer in layers[name]]
    return as_names([*own, *(prompt.region for prompt in _listed(prompts))])


def _listed(prompts: PathLike | Prompts | None) -> list[Prompt]:
    return [] if prompts is None else (prompts if isinstance(prompts, Prompts) else read_prompts(Path(prompts))).prompts


def _carry_out(task: Task, network: "Network | None", progress: Progress) -> None:
    confidence = np.full(task.region.frames, np.nan, np.float32)
    with layers.write_layer(task.region, task.update, confidence) as staged:
        if staged:
            out, checkpoint = staged
            view, outlines = steady_view(task.region, task.timeline, progress), None
            with open_memo(checkpoint) as scratch:
                if network:
                    from firesentry_data.steps.annotating.tracking import track

                    outlines = track(task, view, network, scratch, progress)
                confidence[task.frames] = write_masks(task, view, outlines, scratch, out, progress)


def _summary(task: Task, already_done: bool) -> Annotated:
    region, layer = open_store(task.region.path.parent).region(task.region.name), task.update.layer
    confidence, saved = region[CONFIDENCE_PREFIX + layer].read()[task.frames], saved_prompts(region, layer)
    doubtful = np.argsort(confidence, kind="stable")[:_DOUBTFUL_FRAMES]
    return Annotated(
        region=region.name,
        layer=layer,
        frames=len(task.frames),
        already_done=already_done,
        meaning=task.settings.meaning,
        last_fire_share=float((region.layer(layer)[task.frames[-1]] == FIRE).mean()),
        least_confident=[task.frames[index] for index in doubtful if confidence[index] < 1],
        prompts=saved if task.prompts_itself and saved.exists() else None,
    )
