"""The rules of approval: one frame's standing, as the ledger's events leave it."""

from dataclasses import dataclass, field

from firesentry_data.review.events import Finished, Picked, Pointed, Settings, Verdict
from firesentry_data.spec.review import FrameState


@dataclass(slots=True)
class Standing:
    picked: Picked
    annotator: str
    """Who does its rework."""
    mask: str | None = None
    """The newest finished mask."""
    draft: str | None = None
    dropped: bool = False
    annotators: set[str] = field(default_factory=set)
    """Everyone who has finished a mask for it."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """Each reviewer's last word on `mask`."""
    history: list[Verdict] = field(default_factory=list)
    points: dict[str, Pointed] = field(default_factory=dict)
    drawing_task: str | None = None
    """The newest task in which it can be drawn."""
    returned: bool = False
    """Whether that task has given a mask."""
    review_tasks: dict[str, str] = field(default_factory=dict)
    """By reviewer, the task that shows them `mask`."""

    @property
    def rejections(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts.values() if not verdict.approved]

    @property
    def to_draw_on(self) -> str | None:
        """What a task for the annotator starts from. A reviewer's own correction is offered to them."""
        edits = [verdict.edited_mask for verdict in self.rejections if verdict.edited_mask]
        return self.draft or next(reversed(edits), None) or self.mask or self.picked.start_mask

    def state(self, settings: Settings) -> FrameState:
        if self.dropped:
            return "dropped"
        if self.mask is None:
            return "annotation"
        if self.rejections:
            return "rework"
        return "accepted" if self.approvals(settings) >= settings.approvals else "review"

    def approvals(self, settings: Settings) -> int:
        """The second look of someone who worked alone can be the only approval, but never one of several."""
        approvers = {person for person, verdict in self.verdicts.items() if verdict.approved}
        return len(approvers - self.annotators if settings.approvals > 1 else approvers)

    def may_approve(self, person: str, settings: Settings) -> bool:
        return person not in self.annotators or settings.alone

    def reviewers_due(self, settings: Settings) -> list[str]:
        return [each for each in settings.reviewers if each not in self.verdicts and self.may_approve(each, settings)]

    def finish(self, event: Finished, settings: Settings) -> None:
        """A changed mask needs every approval again. One that comes back unchanged keeps those that it had."""
        self.annotators.update(event.annotators)
        self.annotator = event.annotators[-1] if event.annotators else self.annotator
        if event.mask != self.mask:
            self.verdicts, self.review_tasks = {}, {}
        for person, verdict in list(self.verdicts.items()):
            if not verdict.approved or not self.may_approve(person, settings):
                del self.verdicts[person]
                self.review_tasks.pop(person, None)
        self.mask, self.draft, self.dropped = event.mask, None, False
        self.returned = True

    def judge(self, verdict: Verdict, settings: Settings) -> None:
        """A verdict counts only for the very mask that it was given on, and an annotator cannot approve."""
        if verdict.approved and not self.may_approve(verdict.reviewer, settings):
            return
        self.history.append(verdict)
        if verdict.mask == self.mask:
            self.verdicts[verdict.reviewer] = verdict
