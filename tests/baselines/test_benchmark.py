import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import firesentry_data as fs
from firesentry_data.cli import app
from firesentry_data.forecast import training
from firesentry_data.spec.benchmark_options import MODELS
from firesentry_data.steps.benchmarking.entries import BUILT_IN
from firesentry_data.steps.benchmarking.running import enter
from firesentry_data.store.dataset import open_store
from tests.making import snapshot

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "own_model.py"
SMALL = {"hold_out": "0", "steps": 1, "max_windows": 1, "leads": 1, "lpips_windows": 0, "device": "cpu"}
CONTROLS = ["empty mask", "persistence", "smoothed persistence", "grown mask"]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return fs.simulate_campaign(tmp_path_factory.mktemp("campaign") / "s.zarr", burns=2)


@pytest.fixture(scope="module")
def smoke(campaign, network, tmp_path_factory):
    out, models = tmp_path_factory.mktemp("smoke"), ["all", f"{EXAMPLE}:EdgeNet", f"{EXAMPLE}:recent_mean"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("firesentry_data.steps.forecasters.load_sam2", lambda *_: network)
        return out, fs.benchmark(campaign, out, models=models, **SMALL)


@pytest.fixture
def no_page(monkeypatch):
    """Its plots take longer than all the rest of a small run."""
    monkeypatch.setattr("firesentry_data.reports.benchmark_page.benchmark_page", lambda *_: "")


def own(folder, body):
    (folder / "mine.py").write_text(f"import numpy as np\nimport firesentry_data as fs\n{body}\n")
    return f"{folder / 'mine.py'}:mine"


def test_a_smoke_run_of_every_model(smoke, campaign):
    out, report = smoke
    labels = [*CONTROLS, *(BUILT_IN[name].label for name in MODELS), "EdgeNet (own)", "recent_mean (own)"]
    assert (report.failures, list(report.forecasters), report.at) == ({}, labels, {"0": [17]})
    assert all(each.overall.masks.brier < 1 for each in report.forecasters.values())
    with_infrared = {name for name, each in report.forecasters.items() if each.overall.infrared.mse is not None}
    assert with_infrared - set(CONTROLS) == {"SAM2 on the last frame", "FiReDiff", *(n for n in labels if "*" in n)}
    assert {cost.training_steps for cost in report.costs.values()} == {None, 1}
    assert report.costs["EdgeNet (own)"].parameters == (17 * 16 + 1) * 24 + (24 * 9 + 1) * (24 + 10)
    assert len(report.additions) == 4

    before, after = open_store(campaign).region("0").layer("truth").take([17, 18]) == 1
    scores = {name: each.overall.masks for name, each in report.forecasters.items()}
    assert scores["persistence"].iou == pytest.approx(before.sum() / after.sum())
    assert (scores["empty mask"].iou, scores["empty mask"].mse) == (0, pytest.approx(after.mean()))
    gain = report.skill["VDT*"]["FiReDiff"].overall.iou_gain.value
    assert gain == pytest.approx(scores["VDT*"].iou - scores["FiReDiff"].iou)

    page, markdown = (out / "test.html").read_text(), (out / "test.md").read_text()
    assert json.loads((out / "test.json").read_text()) == json.loads(report.model_dump_json())
    assert all(f"<figcaption>{label}</figcaption>" in page for label in labels)
    assert all("These burns are simulated" in text for text in (page, markdown))
    assert "| MCVD\\* | FiReDiff paradigm |" in markdown
    assert len(EXAMPLE.read_text().splitlines()) < 50


def test_a_backbone_is_trained_and_run_like_firediff(smoke, campaign, network, tmp_path, monkeypatch):
    monkeypatch.setattr("firesentry_data.steps.forecasters.load_sam2", lambda *_: network)
    command = ["firediff", "train", campaign, "--out", tmp_path / "m", "--backbone", "mcvd", "--steps", 1]
    assert CliRunner().invoke(app, [*map(str, command), "--hold-out", "0", "--device", "cpu"]).exit_code == 0
    weights = [each / "model.safetensors" for each in (tmp_path / "m", smoke[0] / "models" / "firediff-mcvd")]
    assert weights[0].read_bytes() == weights[1].read_bytes()
    made = fs.predict_firediff(campaign, tmp_path / "m", tmp_path / "f.zarr", region="0", at=17, leads=1, members=1)
    assert made.fire_pixels[0] >= (open_store(campaign).region("0").layer("truth")[17] == 1).sum()
    with pytest.raises(fs.ModelError, match="masks alone"):
        fs.evaluate_firediff(campaign, smoke[0] / "models" / "mcvd", lpips_windows=0)


def test_a_run_resumes_grows_and_keeps_its_terms(campaign, tmp_path, monkeypatch, no_page):
    def interrupting(task, done, total):
        if task == "Scoring MCVD":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fs.benchmark(campaign, tmp_path, models="MCVD, sfire", progress=interrupting, **SMALL)
    kept = snapshot(tmp_path)
    monkeypatch.setattr(training, "fit", None)
    command = ["benchmark", campaign, "--out", tmp_path, "--model", "mcvd", "--json"]
    options = [each for name, value in SMALL.items() for each in ("--" + name.replace("_", "-"), value)]
    report = json.loads(CliRunner().invoke(app, [*map(str, command + options)]).stdout)
    assert list(report["forecasters"]) == [*CONTROLS, "SFIRE (uncoupled)", "MCVD"]
    assert kept.items() <= snapshot(tmp_path).items()
    slower = fs.benchmark(campaign, tmp_path, models="mcvd", test_step=2, **SMALL)
    assert (slower.failures, slower.lead_s, (tmp_path / "test-2s.md").exists()) == ({}, [2], True)

    kept = snapshot(tmp_path)
    for changed in ({"members": 1}, {"steps": 2}, {"steps": 2, "test_step": 2, "leads": 2}):
        with pytest.raises(fs.OutputExistsError):
            fs.benchmark(campaign, tmp_path, models="mcvd", **SMALL | changed)
    assert snapshot(tmp_path) == kept
    replaced = fs.benchmark(campaign, tmp_path, models="mcvd", members=1, overwrite=True, **SMALL)
    assert list(replaced.forecasters) == [*CONTROLS, "MCVD"]


DIVERGING = """import torch
class mine(fs.MaskPredictor):
    def __init__(self, *settings):
        super().__init__(*settings)
        self.gain = torch.nn.Parameter(torch.tensor(float("nan")))
    def logits(self, scene):
        return self.gain * scene.past.fire"""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (DIVERGING, "diverged"),
        ("def mine(seen, leads): return fs.Forecast.of(None, np.full((1, leads, 40, 40), np.nan))", "between 0 and 1"),
        ("def mine(seen, leads): return fs.Forecast.of(None, np.zeros((leads, 40, 40)))", "masks are not (1, 40, 40)"),
        ("def mine(seen, leads): raise KeyError('<b>')", "KeyError: '<b>'"),
    ],
    ids=["diverges", "nan", "shape", "raises"],
)
def test_a_model_that_fails_is_reported_and_stops_no_other(campaign, tmp_path, body, reason, no_page):
    report = fs.benchmark(campaign, tmp_path / "out", models=[own(tmp_path, body), "sfire"], **SMALL)
    assert reason in report.failures["mine (own)"]
    assert list(report.forecasters) == [*CONTROLS, "SFIRE (uncoupled)"]
    assert "mine (own) failed" in (tmp_path / "out" / "test.md").read_text()


