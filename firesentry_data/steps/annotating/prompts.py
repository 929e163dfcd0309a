"""A region's prompts: gathered from a file and a layer, noted in provenance, and saved for the next run."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock

from firesentry_data.geometry import grid
from firesentry_data.segment.cues import Guidance, check_prompt, gather
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning
from firesentry_data.spec.prompts import Prompt, as_line, read_prompts, written
from firesentry_data.spec.store import FIRE, PROMPTS_SUFFIX
from firesentry_data.steps.annotating.anchors import Anchors, follow_all
from firesentry_data.store import commit, layers, provenance
from firesentry_data.store.dataset import Region
from firesentry_data.store.locations import local
from firesentry_data.store.outputs import beside, write_file

log = logging.getLogger(__name__)


def prompts_within(prompts: Sequence[Prompt], region: Region, span: range, required: bool) -> list[Prompt]:
    """Those for `span`. Raises InputError if one is misplaced, or if one is `required` and there is none."""
    own = follow_all(prompts, region)
    if required and not own:
        raise InputError(f"No prompt is for region {region.name}. Add one, or pass --auto to find its fires.")
    for prompt in own:
        check_prompt(prompt, region.frames, region.grid_shape)
    within = [prompt for prompt in own if prompt.frame in span]
    place = f"frames {span.start}:{span.stop} of region {region.name}"
    if required and not within:
        raise InputError(f"No prompt lies in {place}. Add one, or widen --frames to take in frame {own[0].frame}.")
    if len(within) < len(own):
        log.warning("%d of %d prompts lie outside %s and are not used", len(own) - len(within), len(own), place)
    return within


def guidance(
    prompts: Sequence[Prompt], region: Region, span: range, layer: str | None, meaning: Meaning, auto: bool
) -> Guidance:
    """`layer` names finished masks, such as a review's, that are to serve as prompts. Raises InputError."""
    among_others = auto or layer is not None or any(prompt.automatic for prompt in prompts)
    cues = gather(prompts, partial(_mask_prompt, shape=region.grid_shape), among_others)
    if layer is None or (layer not in region.layers and (cues or auto)):
        return Guidance(cues)
    masks = region.layer(layer)
    if masks.attrs["meaning"] != meaning:
        change = "Pass --no-accumulate" if meaning == "affected" else "Leave out --no-accumulate"
        raise InputError(f"Layer {layer!r} holds {masks.attrs['meaning']} fire, not {meaning} fire. {change}.")
    complete = frozenset(frame for frame in layers.labelled_frames(masks) if frame in span)
    if not (complete or cues or auto):
        raise InputError(f"Layer {layer!r} has no mask in frames {span.start}:{span.stop} of region {region.name}.")
    return Guidance(cues, complete, lambda frame: masks[frame] == FIRE)


def _mask_prompt(path: Path, shape: grid.Shape) -> np.ndarray:
    from firesentry_data.footage.masks import read_mask  # brings in PyAV

    return grid.resize_mask(read_mask(path), shape)


def noted(prompts: Sequence[Prompt], region: Region) -> dict[str, object]:
    """The prompts as provenance keeps them. A person's are each tied to their frame's file and time.

    Automatic ones may be thousands, and every command reads the store's metadata, so of those there is a hash.
    """
    each = [
        prompt.model_dump(exclude={"mask"}, exclude_defaults=True)
        | ({"mask": provenance.files_fingerprint([prompt.mask])} if prompt.mask else {})
        | {
            "source": region.attrs["sources"][region["source_index"][prompt.frame]],
            "source_time": float(region["source_time"][prompt.frame]),
        }
        for prompt in prompts
    ]
    personal, automatic = ([one for one in each if one.get("automatic", False) is kind] for kind in (False, True))
    return {"prompts": personal} | ({"automatic_prompts": provenance.fingerprint(automatic)} if automatic else {})


def _work_folder(region: Region) -> Path:
    return commit.work_folder(local(region.path.parent))


def saved_prompts(region: Region, layer: str) -> Path:
    """Where a layer's automatic prompts and clicks are kept: `burn.prompts/sam2.json` for `burn.zarr`."""
    return beside(local(region.path.parent), PROMPTS_SUFFIX) / f"{layer}.json"


def saved_tracks(region: Region, layer: str) -> Path:
    """The memo of what SAM2 made of a layer's prompts."""
    return _work_folder(region) / "tracks" / f"{provenance.fingerprint([region.name, layer])}.sqlite"


def read_saved(region: Region, layer: str) -> list[Prompt]:
    """Those of every region, as the file has them. Raises InputError."""
    path = saved_prompts(region, layer)
    return read_prompts(path).prompts if path.exists() else []


def _sorted_out(region: Region, layer: str, anchors: Anchors) -> tuple[list[Prompt], list[Prompt]]:
    """The region's saved prompts in its present frames and pixels, and all the others as the file has them."""
    saved = read_saved(region, layer)
    found, stranded = anchors.followed([each for each in saved if each.region == region.name])
    return found, [each for each in saved if each.region != region.name] + [each for each, _ in stranded]


def revise(region: Region, layer: str, change: Callable[[list[Prompt]], list[Prompt]], afresh: bool = False) -> None:
    """Replace the region's saved prompts with what `change` makes of them. Raises InputError.

    Any that no longer fit the region stay as they are, but for automatic ones when all of those are chosen `afresh`.
    """
    path, anchors = saved_prompts(region, layer), Anchors(region)
    with FileLock(_work_folder(region) / "prompts.lock"):
        own, others = _sorted_out(region, layer, anchors)
        kept = [each for each in others if not (afresh and each.automatic and each.region == region.name)]
        content = written([*kept, *map(anchors.anchored, change(own))], path.parent).encode()
        if not content:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != content:
            write_file(path, content)


def anchor_edits(region: Region, layer: str) -> None:
    """Tie what was typed into the file to the region as it is now. A faulty file is left to the run that needs it."""
    if saved_prompts(region, layer).exists():
        with suppress(InputError):
            revise(region, layer, list)


def _apart_from(others: Sequence[Prompt], prompts: Sequence[Prompt]) -> list[Prompt]:
    known = {as_line(prompt, Path()) for prompt in others}
    return [prompt for prompt in prompts if as_line(prompt, Path()) not in known]


def not_yet_saved(prompts: Sequence[Prompt], region: Region, layer: str) -> list[Prompt]:
    """Raises InputError."""
    return _apart_from(_sorted_out(region, layer, Anchors(region))[0], prompts) if prompts else []


def save(region: Region, layer: str, span: range, given: Sequence[Prompt], new: Sequence[Prompt]) -> None:
    """Add a run's `new` prompts to the file, in place of the automatic ones for its frames that it was not `given`.

    Prompts that the run took from this very file are not written back: someone may have deleted them meanwhile.
    A person's prompts stay, unless a person's new ones are for the same object and frame.
    """
    restated = {(prompt.frame, prompt.object) for prompt in new if not prompt.automatic}

    def changed(earlier: list[Prompt]) -> list[Prompt]:
        own = [each for each in earlier if each.frame in span]
        dated = [each for each in own if each.automatic or (each.frame, each.object) in restated]
        gone = set(map(id, _apart_from(given, dated)))
        return [*(each for each in earlier if id(each) not in gone), *new]

    revise(region, layer, changed, afresh=len(span) == region.frames)
