"""The installed command, run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr
from PIL import Image

from tests.making import snapshot


def run(*words, cwd=None, **environment):
    command = [sys.executable, "-m", "firesentry_data", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment)


def test_help_imports_nothing_heavy():
    result = run("firediff", "train", "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "--minutes" in result.stdout
    assert "typer" in imported
    assert not imported & {"torch", "av", "numpy", "cv2", "pydantic"}


def test_ingest_info_qa_and_verify(release, tmp_path):
    store = tmp_path / "火 场.zarr"
    assert "30 frames in all" in run("ingest", release, store, "--no-stabilize", "--size", 32).stdout
    assert json.loads(run("info", store, "--json").stdout)["regions"]["B"]["frames"] == 10
    report = run("qa-report", store, "--pred", "release", "--ref", "release", "--json", "--out", tmp_path / "qa")
    assert json.loads(report.stdout)["overall"]["frames"] == 30
    assert run("verify", store).returncode == 0
    (store / "B/ir/0.0.0.0").unlink()
    damaged = run("verify", store)
    assert damaged.returncode == 1
    assert "the chunk is missing" in damaged.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("info absent.zarr", "There is no store at absent.zarr"),
        ("ingest p.json new.zarr", "p.json is not a readable"),
        ("inspect p.json", "p.json is not a readable"),
        ("annotate store.zarr --prompts store.zarr", "is a folder"),
        ("annotate store.zarr --prompts p.json --region Z", "Its regions are: A, B"),
        ("annotate store.zarr --prompts p.json", "pass it with --sam2"),
        ("qa-report store.zarr --pred sam2 --ref release", "Its layers are: release"),
        ("qa-report --pred sam2 --ref release", "name their store"),
        ("qa-report store.zarr --pred release --ref release --out p.json/qa", "p.json"),
        ("masks import store.zarr absent --region A --layer drawn", "absent does not exist"),
        ("firediff train store.zarr --out model --minutes 0", "minutes"),
        ("firediff predict store.zarr --model absent --region A --out f.zarr", "not a model's folder"),
        ("run p.json", "not a recipe"),
    ],
)
def test_a_mistake_gets_one_or_two_lines_and_changes_nothing(store, words, cause, tmp_path_factory):
    (store.parent / "p.json").write_text('{"prompts": [{"region": "A", "frame": 0, "points": [[5, 5]]}]}')
    before = snapshot(store.parent)
    result = run(*words.split(), cwd=store.parent, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path_factory.mktemp("hub")))
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) <= 2
    assert snapshot(store.parent) == before


def test_the_demo_and_then_the_example(tmp_path):
    result = run("demo", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "The burn is simulated" in result.stdout
    assert "persistence" in result.stdout
    demo = tmp_path / "demo"
    assert xr.open_zarr(demo / "burn.zarr", group="simulated").sizes["time"] == 240
    assert json.loads((demo / "qa/report.json").read_text())["overall"]["iou"] > 0.85
    assert Image.open(demo / "forecast.gif").n_frames == 20
    spread = json.loads((demo / "spread/export.json").read_text())
    assert (spread["crs"], spread["ignitions"]) == ("EPSG:32647", 1)
    assert spread["median_head_rate"] == pytest.approx(0.24, rel=0.3)  # the simulator's, on average fuel
    assert all(f"spread/{name}" in result.stdout for name in ("map.png", "overlay.mp4", "arrival_time.tif"))

    before = snapshot(demo)
    assert run("demo", cwd=tmp_path).stdout == result.stdout
    assert snapshot(demo) == before

    recipe = run("run", Path(__file__).parents[2] / "pipelines/demo.yaml", "--out", demo, "--json")
    assert {job["status"] for job in json.loads(recipe.stdout)["jobs"]} == {"up to date"}
    assert before.items() < snapshot(demo).items()

    example = Path(__file__).parents[2] / "examples/label_and_measure.py"
    printed = subprocess.run([sys.executable, example], capture_output=True, text=True, cwd=tmp_path, check=True).stdout
    assert float(printed.splitlines()[0].split()[-1]) > 0.8
