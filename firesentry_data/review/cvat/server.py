"""Tasks on a CVAT server. A `channel.Channel`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from firesentry_data.review.channel import Parcel, Remark, Work
from firesentry_data.review.cvat import sending
from firesentry_data.review.cvat.annotations import annotations_of
from firesentry_data.review.cvat.session import Session
from firesentry_data.review.cvat.transport import ATTEMPTS, ConnectionLostError, ServerError
from firesentry_data.review.events import Planned
from firesentry_data.review.shapes import Drawing
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.review_options import FIRE_LABEL

_OUT_OF_REACH = (403, 404)


def _task_id(address: str) -> int:
    return int(address.rpartition("/")[2])


def _username(user: Any) -> str | None:
    return user.username if user else None


@dataclass(frozen=True)
class Server:
    session: Session

    def reaches(self, person: str) -> bool:
        with suppress(InputError):
            self.session.user_id(person)
            return True
        return False

    def send(self, parcel: Parcel, reasons: list[Remark]) -> str:
        def attempt() -> str:
            with self.session.doing(f"making the task {parcel.plan.task}"):
                return f"{self.session.url}/tasks/{sending.send(self.session, parcel, reasons)}"

        for _ in range(ATTEMPTS - 1):
            with suppress(ConnectionLostError):
                return attempt()
        return attempt()

    def tell(self, plan: Planned, address: str, reasons: list[Remark]) -> None:
        try:
            with self.session.doing(f"adding reasons to the task {plan.task}"):
                sending.raise_issues(self.session, _task_id(address), reasons)
        except ServerError as error:
            # `collect` deals with a task that is deleted or closed to us. Here it must not hold up the others.
            if error.status not in _OUT_OF_REACH:
                raise

    def collect(self, plan: Planned, address: str) -> list[Work] | None:
        session, task = self.session, _task_id(address)
        try:
            with session.doing(f"reading the task {plan.task}"):
                return self._jobs(plan, task)
        except ServerError as error:
            if error.status not in _OUT_OF_REACH:
                raise
            # A proxy can answer 404 too, and a second task would strand the work in the first.
            with session.doing(f"looking for the task {plan.task}"):
                listed = session.listed(session.api.tasks_api, name=plan.task)
            if error.status == 404 and all(each.id != task for each in listed):
                return None
            raise InputError(str(error)) from None

    def _jobs(self, plan: Planned, task: int) -> list[Work]:
        names, deleted = sending.frame_names(self.session, task)
        labels = {label.id: label.name for label in self.session.listed(self.session.api.labels_api, task_id=task)}
        jobs = sending.jobs_of(self.session, task)
        fit = all(0 <= job.start_frame <= job.stop_frame < len(names) for job in jobs)
        if not jobs or not fit or sorted(names) != sorted(item.name for item in plan.items):
            raise InputError(f"Task {task} does not show the jobs and pictures of {plan.task}. Was it moved?")
        if FIRE_LABEL not in map(str.casefold, labels.values()):  # every frame would read as "no fire"
            raise InputError(f"Task {task} no longer has the label {FIRE_LABEL!r}. Give it that name again.")
        return [self._work(plan, job, names, deleted, labels) for job in jobs]

    def _work(self, plan: Planned, job: Any, names: list[str], deleted: set[int], labels: dict[int, str]) -> Work:
        """The job's state and the remarks are read before its shapes, so they are never about a later mask."""
        frames, assignee = range(job.start_frame, job.stop_frame + 1), _username(job.get("assignee"))
        own = [names[frame] for frame in frames]
        if plan.kind == "review" and assignee != plan.person:
            # An assignee can rewrite other people's comments.
            return Work([], False, notes=[f"Job {job.id} counts only while it is assigned to {plan.person}."])
        remarks, notes = self._remarks(plan.person, job, names) if plan.kind == "review" else ([], [])
        drawings = {frame: Drawing(names[frame], None) for frame in frames if frame not in deleted}
        for frame, shape in annotations_of(self.session.api.jobs_api, job.id).on_frames(frames, labels):
            if frame in drawings:
                drawings[frame].shapes.append(shape)
        by_name = {drawing.name: drawing for drawing in drawings.values()}
        return Work(own, str(job.state) == "completed", assignee, by_name, remarks, notes)

    def _remarks(self, person: str, job: Any, names: list[str]) -> tuple[list[Remark], list[str]]:
        """The words with which the person opened each issue. Replies are talk, not verdicts."""
        api, remarks, strangers = self.session.api, [], set()
        issues = self.session.listed(api.issues_api, job_id=job.id)
        openings = {each.issue: each for each in reversed(self.session.listed(api.comments_api, job_id=job.id))}
        for issue in issues:
            owner, opening = _username(issue.get("owner")), openings.get(issue.id)
            if owner != person:
                strangers.add(owner or "a deleted user")
            elif not job.start_frame <= issue.frame <= job.stop_frame:
                raise InputError(f"Issue {issue.id} is on a frame outside its job {job.id}. Delete it.")
            elif opening and _username(opening.get("owner")) == person:
                remarks.append(Remark(names[issue.frame], opening.message, issue.position))
        return remarks, [f"Issues by {each} in job {job.id} are not verdicts: it is {person}'s." for each in strangers]
