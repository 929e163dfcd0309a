from pathlib import Path

import pytest

import firesentry_data as fs
from firesentry_data.recipes.run import read_recipe
from firesentry_data.recipes.schemas import schemas

ROOT = Path(__file__).parents[2]


def recipe(release, tmp_path, last_step):
    ingest = f"- ingest: {{source: '{release}', store: '{tmp_path / 's.zarr'}', size: 16, regions: [B]}}"
    (tmp_path / "r.yaml").write_text(f"steps:\n{ingest}\n{last_step}\n")
    return tmp_path / "r.yaml"


def test_steps_run_in_order(release, tmp_path):
    scoring = f"- qa_report: {{store: '{tmp_path / 's.zarr'}', pred: release, ref: release}}"
    summary, report = fs.run_recipe(recipe(release, tmp_path, scoring))
    assert (summary.regions["B"].width, report.overall.frames) == (16, 10)


@pytest.mark.parametrize(
    ("last_step", "cause"),
    [
        ("- qa_report: {pred: a, reff: b}", r"steps\[1\]\.qa_report\.reff: unknown key"),
        ("- anotate: {}", "anotate: unknown key"),
        ("- annotate:", "one step with its arguments"),
        ("- train_firediff: {store: s, out: m, minutes: -1}", "greater than 0"),
        ("- annotate: {store: s, prompts: p, frames: 10:20}", "frames"),
        ("- [", "line 4"),
    ],
)
def test_a_fault_anywhere_stops_it_before_any_work(release, tmp_path, last_step, cause):
    with pytest.raises(fs.InputError, match=cause):
        fs.run_recipe(recipe(release, tmp_path, last_step))
    assert not (tmp_path / "s.zarr").exists()


def test_the_shipped_recipe_is_valid():
    steps = [name for name, _ in read_recipe(ROOT / "pipelines/release.yaml")]
    assert steps == ["ingest", "annotate", "qa_report", "train_firediff", "predict_firediff"]


def test_the_schemas_are_up_to_date():
    assert {path.name: path.read_text() for path in (ROOT / "schemas").iterdir()} == schemas(), "run `make schemas`"
