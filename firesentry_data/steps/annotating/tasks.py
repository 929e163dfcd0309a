"""What `annotate` is to do in each region, settled before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass

from firesentry_data.segment import weights
from firesentry_data.segment.cues import Guidance
from firesentry_data.segment.view import Timeline
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning, Method, Quality
from firesentry_data.spec.prompts import Prompt
from firesentry_data.spec.store import UNKNOWN_PALETTE, Flag
from firesentry_data.steps.annotating import prompts as prompting
from firesentry_data.store import layers, provenance
from firesentry_data.store.dataset import Region


@dataclass(frozen=True)
class Settings:
    method: Method
    quality: Quality
    accumulate: bool
    causal: bool
    auto: bool
    prompt_layer: str | None
    sam2: str

    @property
    def meaning(self) -> Meaning:
        return "affected" if self.accumulate else "active"


@dataclass(frozen=True)
class Task:
    region: Region
    settings: Settings
    span: range
    frames: list[int]
    """Those that get a mask: the span, less the frames that are blank or in transit."""
    timeline: Timeline
    prompts: list[Prompt]
    unsaved: list[Prompt]
    """Those that the layer's prompts file lacked at the start. A run that prompts itself adds them to it."""
    guidance: Guidance
    update: layers.LayerUpdate

    @property
    def prompts_itself(self) -> bool:
        return self.settings.auto and self.settings.method == "sam2"


def plan(
    region: Region, span: range, listed: Sequence[Prompt], settings: Settings, layer: str, overwrite: bool
) -> Task:
    """Raises InputError."""
    if settings.auto and region.attrs["palette"] == UNKNOWN_PALETTE:
        raise InputError(
            f"Region {region.name} has no heat to find fires by, as its palette is unknown. "
            "Ingest it again with --palette, or give --prompts."
        )
    prompts = prompting.prompts_within(listed, region, span, required=not (settings.auto or settings.prompt_layer))
    guidance = prompting.guidance(prompts, region, span, settings.prompt_layer, settings.meaning, settings.auto)
    prompted = guidance.frames
    # Before a person's first prompt a causal run knows nothing. Automatic prompts show that nothing was found.
    waits = settings.causal and not settings.auto and not guidance.has_automatic
    blank = region["flags"].read() & int(Flag.BLANK | Flag.TRANSIT)
    frames = [f for f in range(min(prompted) if waits else span.start, span.stop) if f in prompted or not blank[f]]
    if not frames:
        raise InputError(f"Frames {span.start}:{span.stop} of region {region.name} are all blank or in transit.")
    timeline = Timeline(region, frames, settings.causal, beyond=settings.accumulate or settings.auto)

    job: dict[str, object] = {"method": settings.method, "meaning": settings.meaning, "causal": settings.causal}
    if settings.method == "sam2":
        job |= {"sam2": weights.identity(settings.sam2), "quality": settings.quality, "auto": settings.auto}
        job |= prompting.noted(prompts, region)
    if guidance.complete and settings.prompt_layer:
        job |= {"prompt_layer": settings.prompt_layer, "prompt_masks": region.layer(settings.prompt_layer).checksum}
    looks_ahead_to = None if settings.causal else int(timeline.read.max(initial=frames[-1]))
    record = provenance.record(
        "annotate", job, frames=layers.spans(frames), causal=settings.causal, looks_ahead_to=looks_ahead_to
    )
    update = layers.LayerUpdate(layer, settings.meaning, record, overwrite)
    unsaved = prompting.not_yet_saved(prompts, region, layer) if settings.auto else []
    return Task(region, settings, span, frames, timeline, prompts, unsaved, guidance, update)
