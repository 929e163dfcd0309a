"""Prompts as the tracker takes them: one cue for each object on each prompted frame."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from firesentry_data.geometry.grid import Shape
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.prompts import Prompt

_BOX_CORNERS = [2, 3]  # SAM2's labels for a box's top-left and bottom-right


@dataclass(frozen=True)
class Cue:
    """Either labelled points in grid pixels, or a boolean mask on the grid."""

    points: Sequence[tuple[float, float]] = ()
    labels: Sequence[int] = ()
    mask: np.ndarray | None = None

    @property
    def only_excludes(self) -> bool:
        """Whether it can only correct an outline, not start one."""
        return self.mask is None and not any(self.labels)


Cues = dict[int, dict[int, Cue]]
"""By frame, then by object."""


def check_prompt(prompt: Prompt, frames: int, shape: Shape) -> None:
    """Raise InputError unless the prompt lies within its region."""
    if prompt.frame >= frames:
        raise InputError(f"A prompt is on frame {prompt.frame}, but region {prompt.region} ends at frame {frames - 1}.")
    height, width = shape
    # A box may reach the far edge, as one drawn in whole pixels does.
    limits = [(point, 0) for point in prompt.points] + [(corner, 1) for corner in _corners(prompt)]
    for (x, y), reach in limits:
        if not (-0.5 <= x < width + reach and -0.5 <= y < height + reach):
            raise InputError(
                f"The prompt at ({x:g}, {y:g}) on frame {prompt.frame} of region {prompt.region} is outside the frame, "
                f"which is {width}×{height}. Prompts are [x, y] in the store's pixels, not the camera's."
            )


def _corners(prompt: Prompt) -> list[tuple[float, float]]:
    return [prompt.box[:2], prompt.box[2:]] if prompt.box else []


def gather(prompts: Sequence[Prompt], read_mask: Callable[[Path], np.ndarray]) -> Cues:
    """Merge one region's prompts. `read_mask` turns a file into a mask on the grid. Raises InputError."""
    grouped: dict[tuple[int, int], list[Prompt]] = defaultdict(list)
    for prompt in prompts:
        grouped[prompt.frame, prompt.object].append(prompt)
    cues: Cues = defaultdict(dict)
    started: set[int] = set()
    for (frame, number), group in sorted(grouped.items()):
        place = f"Object {number} on frame {frame} of region {group[0].region}"
        corners = [corner for prompt in group for corner in _corners(prompt)]
        if len(corners) > 2 or (len(group) > 1 and any(prompt.mask for prompt in group)):
            raise InputError(f"{place} has two boxes, or a mask and another prompt. Give each fire its own `object`.")
        if group[0].mask:
            cue = Cue(mask=read_mask(group[0].mask))
        else:
            labels = [label for prompt in group for label in prompt.labels or [1] * len(prompt.points)]
            points = [point for prompt in group for point in prompt.points]
            cue = Cue(corners + points, [*_BOX_CORNERS[: len(corners)], *labels])
        if cue.only_excludes and number not in started:
            raise InputError(f"{place} starts with negative points alone. Add a point on the fire, with label 1.")
        started.add(number)
        cues[frame][number] = cue
    return dict(cues)


def first_cues(cues: Cues) -> Cues:
    """Each object's earliest cue."""
    firsts = {number: frame for frame in sorted(cues, reverse=True) for number in cues[frame]}
    return {at: {n: cue for n, cue in cues[at].items() if firsts[n] == at} for at in set(firsts.values())}
