"""A review as its ledger tells it. Whatever collects masks and verdicts, from CVAT or elsewhere, records them here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from firesentry_data.review import events
from firesentry_data.review.events import Event, FrameId
from firesentry_data.review.rules import Standing
from firesentry_data.spec.documents import first_problem
from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.review import FrameState, ReviewSummary
from firesentry_data.store.ledger import Journal, appending
from firesentry_data.store.locations import Location


@dataclass
class Task:
    plan: events.Planned
    address: str | None = None
    """Where it is, once it has been sent."""
    withdrawn: bool = False
    heard: dict[FrameId, Event] = field(default_factory=dict)
    """The last mask or verdict that it gave for each frame."""

    @cached_property
    def items(self) -> dict[str, events.Item]:
        """By their pictures' names."""
        return {item.name: item for item in self.plan.items}


class Ledger:
    """The review whose accepted masks are the layer `name`."""

    settings: events.Settings

    def __init__(self, name: str, journal: Journal) -> None:
        self.name, self.journal = name, journal
        self.frames: dict[FrameId, Standing] = {}
        self.tasks: dict[str, Task] = {}
        try:
            for record in journal.records:
                self._apply(events.EVENT.validate_python(record))
        except ValidationError as error:
            raise StoreError(f"{journal.folder} is not a ledger of this version: {first_problem(error)}") from None

    @classmethod
    def read(cls, root: Location, name: str) -> "Ledger":
        return cls(name, Journal(root, name))

    @classmethod
    @contextmanager
    def writing(cls, root: Path, name: str) -> Iterator["Ledger"]:
        """With the sole right to `record`."""
        with appending(root, name) as journal:
            yield cls(name, journal)

    @property
    def is_new(self) -> bool:
        return not self.journal.records

    def record(self, new: Sequence[Event]) -> None:
        """Append all the events or none. The masks that they name must have gone through `journal.freeze`."""
        if new:
            self.journal.append([event.model_dump(mode="json") for event in new])
        for event in new:
            self._apply(event)

    def _apply(self, event: Event) -> None:
        match event:
            case events.Settings():
                self.settings = event
            case events.Picked():
                self.frames[event.frame] = Standing(event, event.annotator)
            case events.Planned():
                self._plan(event)
            case events.Sent():
                self.tasks[event.task].address = event.address
            case events.Withdrawn():
                self._withdraw(self.tasks[event.task])
            case events.Drafted():
                self.frames[event.frame].draft = event.mask
            case events.Dropped():
                self.frames[event.frame].dropped = True
            case events.Pointed():
                self.frames[event.frame].points[event.person] = event
            case events.Finished():
                self.frames[event.frame].finish(event, self.settings)
            case events.Verdict():
                self.frames[event.frame].judge(event, self.settings)
        if isinstance(event, events.Finished | events.Verdict) and event.task:
            self.tasks[event.task].heard[event.frame] = event

    def _plan(self, plan: events.Planned) -> None:
        self.tasks[plan.task] = Task(plan)
        for standing in (self.frames[item.frame] for item in plan.items):
            if plan.kind == "review":
                standing.review_tasks[plan.person] = plan.task
            else:
                standing.annotator, standing.drawing_task, standing.returned = plan.person, plan.task, False

    def _withdraw(self, task: Task) -> None:
        for standing in (self.frames[item.frame] for item in self.current_items(task)):
            if task.plan.kind == "review":
                del standing.review_tasks[task.plan.person]
            else:
                standing.drawing_task = None
        task.withdrawn = True

    def state(self, frame: FrameId) -> FrameState:
        return self.frames[frame].state(self.settings)

    def current_items(self, task: Task, names: Sequence[str] | None = None) -> list[events.Item]:
        """Those of a task's frames, or of the ones named, that no later task or mask has taken from it."""
        plan = task.plan
        items = plan.items if names is None else [task.items[name] for name in names]

        def holder(standing: Standing) -> str | None:
            return standing.review_tasks.get(plan.person) if plan.kind == "review" else standing.drawing_task

        return [item for item in items if holder(self.frames[item.frame]) == plan.task]

    def awaited_items(self, task: Task, names: Sequence[str] | None = None) -> list[events.Item]:
        """Those that the review cannot go on without."""
        items = [item for item in self.current_items(task, names) if self.state(item.frame) == task.plan.kind]
        if task.plan.kind == "review":
            return [item for item in items if task.plan.person not in self.frames[item.frame].verdicts]
        return [item for item in items if not self.frames[item.frame].returned]

    def summary(self, region: str) -> ReviewSummary:
        frames = [standing for frame, standing in self.frames.items() if frame.region == region]
        states = Counter(standing.state(self.settings) for standing in frames)
        accepted = [standing.picked for standing in frames if standing.state(self.settings) == "accepted"]
        judged = [standing.history for standing in frames if standing.history]
        agreed = [agrees for history in judged for agrees in _agreements(history)]
        reworked = [not all(verdict.approved for verdict in history) for history in judged]
        return ReviewSummary(
            frames={state: states[state] for state in get_args(FrameState)},
            approvals_required=self.settings.approvals,
            agreement_rate=sum(agreed) / len(agreed) if agreed else None,
            verdict_pairs=len(agreed),
            rework_rate=sum(reworked) / len(reworked) if reworked else None,
            judged_frames=len(judged),
            picked_by=sorted({each.picked_by for each in accepted}),
            started_from=sorted({each.layer for each in accepted if each.layer}),
        )


def _agreements(history: list[events.Verdict]) -> list[bool]:
    """For each pair of reviewers on one mask, whether their first verdicts, the independent ones, were alike."""
    first = {(verdict.mask, verdict.reviewer): verdict for verdict in reversed(history)}
    return [a.approved == b.approved for a, b in combinations(first.values(), 2) if a.mask == b.mask]
