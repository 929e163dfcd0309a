"""The benchmarks run seldom, so these hold them to the commands and the docs as those change."""

import importlib
import json
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest
import typer

import firesentry_data as fs
from firesentry_data.cli import app

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


def leaves(command, words=()):
    if not hasattr(command, "commands"):
        return {words: command}
    return {key: leaf for name, each in command.commands.items() for key, leaf in leaves(each, (*words, name)).items()}


def test_every_command_is_timed_with_options_that_it_has(script, tmp_path):
    jobs, commands = script("jobs"), leaves(typer.main.get_command(app))
    (tmp_path / "DJI_0001_T.MP4").touch()
    given = jobs.Input(tmp_path, tmp_path, {"stabilize": False, "size": 64, "vegetation": ["a.tif", "b.tif"]})
    assert {job.command for job in jobs.JOBS} == set(commands)
    for job in jobs.JOBS:
        assert job.function in fs.__all__
        commands[job.command].make_context(job.name, [*map(str, job.words_for(given))][len(job.command) :])


def test_a_peak_is_the_commands_own_and_not_its_parents(script):
    held, measure = np.ones(200_000_000, np.uint8), script("measure")
    assert 50 < measure.measure("-S", "-c", "b'x' * 50_000_000").peak_mb < 100 < held.nbytes / 1e6
    with pytest.raises(measure.BenchmarkError):
        measure.measure("-S", "-c", "import os; os._exit(3)")


def test_timing_a_job_again_forgets_those_that_used_it(script, tmp_path):
    commands = script("commands")
    results = commands.Results(tmp_path)
    for name in ("ingest", "info", "annotate-threshold", "masks-export", "masks-import"):
        results.add("demo", commands.BY_NAME[name], {"seconds": 1})
    commands.Results(tmp_path).forget("demo", commands.BY_NAME["annotate-threshold"])
    kept = map(json.loads, (tmp_path / "commands.jsonl").read_text().splitlines())
    assert [line["job"] for line in kept] == ["ingest", "info"]


def test_the_docs_name_only_benchmarks_that_exist(script):
    benchmarks = script("all").BENCHMARKS
    for each in benchmarks.values():
        assert (ROOT / "docs" / f"{each.page}.md").exists()
        assert callable(pkgutil.resolve_name(each.function))
    text = "".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("[db]*/*.md")])
    assert set(re.findall(r"all\.py[^`\n]* --only ([a-z-]+)", text)) <= set(benchmarks)


def test_a_benchmark_is_skipped_with_the_reason_or_kept(script, tmp_path):
    run = script("all").run
    assert run("heat", tmp_path, tmp_path) == "Skipped: --data names no folder that holds flame3/"
    (tmp_path / "flame3").mkdir()
    assert run("heat", tmp_path, tmp_path) == "Failed"
    assert not (tmp_path / "results").exists()
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "heat.md").write_text("measured")
    assert run("heat", tmp_path, tmp_path) == "Kept from an earlier run"
