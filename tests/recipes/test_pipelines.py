"""The recipes in `pipelines/`. All are checked, and some run on small inputs. The demo's runs with the demo."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import jsonschema
import pytest
import yaml

import firesentry_data as fs
from firesentry_data.recipes.reading import read_recipe
from firesentry_data.recipes.schemas import schemas
from firesentry_data.spec.model import LEADS, OBSERVED
from firesentry_data.steps.benchmarking.entries import choose
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera
from firesentry_data.synthetic.card import write_take
from tests.making import write_release
from tests.recipes.writing import jobs

ROOT = Path(__file__).parents[2]
NAMES = sorted(path.stem for path in ROOT.glob("pipelines/*.yaml"))
ONE_WINDOW = {"max_windows": 1, "leads": 1, "lpips_windows": 0, "device": "cpu"}
QUICK = {
    "ingest": {"size": 32},
    "annotate": {"method": "threshold"},
    "train_firediff": {"minutes": None, "steps": 1, "device": "cpu"},
    "evaluate_firediff": ONE_WINDOW,
    "predict_firediff": {"members": 1, "leads": 1, "device": "cpu"},
    "export": {"pictures": False},
    "simulate_campaign": {"burns": 2},
    "benchmark": ONE_WINDOW | {"hold_out": "0", "models": "sfire", "minutes": None, "steps": 12},
}


def made_quick(name, project):
    recipe = yaml.safe_load((ROOT / f"pipelines/{name}.yaml").read_text())
    recipe["steps"] = [{kind: given | QUICK.get(kind, {})} for step in recipe["steps"] for kind, given in step.items()]
    (path := project / f"pipelines/{name}.yaml").parent.mkdir()
    path.write_text(yaml.safe_dump(recipe, sort_keys=False))
    return path


def test_the_schemas_are_up_to_date():
    assert {path.name: path.read_text() for path in (ROOT / "schemas").iterdir()} == schemas(), "run `make schemas`"


@pytest.mark.parametrize("name", NAMES)
def test_each_fits_the_schema_and_has_a_plan(name, tmp_path):
    path, schema = ROOT / f"pipelines/{name}.yaml", json.loads((ROOT / "schemas/recipe.schema.json").read_text())
    written = yaml.safe_load(path.read_text())
    jsonschema.validate(written, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written | {"steps": [{"annotate": {"metod": "sam2"}}]}, schema)

    shutil.copytree(ROOT / "pipelines", tmp_path / "pipelines")
    for region in "ABCDE":
        (tmp_path / f"FireSentry-Benchmark-Dataset/Region {region}/Infrared Videos").mkdir(parents=True)
    plan = fs.run_recipe(tmp_path / "pipelines" / path.name, dry_run=True)
    assert {job.step for job in plan.jobs if job.status == "to do"} == set(range(1, len(written["steps"]) + 1))


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("benchmark")])
def test_the_experiments_name_real_models_and_compare_what_they_write(name):
    written = set()
    for step in read_recipe(ROOT / f"pipelines/{name}.yaml").steps:
        given = step.arguments()
        if step.kind.name == "benchmark":
            choose(given["models"] or [])
            window_s = (OBSERVED + (given["leads"] or LEADS) - 1) * ((step_s := given["test_step"]) or 5)
            assert window_s < 17 * 60, "no region of the release runs so long without a break"
            written.add(f"{given['out']}/test{f'-{step_s:g}s' if step_s else ''}.json")
        elif step.kind.name == "compare_benchmarks":
            assert set(given["reports"].values()) == written
    assert written


def test_the_templates_commented_lines_are_valid(tmp_path):
    body = (ROOT / "pipelines/template.yaml").read_text().partition("\nsteps:")[2].splitlines()
    used = [
        line.replace("# ", "", 1) if line.lstrip().startswith(("# -", "# sens", "# veg", "# gcps", "# hold")) else line
        for line in body
    ]
    (tmp_path / "r.yaml").write_text("\n".join(["steps:", *used]))
    steps = read_recipe(tmp_path / "r.yaml").steps
    assert [step.kind.name for step in steps[3:5]] == ["import_masks", "qa_report"]
    assert (steps[0].written.gcps, steps[6].written.hold_out) == ("north-points.csv", "south")


def test_the_template_runs_from_cards_to_forecasts(tmp_path):
    recipe, start = made_quick("template", tmp_path), datetime.fromisoformat("2025-03-01T14:00:00+00:00")
    for seed, (name, seconds) in enumerate({"north": 210, "south": 30}.items()):
        camera = Camera(simulate(seed=seed, duration_s=seconds), shape=(128, 160))
        write_take(recipe.parent / "cards" / name, 1, camera, (0, seconds), 1, start, None)
    report = fs.run_recipe(recipe, jobs=1)
    assert len(jobs(report, "done")) == len(report.jobs) == 10, report
    assert all((report.out / path).exists() for path in ("spread/south/arrival_time.tif", "forecasts/north.zarr"))
    assert [job.seconds for job in fs.run_recipe(recipe).jobs] == [None] * 10


def test_the_papers_protocol_runs(tmp_path):
    write_release(tmp_path / "FireSentry-Benchmark-Dataset", {"A": 2}, frames=105)
    report = fs.run_recipe(recipe := made_quick("paper", tmp_path), jobs=1)
    assert len(jobs(report, "done")) == len(report.jobs) == 7, report
    assert json.loads((tmp_path / "results/paper/evaluation/evaluation.json").read_text())["layer"] == "release"

    recipe.write_text(recipe.read_text().replace("steps: 1\n", "steps: 2\n"))
    assert jobs(fs.run_recipe(recipe), "done") == [
        "train_firediff model",
        "evaluate_firediff evaluation",
        "predict_firediff A",
    ]


def test_the_modalities_experiment_runs_and_says_that_it_is_simulated(tmp_path, monkeypatch):
    monkeypatch.setattr("firesentry_data.reports.benchmark_page.benchmark_page", lambda *_: "")
    report = fs.run_recipe(made_quick("benchmark-modalities", tmp_path))
    _, full, no_land, no_weather, compared = (job.result for job in report.jobs)
    assert "Weather used: wind. Land used: none." in no_land.notes
    assert "Weather used: none. Land used: fuel." in no_weather.notes
    ours, theirs = (each.forecasters["SFIRE (uncoupled)"].overall.masks.brier for each in (no_weather, full))
    assert compared.models["SFIRE (uncoupled)"]["without EM"].scores.masks.brier == ours != theirs
    markdown, page = ((report.out / f"comparison/comparison.{end}").read_text() for end in ("md", "html"))
    assert f"{ours:.5f} ({ours / theirs - 1:+.1%})" in markdown
    assert all("These burns are simulated" in text for text in (markdown, page))
