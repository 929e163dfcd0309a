"""An evaluation's document, and the folder that `--out` names."""

import json
import logging
from pathlib import Path

from firesentry_data.spec.documents import read_document
from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.evaluation import Evaluation, Scoreboard
from firesentry_data.spec.model import Task
from firesentry_data.steps.evaluating.notes import notes
from firesentry_data.steps.evaluating.plan import Plan
from firesentry_data.store import outputs, provenance

log = logging.getLogger(__name__)

JSON_FILE, PAGE_FILE = "evaluation.json", "evaluation.html"


def evaluation(plan: Plan, task: Task | None, board: Scoreboard, job: provenance.Record) -> Evaluation:
    return Evaluation(
        **dict(board),
        part=plan.part,
        held_out=[name for name in board.at if plan.splits[name].test[0] == 0] if task else [],
        layer=plan.layers.truth,
        input_layer=plan.layers.given,
        meaning=plan.meaning,
        notes=notes(plan, task, board),
        provenance=job,
    )


def finished(out: Path, job: provenance.Record) -> Evaluation | None:
    """The evaluation in `out` if this job made it. Raises OutputExistsError if other work is there."""
    if not (existing := [path for path in (out / JSON_FILE, out / PAGE_FILE) if path.exists()]):
        return None
    try:
        found = read_document(out / JSON_FILE, Evaluation, "an evaluation", json.loads)
    except InputError:
        found = None
    if found is None or found.provenance.get("job") != job["job"]:
        raise OutputExistsError(existing[0])
    log.info("%s is already evaluated", out)
    if out / PAGE_FILE not in existing:
        write(out, found)
    return found


def write(out: Path, document: Evaluation) -> None:
    from firesentry_data.reports.evaluation_page import evaluation_page

    with outputs.new_files(out / JSON_FILE) as staged:
        (staged / JSON_FILE).write_text(document.model_dump_json(indent=2), encoding="utf-8")
        (staged / PAGE_FILE).write_text(evaluation_page(document), encoding="utf-8")
