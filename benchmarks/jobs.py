"""What `commands.py` runs on each of its inputs."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from measure import command


@dataclass(frozen=True)
class Input:
    folder: Path
    """Holds a folder for each job, named after it."""
    source: Path
    options: dict[str, Any]
    """Keyword arguments of `ingest`."""

    @property
    def store(self) -> Path:
        return self.folder / "ingest" / "store.zarr"

    @property
    def ingest_words(self) -> list[object]:
        words = [self.source, self.store]
        for name, value in self.options.items():
            for each in value if isinstance(value, list) else [value]:
                words.append(f"--no-{name}" if each is False else f"--{name}={each}")
        return words

    @property
    def review(self) -> str:
        """The latest. Each timing of `review push` starts its own, since a ledger cannot be emptied."""
        return f"review-{self._reviews}"

    @property
    def next_review(self) -> str:
        return f"review-{self._reviews + 1}"

    @property
    def _reviews(self) -> int:
        return sum(path.is_dir() for path in self.store.glob(".review/review-*"))

    @property
    def video(self) -> Path:
        """The first infrared one."""
        return min([*self.source.rglob("*_T.MP4"), *self.source.rglob("Infrared Videos/*.mp4")])


@dataclass(frozen=True)
class Job:
    name: str
    function: str
    words: str
    """`{out}` is the job's empty folder, `{all}` the one above it, and `{ingest}` the input's source and options."""
    on: str = "All"
    after: str | None = "ingest"
    prepare: Callable[[Input], object] | None = None
    """Not timed."""
    amount: tuple[int, str] | None = None
    """Of work, for a job that has a rate."""
    repeatable: bool = True
    """Or else the job before it must be repeated too."""

    @property
    def command(self) -> tuple[str, ...]:
        return tuple(takewhile(lambda word: "{" not in word, self.words.split()))

    def words_for(self, given: Input) -> list[object]:
        places = {"given": given, "store": given.store, "all": given.folder, "out": given.folder / self.name}
        parts = (given.ingest_words if word == "{ingest}" else [word.format(**places)] for word in self.words.split())
        return [word for part in parts for word in part]


def forget_tracks(given: Input) -> None:
    shutil.rmtree(given.store.with_name(f".{given.store.name}.work"), ignore_errors=True)


def approve(given: Input) -> None:
    for path in (given.folder / "review-push").glob("*/verdicts.txt"):
        path.write_text("rest: approve\n")


def run_once(given: Input) -> None:
    """A recipe of the steps that earlier jobs have done."""
    steps = [
        {"ingest": {"source": given.source, **given.options}},
        {"annotate": {"method": "threshold", "layer": "threshold"}},
    ]
    recipe = given.folder / "run" / "recipe.yaml"
    recipe.write_text(json.dumps({"out": recipe.with_name("out"), "store": given.store, "steps": steps}, default=str))
    command("run", recipe)


SAM2_FRAMES, REVIEWED, STEPS, WINDOWS = 200, 20, 40, 8
PEOPLE = "--annotator annotator --reviewer reviewer-a --reviewer reviewer-b"

JOBS = [
    Job("demo", "demo", "demo {out}", after=None),
    Job("inspect", "inspect_file", "inspect {given.video}", "One video", after=None),
    Job("ingest", "ingest", "ingest {ingest}", after=None),
    Job("ingest-again", "ingest", "ingest {ingest}"),
    Job("info", "info", "info {store}"),
    Job("verify", "verify", "verify {store}"),
    Job("annotate-threshold", "annotate", "annotate {store} --method threshold --layer threshold --overwrite"),
    Job(
        "annotate-sam2",
        "annotate",
        f"annotate {{store}} --region A --frames=-{SAM2_FRAMES}: --overwrite",
        f"The last {SAM2_FRAMES} frames of A",
        prepare=forget_tracks,
        amount=(SAM2_FRAMES, "frames"),
    ),
    Job("masks-export", "export_masks", "masks export {store} {out}/png --layer threshold", after="annotate-threshold"),
    Job(
        "masks-import",
        "import_masks",
        "masks import {store} {all}/masks-export/png --region A --layer imported --overwrite",
        "Region A",
        "masks-export",
    ),
    Job(
        "qa-report",
        "qa_report",
        "qa-report {store} --pred threshold --ref imported --region A --out {out}",
        "Region A",
        "masks-import",
    ),
    Job(
        "review-push",
        "review_push",
        f"review push {{store}} --layer threshold --as-is --random {REVIEWED} {PEOPLE} --files {{out}} "
        "--into {given.next_review}",
        f"{REVIEWED} frames of each region",
        "annotate-threshold",
    ),
    Job("review-status", "review_status", "review status {store} --into {given.review}", "Those", "review-push"),
    Job(
        "review-pull",
        "review_pull",
        "review pull {store} --files {all}/review-push --into {given.review}",
        "Those",
        "review-push",
        approve,
        repeatable=False,
    ),
    Job(
        "export", "export", "export {store} --region A --layer threshold --out {out}", "Region A", "annotate-threshold"
    ),
    Job("view", "view", "view {store} --no-browser", "Until the first frame"),
    Job(
        "firediff-train",
        "train_firediff",
        f"firediff train {{store}} --region A --layer imported --steps {STEPS} --out {{out}}/model",
        f"{STEPS} steps on A",
        "masks-import",
        amount=(STEPS, "steps"),
    ),
    Job(
        "firediff-predict",
        "predict_firediff",
        "firediff predict {store} --model {all}/firediff-train/model --region A --out {out}/forecast.zarr",
        "One forecast",
        "firediff-train",
    ),
    Job(
        "firediff-evaluate",
        "evaluate_firediff",
        f"firediff evaluate {{store}} --model {{all}}/firediff-train/model --region A --part all "
        f"--max-windows {WINDOWS} --lpips-windows 0",
        f"{WINDOWS} windows of A",
        "firediff-train",
        amount=(WINDOWS, "windows"),
    ),
    Job(
        "benchmark",
        "benchmark",
        "benchmark {store} --region A --layer imported --model earthformer --steps 10 --max-windows 2 "
        "--lpips-windows 0 --out {out}",
        "One baseline, 10 steps on A",
        "masks-import",
    ),
    Job("publish", "publish", "publish {store} --out {out}/card", after="annotate-threshold"),
    Job("run", "run_recipe", "run {out}/recipe.yaml", "Nothing to do", "annotate-threshold", run_once),
]
