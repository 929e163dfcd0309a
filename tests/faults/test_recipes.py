"""A recipe under every fault, in one process and with workers."""

import pytest
import yaml

from firesentry_data.store.dataset import open_store
from tests.faults.harness import Case, Site, checks, contents, differences
from tests.faults.server import Fault
from tests.making import write_release

RUN = "run @r.yaml --jobs 1"
CASES = {"run": Case(RUN, whole="masks/*", timed=("*/journal.json",), trials=2)}


def write_recipe(folder, size):
    steps = [
        {"ingest": {"source": "release", "size": size, "stabilize": False}},
        {"annotate": {"method": "threshold", "layer": "hot"}},
        {"export_masks": {"layer": "hot", "out": "masks"}},
    ]
    (folder / "r.yaml").write_text(yaml.safe_dump({"out": ".", "store": "s.zarr", "steps": steps}))


@pytest.fixture(scope="module")
def files(pool, tmp_path_factory):
    site = Site(pool, tmp_path_factory.mktemp("files"))
    write_release(site.files / "release", {"A": 1, "B": 1})
    write_recipe(site.files, 24)
    return site.files


@checks(CASES)
def test_faults(name, check, subject):
    check(subject(CASES[name]))


def test_a_killed_recipe_still_knows_what_it_may_replace(site, files):
    """It is killed just after the frames of a new size are committed, and before its journal hears of that."""
    site.reset(files)
    site.warm_up(RUN)
    write_recipe(site.files, 16)
    assert site.run(RUN, Fault("kill", at=1, on="contact-sheets/.A.png.partial")).status == -9
    for size in (16, 24):
        write_recipe(site.files, size)
        outcome = site.run(RUN)
        assert outcome.status == 0, outcome.said
        assert open_store(site.files / "s.zarr").region("A").grid_shape == (size, size)


@pytest.mark.parametrize(("kind", "status"), [("ctrl-c", 130), ("kill", -9)])
def test_workers_end_with_their_recipe(site, files, kind, status):
    """It is stopped as the journal records the first worker's result."""
    site.reset(files)
    site.warm_up(RUN)
    undisturbed = contents(site.files, CASES["run"].timed)
    site.reset(files)
    outcome = site.run("run @r.yaml --jobs 2", Fault(kind, at=3, on="partial/journal.json"))
    assert (outcome.status, "Traceback" in outcome.said) == (status, False), outcome.said
    assert site.run(RUN).status == 0
    assert not differences(contents(site.files, CASES["run"].timed), undisturbed)
