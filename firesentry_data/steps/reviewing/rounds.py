"""Advancing a review: hear what came back, then send what is due. The ledger is written after every task."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from firesentry_data.review import events
from firesentry_data.review.channel import Channel, Parcel, Picture, Remark
from firesentry_data.review.intake import Intake
from firesentry_data.review.ledger import Task
from firesentry_data.review.planning import planned, tasks_due
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Progress
from firesentry_data.steps.reviewing.frames import Located
from firesentry_data.steps.reviewing.pictures import Camera


@dataclass
class Round:
    located: Located
    channel: Channel
    footage: list[Path]
    progress: Progress
    sent: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def collect(self) -> None:
        """Read every task that can still change a frame. CVAT locks nothing, so that includes completed ones."""
        ledger = self.located.ledger
        tasks = [task for task in ledger.tasks.values() if task.address and ledger.current_items(task)]
        # Verdicts first, so that those on a mask that has changed since are still on record.
        for done, task in enumerate(sorted(tasks, key=lambda each: each.plan.kind != "review"), 1):
            try:
                self._hear(task)
            except InputError as error:
                self.problems.append(str(error))
            self.progress("Reading tasks", done, len(tasks))

    def _hear(self, task: Task) -> None:
        ledger, plan = self.located.ledger, task.plan
        assert task.address
        jobs, notes = self.channel.collect(plan, task.address), []
        if jobs is None:
            if ledger.awaited_items(task):
                self.notes.append(f"{plan.task} was deleted. What had been pulled is kept, and the rest is sent again.")
            ledger.record([events.Withdrawn(task=plan.task)])
            return
        for work in jobs:
            intake = Intake(ledger, task, work)
            news = intake.news()
            ledger.record(news)
            self.problems += [f"{task.address}: {problem}" for problem in intake.problems]
            awaited = ledger.awaited_items(task, work.names or None)
            notes += intake.notes if news or awaited else []
            if work.completed and awaited and plan.kind == "review" and not intake.problems:
                notes.append(f'It has no verdict on {len(awaited)} frames, such as {awaited[0].name}. "approve rest"?')
        self.notes += [f"{task.address}: {note}" for note in notes]
        # A removed account leaves its jobs with no assignee. One that was given to someone else is in good hands.
        abandoned = plan.kind != "review" and not any(work.assignee for work in jobs) and ledger.awaited_items(task)
        if abandoned and not self.channel.reaches(plan.person):
            ledger.record([events.Withdrawn(task=plan.task)])

    def dispatch(self) -> None:
        ledger, numbers = self.located.ledger, self.located.numbers
        ledger.record([events.Withdrawn(task=task.plan.task) for task in self._unsent() if self._is_stale(task.plan)])
        ledger.record(tasks_due(ledger, numbers))
        for task in self._unsent():
            if task.plan.kind != "review" and not self.channel.reaches(task.plan.person):
                self._hand_over(task.plan)
        for task in ledger.tasks.values():
            if task.address and (reasons := self._reasons(task)):
                self.channel.tell(task.plan, task.address, reasons)
        for task in self._unsent():
            try:
                self.sent.append(self.channel.send(self._parcel(task.plan), self._reasons(task)))
            except InputError as error:  # such as one person's account being gone, which need not stop the others
                role = "reviewer" if task.plan.kind == "review" else "annotator"
                fix = "" if self.channel.reaches(task.plan.person) else f" Name another with `review push --{role}`."
                self.problems.append(f"{task.plan.task} cannot be sent: {error}{fix}")
            else:
                ledger.record([events.Sent(task=task.plan.task, address=self.sent[-1])])

    def _unsent(self) -> list[Task]:
        return [task for task in self.located.ledger.tasks.values() if not task.address and not task.withdrawn]

    def _is_stale(self, plan: events.Planned) -> bool:
        replaced = plan.kind == "review" and plan.person not in self.located.ledger.settings.reviewers
        return replaced or any(item.frame not in self.located.numbers for item in plan.items)

    def _hand_over(self, plan: events.Planned) -> None:
        """Give the drawing of someone whose account is gone to the first of the annotators who still has one."""
        ledger = self.located.ledger
        if heir := next(filter(self.channel.reaches, ledger.settings.annotators), None):
            items = ledger.current_items(ledger.tasks[plan.task])
            ledger.record(
                [events.Withdrawn(task=plan.task), *([planned(ledger, plan.kind, heir, items)] if items else [])]
            )
            self.notes.append(f"{plan.person} no longer has an account, so their {plan.kind} goes to {heir}.")

    def _reasons(self, task: Task) -> list[Remark]:
        ledger = self.located.ledger
        return [
            Remark(item.name, f"{verdict.reviewer}: {verdict.reason}", verdict.where)
            for item in (ledger.awaited_items(task) if task.plan.kind == "rework" else ())
            for verdict in ledger.frames[item.frame].rejections
        ]

    def _parcel(self, plan: events.Planned) -> Parcel:
        def pictures() -> Iterator[Picture]:
            views = [self.located.view(item.frame) for item in plan.items]
            camera = Camera(views[0].region, self.footage)
            for done, (item, view, rgb) in enumerate(zip(plan.items, views, camera.infrared(views), strict=True), 1):
                yield Picture(item.name, rgb, camera.visible(view))
                self.progress(f"Pictures for {plan.person}", done, len(views))

        def masks() -> Iterator[tuple[str, np.ndarray]]:
            return ((item.name, self.located.ledger.journal.mask(item.mask)) for item in plan.items if item.mask)

        return Parcel(plan, pictures, masks)
