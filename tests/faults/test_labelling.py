"""The commands from footage to a published dataset, under every fault."""

import shutil

import pytest

from tests.faults.harness import Case, Site, checks
from tests.making import left_columns, numbered, write_masks, write_video

INGEST = "--size 24 --no-stabilize --clip-minutes 0.1 --center 40,116 --pixel-size 1 --heading 0"
PUSH = "review push @s.zarr --layer slow --every 4 --annotator a --reviewer b --approvals 1 --files @tasks"

CASES = {
    "ingest": Case(
        f"ingest @a.mp4 @new.zarr --region A {INGEST}",
        f"ingest @b.mp4 @new.zarr --region A {INGEST}",
        whole="new.zarr/A/ir/*",
        remade=("new.contact-sheets/*",),
        trials=2,
    ),
    "annotate": Case(
        "annotate @s.zarr --method threshold --layer hot",
        "annotate @s.zarr --method threshold --layer hot --causal",
        whole="s.zarr/*",
        trials=2,
    ),
    "masks import": Case(
        "masks import @s.zarr @slow --region A --layer drawn",
        "masks import @s.zarr @fast --region A --layer drawn",
        whole="s.zarr/*",
        trials=2,
    ),
    "masks export": Case(
        "masks export @s.zarr @out --layer slow --images",
        "masks export @s.zarr @out --layer fast --format coco",
        whole="out/*",
        trials=2,
    ),
    "review push": Case(PUSH, whole="tasks/[!.]*", trials=2),
    "review pull": Case("review pull @s.zarr --files @tasks", whole="tasks/[!.]*", trials=2),
    "qa-report": Case(
        "qa-report @s.zarr --pred slow --ref fast --out @out",
        "qa-report @s.zarr --pred fast --ref slow --out @out",
        whole="out/[!.]*",
    ),
    "export": Case(
        "export @s.zarr --layer slow --out @out",
        "export @s.zarr --layer fast --out @out --no-pictures",
        whole="out/[!.]*",
    ),
    "publish": Case("publish @s.zarr --out @out", "publish @s.zarr --out @out --coordinates", whole="out/[!.]*"),
}


@pytest.fixture(scope="module")
def files(pool, tmp_path_factory):
    """Two videos, and a store of the first with the layers `slow` and `fast`."""
    site = Site(pool, tmp_path_factory.mktemp("files"))
    for name, numbers in {"a": range(13), "b": range(100, 110)}.items():
        write_video(site.files / f"{name}.mp4", [*map(numbered, numbers)], rate=1, g="2", bf="0")
    site.warm_up(f"ingest @a.mp4 @s.zarr {INGEST}")
    for layer, columns in {"slow": 4, "fast": 7}.items():
        write_masks(site.files / layer, {frame: left_columns(columns * (frame + 1)) for frame in range(10)})
        site.warm_up(f"masks import @s.zarr @{layer} --region A --layer {layer}")
    return site.files


@pytest.fixture(scope="module")
def reviewed(pool, files, tmp_path_factory):
    """The same, with a task whose annotator has returned it."""
    site = Site(pool, tmp_path_factory.mktemp("reviewed"))
    site.reset(files)
    site.warm_up(PUSH)
    (task,) = (site.files / "tasks").iterdir()
    shutil.copy(task / "annotations.zip", task / "returned")
    return site.files


@checks(CASES)
def test_faults(name, check, subject, files, reviewed):
    check(subject(CASES[name], reviewed if name == "review pull" else files))


def test_a_read_only_store_can_be_read(site, reviewed):
    site.reset(reviewed)
    outcomes = site.read_only(
        "info @s.zarr",
        "verify @s.zarr",
        "inspect @a.mp4",
        "review status @s.zarr",
        "qa-report @s.zarr --pred slow --ref fast",
        "masks export @s.zarr masks --layer slow --images",
        "export @s.zarr --layer slow --out spread --no-pictures",
        "publish @s.zarr --out published",
    )
    assert [each for each in outcomes if each.status] == []
