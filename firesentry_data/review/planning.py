"""Deciding which frames to review, and which tasks are due."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from uuid import uuid4

import numpy as np

from firesentry_data.review.events import FrameId, Item, Planned
from firesentry_data.review.ledger import Ledger
from firesentry_data.spec.review import Picking, TaskKind


@dataclass(frozen=True)
class Pick:
    """Every `number`th frame, or `number` frames. The same request always gives the same frames."""

    how: Picking
    number: int
    seed: int = 0

    def among(self, frames: np.ndarray, usable: np.ndarray, confidence: np.ndarray | None) -> list[int]:
        """`usable` and `confidence` cover the whole region. A frame whose confidence is unknown is never the lowest."""
        if self.how == "every":
            return [frame for frame in frames[:: self.number].tolist() if usable[frame]]
        frames = frames[usable[frames]]
        if confidence is None:
            order = np.random.default_rng(self.seed).permutation(frames)
        else:
            frames = frames[np.isfinite(confidence[frames])]
            order = frames[np.argsort(confidence[frames], kind="stable")]
        return sorted(order[: self.number].tolist())


def picture_name(number: int) -> str:
    return f"ir_{number:06}.png"


def _wanted(ledger: Ledger, frame: FrameId) -> Iterator[tuple[TaskKind, str, str | None]]:
    """The kind, person and mask of each task that the frame waits for and is not in."""
    standing, state = ledger.frames[frame], ledger.state(frame)
    if state == "review":
        due = standing.reviewers_due(ledger.settings)
        yield from (("review", person, standing.mask) for person in due if person not in standing.review_tasks)
    elif (state == "annotation" or state == "rework") and (standing.drawing_task is None or standing.returned):
        yield state, standing.annotator, standing.to_draw_on


def tasks_due(ledger: Ledger, numbers: Mapping[FrameId, int]) -> list[Planned]:
    """One task for each region, kind of work and person. `numbers` holds the frames that are in the store."""
    items: dict[tuple[str, TaskKind, str], list[Item]] = defaultdict(list)
    for frame in sorted(numbers.keys() & ledger.frames.keys(), key=lambda each: (each.region, numbers[each])):
        for kind, person, mask in _wanted(ledger, frame):
            items[frame.region, kind, person].append(Item(frame=frame, name=picture_name(numbers[frame]), mask=mask))

    return [planned(ledger, kind, person, listed) for (_, kind, person), listed in items.items()]


def planned(ledger: Ledger, kind: TaskKind, person: str, items: list[Item]) -> Planned:
    """A new task for frames of one region."""
    region = items[0].frame.region
    earlier = [(each.plan.items[0].frame.region, each.plan.kind, each.plan.person) for each in ledger.tasks.values()]
    # The name also serves as a folder's, and its random end is what finds the task again after a lost reply.
    parts = ledger.name[:30], region[:30], f"{kind}-{earlier.count((region, kind, person)) + 1}", person[:40]
    return Planned(task=re.sub(r"\s", "-", "_".join([*parts, uuid4().hex[:8]])), kind=kind, person=person, items=items)