def test_an_edited_model_is_not_mistaken_for_the_scored_one(campaign, tmp_path, no_page):
    def briers(chance, **options):
        body = f"def mine(seen, leads): return fs.Forecast.of(None, np.full((1, leads, 40, 40), {chance}))"
        report = fs.benchmark(campaign, tmp_path / "out", models=own(tmp_path, body), **SMALL, **options)
        return [report.forecasters[name].overall.masks.brier for name in ("mine (own)", "empty mask")]

    assert briers(0.5)[0] == pytest.approx(0.25)
    with pytest.raises(fs.OutputExistsError):
        briers(0)
    assert np.ptp(briers(0, overwrite=True)) == 0


FORGETFUL = """import helper, torch
def mine(seen, leads):
    helper.calls += 1
    return fs.Forecast.of(None, np.full((1, leads, 40, 40), np.random.rand() * torch.rand(()).item() / helper.calls))"""


def test_a_turn_is_the_same_in_another_folder_and_leaves_nothing_behind(campaign, tmp_path, monkeypatch, no_page):
    sent = []

    def sending(contest, entry, tuning, progress):
        enter(contest, entry, tuning, progress)
        sent.append(pickle.dumps((contest, entry, tuning)))

    monkeypatch.setattr("firesentry_data.steps.benchmarking.jobs.enter", sending)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(campaign, "s.zarr")
    Path("helper.py").write_text("calls = 0")
    report = fs.benchmark("s.zarr", "out", models=own(Path(), FORGETFUL), **SMALL)
    assert len(sent[-1]) < 4000

    monkeypatch.chdir(campaign.parent)
    contest, entry, tuning = pickle.loads(sent[-1])
    contest.result_path(entry.name).unlink()
    path, state = list(sys.path), torch.manual_seed(5).get_state()
    enter(contest, entry, tuning, lambda *_: None)
    assert contest.result(entry).measurement.scores == report.forecasters["mine (own)"]
    assert (sys.path, "helper" in sys.modules, torch.get_rng_state().equal(state)) == (path, False, True)

    fs.simulate_campaign(tmp_path / "s.zarr", burns=2, seed=1, overwrite=True)
    with pytest.raises(fs.InputError, match="not as it was"):
        enter(*pickle.loads(sent[-1]), lambda *_: None)


def test_another_process_gives_the_same_scores(smoke, campaign, tmp_path, no_page):
    report = fs.benchmark(campaign, tmp_path, models="sfire", jobs=2, **SMALL)
    assert report.forecasters["SFIRE (uncoupled)"] == smoke[1].forecasters["SFIRE (uncoupled)"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hold_out": None}, "No region's test part has 11 frames"),
        ({"models": "vtd"}, "no model 'vtd'"),
        ({"models": "absent.py:Net"}, "absent.py does not exist"),
        ({"models": f"{EXAMPLE}:Net"}, "no class or function 'Net'"),
        ({"models": "no_such_package.models:Net"}, "ModuleNotFoundError"),
    ],
)
def test_a_mistake_is_refused_before_any_work(campaign, tmp_path, options, cause):
    with pytest.raises(fs.InputError, match=cause):
        fs.benchmark(campaign, tmp_path / "out", **SMALL | options)
    assert not (tmp_path / "out").exists()


def test_a_campaign_replaces_only_a_campaign(campaign, store, tmp_path):
    copy = shutil.copytree(campaign, tmp_path / "copy.zarr")
    assert fs.simulate_campaign(copy, burns=2) == copy
    with pytest.raises(fs.OutputExistsError):
        fs.simulate_campaign(copy, burns=1)
    with pytest.raises(fs.InputError, match="not a simulated campaign"):
        fs.simulate_campaign(store, overwrite=True)
