"""Keeping a saved prompt on its frame and its ground when the region is ingested anew."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from firesentry_data.geometry import grid
from firesentry_data.segment.cues import check_prompt
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.prompts import Anchor, Prompt
from firesentry_data.store import provenance, sources
from firesentry_data.store.dataset import Region

_UNMOVED_PX = 0.5  # stabilising the same frames again gives nearly, but not quite, the same grid

Obstacle = tuple[str, str]
"""Why a prompt cannot follow, and a way out."""


def _seal(*value: object) -> str:
    return provenance.fingerprint(value)[:6]


class Anchors:
    """For the prompts of one region, as it is now."""

    def __init__(self, region: Region) -> None:
        self._region = region

    @cached_property
    def _moments(self) -> list[sources.Moment]:
        return sources.moments_of(self._region)

    @cached_property
    def _numbers(self) -> dict[sources.Moment, int]:
        return sources.numbers_of(self._region)

    @cached_property
    def _to_grid(self) -> np.ndarray:
        return self._region["to_reference"].read()

    @cached_property
    def _source_index(self) -> np.ndarray:
        return self._region["source_index"].read()

    def _as_saved(self, frame: int) -> tuple[float, ...]:
        return tuple(float(f"{each:.6g}") for each in self._to_grid[frame].ravel().tolist())

    def anchored(self, prompt: Prompt) -> Prompt:
        """A prompt in the region's present frames and pixels, as it is to be saved."""
        if prompt.frame >= len(self._moments):
            return prompt
        fingerprint, time_ms = self._moments[prompt.frame]
        values = [(prompt.region, prompt.frame), *prompt.points, *filter(None, [prompt.box])]
        anchor = Anchor(
            source=self._region.attrs["sources"][self._source_index[prompt.frame]],
            time_ms=time_ms,
            fingerprint=fingerprint,
            to_grid=self._as_saved(prompt.frame),
            seals=" ".join(_seal(*each) for each in values),
        )
        return prompt.model_copy(update={"anchor": anchor})

    def followed(self, prompts: Sequence[Prompt]) -> tuple[list[Prompt], list[tuple[Prompt, Obstacle]]]:
        """The prompts in the present frames and pixels, without anchors; and, as they were, any that cannot follow."""
        found, stranded = [], []
        for prompt in prompts:
            bare = prompt.model_copy(update={"anchor": None})
            outcome = self._follow(bare, prompt.anchor) if prompt.anchor else bare
            if isinstance(outcome, Prompt):
                found.append(outcome)
            else:
                stranded.append((prompt, outcome))
        return found, stranded

    def _follow(self, prompt: Prompt, anchor: Anchor) -> Prompt | Obstacle:
        frame, moment, seals = prompt.frame, (anchor.fingerprint, anchor.time_ms), anchor.seals.split()
        if self._moments[frame : frame + 1] == [moment] and self._as_saved(frame) == anchor.to_grid:
            return prompt
        now = self._numbers.get(moment)
        if _seal(prompt.region, frame) in seals:
            if now is None:
                return f"its frame, {anchor.time_ms / 1000} s into {anchor.source}, is gone", "type another `frame`"
            prompt = prompt.model_copy(update={"frame": now})
        elif now is None:
            # Someone has chosen a frame to stand in for it. Of that file, it shows much the same picture.
            if not any(each[0] == anchor.fingerprint for each in self._moments[frame : frame + 1]):
                return prompt
            now = frame
        if self._as_saved(now) == anchor.to_grid:
            return prompt
        return self._moved(prompt, self._to_grid[now] @ np.linalg.pinv(np.reshape(anchor.to_grid, (3, 3))), seals)

    def _moved(self, prompt: Prompt, motion: np.ndarray, seals: list[str]) -> Prompt | Obstacle:
        """`motion` leads from the grid of the `seals` to the present one."""
        height, width = shape = self._region.grid_shape
        corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) - 0.5
        if prompt.mask and np.abs(grid.transform(motion, corners) - corners).max() > _UNMOVED_PX:
            return "its mask is a picture of the earlier grid", "redraw the mask and delete the `anchor`"
        moved = grid.transform(motion, np.reshape(prompt.points, (-1, 2))).round(2).tolist()
        points = [new if _seal(*old) in seals else old for old, new in zip(prompt.points, moved, strict=True)]
        fields = dict(prompt) | {"points": points}
        if prompt.box and _seal(*prompt.box) in seals:
            around = grid.transform(motion, np.take(prompt.box, [[0, 1], [2, 1], [0, 3], [2, 3]]))
            fields["box"] = np.clip([around.min(0), around.max(0)], corners[0], corners[-1]).round(2).ravel().tolist()
        try:
            check_prompt(prompt := Prompt(**fields), prompt.frame + 1, shape)
        except (InputError, ValueError):  # also a box that is clipped to nothing
            return "it lies off the present grid", "type its place anew"
        return prompt


def follow_all(prompts: Sequence[Prompt], region: Region, file: object = "the prompts file") -> list[Prompt]:
    """The region's prompts in its present frames and pixels. Raises InputError rather than leave one out."""
    found, stranded = Anchors(region).followed([prompt for prompt in prompts if prompt.region == region.name])
    if not stranded:
        return found
    prompt, (reason, way_out) = min(stranded, key=lambda each: each[0].automatic)
    others = f" (one of {len(stranded)} such)" if len(stranded) > 1 else ""
    fix = (
        "Run `annotate` on the whole region without --prompts, which chooses the automatic ones afresh."
        if prompt.automatic
        else f"In {file}, {way_out}, or delete its line."
    )
    raise InputError(
        f"Region {region.name} was ingested anew, and the saved prompt for object {prompt.object} on frame "
        f"{prompt.frame}{others} cannot follow: {reason}. {fix}"
    )
