"""The commands that train, forecast and score, under every fault."""

import pytest

import firesentry_data as fs
from tests.faults.harness import Case, Site, checks

TRAIN = "firediff train @s.zarr --hold-out 0 --steps 1 --device cpu"
PREDICT = "firediff predict @s.zarr --model @model --region 0 --leads 1 --members 1 --device cpu"
SCORING = "--max-windows 1 --leads 1 --lpips-windows 0 --members 1 --device cpu"
EVALUATE = f"firediff evaluate @s.zarr --model @model {SCORING}"
BENCHMARK = f"benchmark @s.zarr --model predrnn --hold-out 0 --steps 1 {SCORING} --out @out"

CASES = {
    "train": Case(f"{TRAIN} --out @out", f"{TRAIN} --out @out --seed 1", whole="out/*"),
    "predict": Case(f"{PREDICT} --out @out.zarr", f"{PREDICT} --out @out.zarr --at 20", whole="out.*"),
    "evaluate": Case(f"{EVALUATE} --out @out", f"{EVALUATE} --out @out --seed 1", whole="out/[!.]*"),
    "benchmark": Case(
        BENCHMARK,
        f"{BENCHMARK} --seed 1",
        whole="out/test.*",
        remade=("out/scores/*",),
        timed=("out/test.md", "out/test.html"),
    ),
}


@pytest.fixture(scope="module")
def files(pool, tmp_path_factory):
    site = Site(pool, tmp_path_factory.mktemp("files"))
    fs.simulate_campaign(site.files / "s.zarr", burns=2)
    site.warm_up(f"{TRAIN} --out @model")
    return site.files


@checks(CASES)
def test_faults(name, check, subject):
    check(subject(CASES[name]))


def test_a_read_only_store_and_model_can_be_read(site, files):
    site.reset(files)
    outcomes = site.read_only(f"{TRAIN} --out model", f"{PREDICT} --out forecast.zarr", EVALUATE)
    assert [each for each in outcomes if each.status] == []
