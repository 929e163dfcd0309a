"""One job in one pass through a recipe: why it is to run, and what is said of it afterwards."""

from dataclasses import dataclass

from firesentry_data.recipes.items import Item, Marks
from firesentry_data.recipes.jobs import Job
from firesentry_data.recipes.journal import Entry
from firesentry_data.spec.runs import JobReport, Status
from firesentry_data.steps.workers.jobs import Outcome


@dataclass
class Turn:
    job: Job
    key: str
    entry: Entry
    """As things stand."""
    last: Entry | None
    products: list[Item]
    own: set[Item]
    """Those of the products that were the recipe's own before the job ran."""
    report: JobReport | None = None

    @property
    def name(self) -> str:
        return self.job.step.kind.name

    @property
    def edited(self) -> bool:
        return len(self.own) < len(self.products)

    @property
    def changes(self) -> list[str]:
        return self.entry.changes_since(self.last) if self.last else []

    def reason(self, awaited: Marks, overwrite: bool) -> str | None:
        """Why the job may have something to do."""
        if not self.last or not self.products:
            return "new"
        if not all(self.entry.products.values()):
            return "its result is gone"
        if changes := self.changes:
            return f"changed: {', '.join(changes[:3])}{f' and {len(changes) - 3} more' * (len(changes) > 3)}"
        differs = self.entry.products != self.last.products or (self.edited and overwrite)
        if differs and all(path.exists() for _, path in self.job.step.files(self.job.subject)):
            return "its result was changed" if self.last.products else "it did not finish"
        maker = awaited.on(self.job.inputs)
        return maker and f"if {maker} changes its input"

    def end(self, status: Status, note: str = "", outcome: Outcome | None = None) -> None:
        job, ran = self.job, {"seconds": outcome.seconds, "result": outcome.value} if outcome else {}
        if status == "kept":
            note = "changed outside the recipe"
        elif job.left_out and status not in ("failed", "skipped"):
            note = f"without {', '.join(job.left_out)}"
        self.report = JobReport(
            step=job.step.number, name=self.name, subject=job.subject, status=status, note=note, **ran
        )
