"""Correcting a layer by clicks: they join its saved prompts, and `annotate` runs again as it ran before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from firesentry_data.segment.cues import Cue, check_prompt
from firesentry_data.segment.patches import Point
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning, Progress
from firesentry_data.spec.prompts import Label, Prompt, Prompts
from firesentry_data.spec.store import UNKNOWN_PALETTE, check_name
from firesentry_data.steps.annotate import annotate
from firesentry_data.steps.annotating import prompts as prompting
from firesentry_data.steps.annotating.anchors import follow_all
from firesentry_data.steps.annotating.tasks import Settings
from firesentry_data.steps.arguments import frame_span
from firesentry_data.store import layers, ledger, provenance
from firesentry_data.store.dataset import Region
from firesentry_data.store.locations import local

# A run without prompts numbers its objects from 1 again, and must not come upon a person's.
_FIRST_OBJECT = 1001


def is_correctable(region: Region, layer: str) -> bool:
    """Whether SAM2 made all of a layer. Any other masks could not be made again, so they are never replaced."""
    records = provenance.records(region.layer(layer).attrs)
    return all(each["step"] == "annotate" and each["settings"]["method"] == "sam2" for each in records)


@dataclass(frozen=True)
class Correction:
    """One layer of one region, which need not exist yet. Raises InputError unless clicks may change it."""

    region: Region
    layer: str
    sam2: str
    meaning: Meaning = "affected"
    """For a new layer."""

    def __post_init__(self) -> None:
        region, layer = self.region, self.layer
        local(region.path.parent, "Clicks are saved beside the store.")
        check_name(layer, "layer", region.layers)
        if layer in ledger.names(region.path.parent) or (layer in region.layers and not is_correctable(region, layer)):
            raise InputError(f"Layer {layer!r} is not SAM2's, so clicks cannot change it. Name a new layer.")

    @cached_property
    def _runs(self) -> list[dict[str, Any]]:
        made = provenance.records(self.region.layer(self.layer).attrs) if self.layer in self.region.layers else []
        return [each["settings"] for each in made]

    @cached_property
    def prompts(self) -> list[Prompt]:
        """The region's saved ones, in its present frames and pixels. Raises InputError."""
        region, layer = self.region, self.layer
        return follow_all(prompting.read_saved(region, layer), region, prompting.saved_prompts(region, layer))

    @cached_property
    def settings(self) -> Settings:
        """Those of the layer's latest run, but that fires are not looked for where saved prompts stand for them.

        A false fire that someone has deleted from the file thus stays deleted.
        """
        last = self._runs[-1] if self._runs else {}
        found_itself = last.get("auto", True) or "automatic_prompts" in last
        can_look = self.region.attrs["palette"] != UNKNOWN_PALETTE
        return Settings(
            method="sam2",
            quality=last.get("quality", "balanced"),
            accumulate=last.get("meaning", self.meaning) == "affected",
            causal=last.get("causal", False),
            auto=found_itself and can_look and not any(each.automatic for each in self.prompts),
            prompt_layer=last.get("prompt_layer"),
            sam2=self.sam2,
        )

    @property
    def next_object(self) -> int:
        return max([_FIRST_OBJECT, *(each.object + 1 for each in self.prompts)])

    @property
    def unsaved(self) -> list[dict[str, Any]]:
        """A person's prompts that made the layer and are not in its file, as provenance noted them."""
        saved = {(each.frame, each.object) for each in self.prompts if not each.automatic}
        noted = [each for run in self._runs for each in run["prompts"]]
        return [each for each in noted if (each["frame"], each.get("object", 1)) not in saved]

    def restore(self) -> None:
        """Add the `unsaved` prompts to the file. Of a mask only a fingerprint was kept, so those are left out."""
        fields = [{key: each[key] for key in each.keys() & Prompt.model_fields.keys()} for each in self.unsaved]
        restored = [Prompt(**each) for each in fields if "mask" not in each]
        prompting.revise(self.region, self.layer, lambda saved: saved + restored)

    def set_points(
        self, frame: int, number: int, points: Sequence[Point], labels: Sequence[Label], replaces: Sequence[Point]
    ) -> None:
        """Replace a person's points for one object on one frame. Every other prompt stays, and so does a box.

        Raises:
            InputError: Also when the saved points are not those that it `replaces`, since some would be lost unseen.
        """
        place = {"region": self.region.name, "frame": frame, "object": number}
        new = [Prompt.model_validate(place | {"points": points, "labels": labels})] if points else []
        for prompt in new:
            check_prompt(prompt, self.region.frames, self.region.grid_shape)

        def changed(saved: list[Prompt]) -> list[Prompt]:
            own = [each for each in saved if not each.automatic and place.items() <= dict(each).items()]
            if any(each.mask for each in own):
                raise InputError(f"This fire has a mask as its prompt on frame {frame}. Click as a new fire.")
            if {point for each in own for point in each.points} != set(replaces):
                raise InputError(f"The clicks on frame {frame} were changed in another tab or program. Click again.")
            boxes = [each.model_copy(update={"points": [], "labels": None}) for each in own if each.box]
            return [*(each for each in saved if each not in own), *boxes, *new]

        prompting.revise(self.region, self.layer, changed)

    def cues(self, frame: int) -> dict[int, Cue]:
        """A person's, by object."""
        own = [each for each in self.prompts if each.frame == frame and not each.automatic]
        span = range(frame, frame + 1)
        return prompting.guidance(own, self.region, span, None, self.settings.meaning, auto=True).at(frame)

    def _require_their_prompts(self, span: range) -> None:
        """A run uses only the prompts on its frames, so it would wipe out a fire that was followed in from others."""
        labelled = layers.labelled_frames(self.region.layer(self.layer)) if self.layer in self.region.layers else set()
        touched = [range(*each) for each in layers.spans(labelled) if each[0] < span.stop and each[1] > span.start]
        fires = [each for each in self.prompts if each.mask or each.box or any(each.labels or [1])]
        followed = {each.object for each in fires if each.frame in span}
        # Only a person's prompts are followed backward.
        left_out = [
            each.frame
            for each in fires
            if each.object not in followed
            and any(each.frame in stretch for stretch in touched)
            and (each.frame < span.start or not each.automatic)
        ]
        if left_out:
            raise InputError(
                f"Fires that are prompted on other frames would vanish from these. Propagate from frame "
                f"{min(span.start, *left_out)} to {max(span[-1], *left_out)}, or also look for fires by their heat."
            )

    def propagate(self, frames: slice, auto: bool, device: str | None, progress: Progress) -> None:
        """Replace those frames of the layer. Raises InputError, and what `annotate` does."""
        settings = self.settings
        if not (self.prompts or auto or settings.prompt_layer):
            raise InputError("Click on the fire first, or let it be found by its heat.")
        if not auto:
            self._require_their_prompts(frame_span(frames, self.region))
        annotate(
            local(self.region.path.parent),
            prompts=Prompts(prompts=self.prompts) if self.prompts else None,
            prompt_layer=settings.prompt_layer,
            auto=auto,
            regions=self.region.name,
            frames=frames,
            layer=self.layer,
            quality=settings.quality,
            accumulate=settings.accumulate,
            causal=settings.causal,
            sam2=settings.sam2,
            device=device,
            overwrite=True,
            progress=progress,
        )
