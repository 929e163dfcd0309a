"""Jobs in other processes, and on a real Dask scheduler with two workers on the loopback interface."""

import json
import logging
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

import firesentry_data as fs
from firesentry_data.spec.options import no_progress
from firesentry_data.steps.workers.cluster import _work_here
from firesentry_data.steps.workers.pool import Workers
from tests.making import write_release
from tests.recipes import works
from tests.recipes.writing import THRESHOLD, checksums, ingest, jobs, write_recipe

ROOT = Path(__file__).parents[2]


def until(found):
    for _ in range(12_000):
        if result := found():
            return result
        time.sleep(0.005)
    raise TimeoutError


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """A recipe of three regions, and the store that one process makes of it."""
    folder = tmp_path_factory.mktemp("campaign")
    recipe = write_recipe(folder, ingest(write_release(folder / "cards", {"A": 4, "B": 3, "C": 2}, 20)), THRESHOLD)
    return recipe, checksums(fs.run_recipe(recipe, jobs=1).out / "store.zarr")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the workers' processes. They work in another folder than the tests do."""
    file, dask = tmp_path / "scheduler.json", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard", "--scheduler-file", file]
    start = partial(psutil.Popen, cwd=tmp_path, stderr=subprocess.DEVNULL)
    processes = [start([*dask, "scheduler", "--port", "0", *local])]
    processes += [
        start([*dask, "worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path, *local])
        for _ in range(2)
    ]
    try:
        with Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


def test_local_processes_give_the_same_store_from_a_script_without_a_main_guard(campaign, tmp_path):
    recipe, expected = campaign
    script = f"import firesentry_data as fs\nprint(fs.run_recipe({str(recipe)!r}, out='out', jobs=2).ok)\n"
    (tmp_path / "script.py").write_text(script)
    ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("True\n", "")
    assert checksums(tmp_path / "out/store.zarr") == expected


def test_the_commands_share_out_many_frames_and_go_on_past_a_bad_region(campaign, tmp_path, monkeypatch):
    (recipe, expected), store, started = campaign, tmp_path / "store.zarr", []
    monkeypatch.setattr("firesentry_data.steps.workers.regions.WORTH_PROCESSES", 100)
    monkeypatch.setattr("firesentry_data.steps.workers.processes.cores", lambda: started.append(True) or 2)
    assert fs.ingest(recipe.parent / "cards", store, size=32, stabilize=False).ingested == ["A", "B", "C"]
    assert started
    started.clear()
    (store / "B/ir/1.0.0.0").unlink()
    with pytest.raises(fs.StoreError, match=r"Region B failed.*\nThe other 2 regions are done"):
        fs.annotate(store, method="threshold")
    assert started
    assert checksums(store) == {name: each for name, each in expected.items() if not re.match("B/.*_sam2", name)}


def test_a_process_that_dies_takes_no_other_with_it(tmp_path, caplog):
    given = {"dies": works.die, "refuses": works.refuse, "first": works.report, "second": works.report}
    told = []
    with caplog.at_level(logging.WARNING):
        outcomes = dict(Workers(tmp_path, 2).run(given, lambda *progress: told.append(progress)))
    assert "process died" in str(outcomes["dies"].error)
    assert isinstance(outcomes["refuses"].error, fs.OutputExistsError)
    assert str(outcomes["refuses"].error) == str(fs.OutputExistsError("model"))
    assert not {outcomes["first"].value, outcomes["second"].value} & {None, os.getpid()}
    assert (told, caplog.messages) == ([("Working", 1, 1)] * 2, ["Take care"] * 2)


def test_a_full_disk_stops_the_jobs_that_are_left(tmp_path):
    begun = []
    with pytest.raises(fs.FireSentryError, match="Free some space"):
        list(Workers(tmp_path).run({"fills": works.fill, "next": begun.append}, no_progress))
    assert not begun


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_its_parent(tmp_path, ending):
    script = (
        "from pathlib import Path; from functools import partial; from tests.recipes import works\n"
        "from firesentry_data.steps.workers.pool import Workers\n"
        f"jobs = {{name: partial(works.linger, Path({str(tmp_path)!r}, name)) for name in 'ab'}}\n"
        "list(Workers(Path(), 2).run(jobs, print))\n"
    )
    parent = psutil.Popen([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.DEVNULL)
    until(lambda: len(list(tmp_path.iterdir())) == 2)
    children = parent.children(recursive=True)
    parent.send_signal(ending)
    parent.wait(60)

    def has_ended(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    assert len(children) >= 2
    until(lambda: all(map(has_ended, children)))


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(campaign, cluster, tmp_path):
    (recipe, expected), (address, workers) = campaign, cluster

    def caught_writing():
        """A worker that is stopped with a region half staged."""
        if not any(tmp_path.glob("out/.store.zarr.work/*/new/*")):
            return None
        for worker in workers:
            worker.suspend()
            locks = [Path(file.path) for file in worker.open_files() if ".store.zarr.work" in file.path]
            if any(lock.with_suffix("").joinpath("new").exists() for lock in locks):
                return worker
            worker.resume()
        return None

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(fs.run_recipe, recipe, out=tmp_path / "out", scheduler=address)
        until(caught_writing).kill()
        report = running.result()
    assert jobs(report, "done") == [f"{step} {region}" for step in ("ingest", "annotate") for region in "ABC"]
    assert checksums(tmp_path / "out/store.zarr") == expected

    small = {"hold_out": "0", "steps": 2, "max_windows": 1, "leads": 1, "lpips_windows": 0, "device": "cpu"}
    contest = write_recipe(tmp_path, {"simulate_campaign": {"burns": 2}}, {"benchmark": small | {"models": "predrnn"}})
    there, here = fs.run_recipe(contest, scheduler=address), fs.run_recipe(contest, out=tmp_path / "here")
    assert there.ok
    assert there.jobs[1].result.forecasters == here.jobs[1].result.forecasters
    assert any("libtorch" in each.path for worker in workers if worker.poll() is None for each in worker.memory_maps())


def test_a_worker_without_the_shared_folder_or_of_another_version_does_nothing(tmp_path):
    assert "cannot see" in str(_work_here(works.die, tmp_path / "sign", fs.__version__).error)
    (tmp_path / "sign").touch()
    assert "version" in str(_work_here(works.die, tmp_path / "sign", "0").error)


def test_it_says_when_it_has_no_worker_and_stops_when_the_scheduler_is_lost(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("firesentry_data.steps.workers.cluster._CONNECT_S", 2)
    monkeypatch.setattr("firesentry_data.steps.workers.cluster._LOOK_EVERY_S", 0.05)
    caplog.set_level(logging.INFO, "firesentry_data")
    local = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_kwargs": {"dashboard": False}}
    with ThreadPoolExecutor(1) as thread:
        with LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0", **local) as empty:
            outcomes = Workers(tmp_path, scheduler=empty.scheduler_address).run({"a": works.report}, no_progress)
            running = thread.submit(list, outcomes)
            until(lambda: "Waiting for a worker" in caplog.text)
        with pytest.raises(fs.InputError, match="was lost"):
            running.result(60)


def test_a_scheduler_that_does_not_answer(tmp_path, monkeypatch):
    monkeypatch.setattr("firesentry_data.steps.workers.cluster._CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(fs.InputError, match="No Dask scheduler answers"):
            list(
                Workers(tmp_path, scheduler=f"127.0.0.1:{deaf.getsockname()[1]}").run({"a": works.report}, no_progress)
            )
