"""From a job as it stands to the events that the ledger does not have yet."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from firesentry_data.review import events, verdicts
from firesentry_data.review.channel import Work
from firesentry_data.review.events import Event, Item
from firesentry_data.review.ledger import Ledger, Task
from firesentry_data.review.shapes import MAX_COORDINATE, Drawing, Shape, paint
from firesentry_data.review.verdicts import Opinion
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.prompts import MAX_POINTS
from firesentry_data.spec.review_options import FIRE_LABEL
from firesentry_data.store.ledger import mask_hash


def _clicks(drawing: Drawing) -> list[Shape]:
    return [shape for shape in drawing.shapes if shape.type == "points"]


@dataclass
class Intake:
    ledger: Ledger
    task: Task
    work: Work
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a frame was refused. It stays in its task, and the others go on."""

    def news(self) -> list[Event]:
        items, drawings = self.ledger.current_items(self.task, self.work.names), self.work.drawings or {}
        self.notes += self.work.notes
        shapes = [shape for drawing in drawings.values() for shape in drawing.shapes]
        # Someone who only places prompts has not said that the other frames are free of fire.
        only_prompts = bool(shapes) and all(shape.type == "points" for shape in shapes)
        opinions, rest = verdicts.opinions(self.work.remarks)
        found: list[Event] = []
        for item in items:
            drawing = drawings.get(item.name)
            try:
                found += self._points(item, drawing) if drawing else ()
                if self.task.plan.kind == "review":
                    found += self._verdict(item, drawing, opinions.get(item.name), rest)
                elif not only_prompts:
                    found += self._mask(item, drawing)
            except InputError as error:
                self.problems.append(str(error))
        if only_prompts and self.task.plan.kind != "review":
            self.notes.append("It holds points and no masks, so nothing is frozen. See --prompts.")
        return found

    def _paint(self, item: Item, drawing: Drawing) -> np.ndarray:
        size = self.ledger.frames[item.frame].picked.size
        if drawing.size not in (None, size):
            raise InputError(f"{item.name} is not {size[1]}×{size[0]} as it was sent. Is this another task's export?")
        return paint([shape for shape in drawing.shapes if shape.type != "points"], size, FIRE_LABEL, item.name)

    def _points(self, item: Item, drawing: Drawing) -> Iterator[Event]:
        person, clicks = self.task.plan.person, _clicks(drawing)
        numbers = [number for shape in clicks for number in shape.points]
        if any(len(shape.points) % 2 for shape in clicks) or not (np.abs(numbers) <= MAX_COORDINATE).all():
            raise InputError(f"{item.name}: its points are not pairs of numbers, or lie far outside the picture.")
        if any(shape.group < 0 for shape in clicks):
            raise InputError(f"{item.name}: its points are in a group with a negative number.")
        if len(numbers) > 2 * MAX_POINTS:
            raise InputError(f"{item.name} has more than {MAX_POINTS} points.")
        points = [
            (x - 0.5, y - 0.5, shape.is_labelled(FIRE_LABEL), shape.group + 1)
            for shape in clicks
            for x, y in zip(shape.points[::2], shape.points[1::2], strict=True)
        ]
        before, task = self.ledger.frames[item.frame].points.get(person), self.task.plan.task
        # A later task starts without the points of an earlier one, which is not taking them back.
        if points != (before.points if before else []) and (points or (before and before.task == task)):
            yield events.Pointed(frame=item.frame, person=person, points=points, task=task)

    def _mask(self, item: Item, drawing: Drawing | None) -> Iterator[Event]:
        standing, plan, journal = self.ledger.frames[item.frame], self.task.plan, self.ledger.journal
        heard = self.task.heard.get(item.frame)
        if drawing is None:
            if self.work.completed and not heard and not standing.dropped:
                self.notes.append(f"{item.name} was deleted, so it stays unlabelled.")
                yield events.Dropped(frame=item.frame)
            return
        if not self.work.completed:
            try:
                mask = self._paint(item, drawing)
            except InputError:  # work in progress is not yet at fault
                return
            known = standing.draft or item.mask
            if not heard and (mask_hash(mask) != known if known else mask.any()):
                yield events.Drafted(frame=item.frame, mask=journal.freeze(mask))
            return
        mask = self._paint(item, drawing)
        if not mask.any() and any(shape.is_labelled(FIRE_LABEL) for shape in _clicks(drawing)):
            raise InputError(f"{item.name} has points on a fire and no mask. Draw the mask, or remove the points.")
        if not isinstance(heard, events.Finished) or heard.mask != mask_hash(mask):
            # Nothing says who drew a shape, so both count as annotators when the job has changed hands.
            annotators = list(dict.fromkeys([plan.person, self.work.assignee or plan.person]))
            yield events.Finished(frame=item.frame, mask=journal.freeze(mask), annotators=annotators, task=plan.task)

    def _verdict(
        self, item: Item, drawing: Drawing | None, opinion: Opinion | None, rest: Opinion | None
    ) -> Iterator[Event]:
        if not (opinion or self.work.completed):
            return
        assert item.mask
        opinion, edited = opinion or rest, None
        said = [opinion.reason] if opinion and not opinion.approved else []
        if drawing is None and self.work.drawings is not None:
            opinion = Opinion(False, "; ".join([*said, "deleted this frame"]))
        elif drawing and mask_hash(mask := self._paint(item, drawing)) != item.mask:
            # Whatever they said, it was not about the frozen mask.
            opinion = Opinion(False, "; ".join([*said, "changed the mask"]), opinion.where if opinion else ())
            edited = self.ledger.journal.freeze(mask)
        if opinion:
            verdict = events.Verdict(
                frame=item.frame,
                mask=item.mask,
                reviewer=self.task.plan.person,
                approved=opinion.approved,
                reason=opinion.reason,
                where=list(opinion.where),
                edited_mask=edited,
                task=self.task.plan.task,
            )
            if verdict != self.task.heard.get(item.frame):
                yield verdict
