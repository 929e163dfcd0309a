"""The rules and the ledger's files, with no CVAT involved."""

import shutil
import subprocess
import sys
import warnings
from datetime import UTC, datetime

import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.review import events
from firesentry_data.review.ledger import Ledger
from firesentry_data.review.rules import Standing
from firesentry_data.store import ledger as journals
from tests.making import left_columns, numbered, write_masks, write_video
from tests.review.scenes import accepted, expected, push

FRAME = events.FrameId(region="A", source="v.mp4", fingerprint="f", time_ms=0)
people, hashes = st.sampled_from("abcd"), st.sampled_from("xy")
actions = st.tuples(st.sampled_from(["finish", "approve", "approve", "approve", "reject"]), people, hashes)


@given(st.lists(actions, max_size=25))
def test_acceptance_always_rests_on_two_other_peoples_approvals_of_the_same_mask(story):
    settings = events.Settings(approvals=2, meaning="active", annotators=["a"], reviewers=["b", "c"])
    standing, current, drew, words = Standing(None, "a"), None, set(), {}
    for action, person, mask in story:
        if action == "finish":
            standing.finish(events.Finished(frame=FRAME, mask=mask, annotators=[person]), settings)
            drew.add(person)
            words = {
                who: word for who, word in words.items() if mask == current and word == "approve" and who != person
            }
            current = mask
        else:
            standing.judge(
                events.Verdict(frame=FRAME, mask=mask, reviewer=person, approved=action == "approve"), settings
            )
            if mask == current and (action == "reject" or person not in drew):
                words[person] = action
        assert (standing.state(settings) == "accepted") == ([*words.values()].count("approve") == len(words) >= 2)


def approve_all(store, reviewer):
    with Ledger.writing(store, "reviewed") as ledger:
        for frame, standing in ledger.frames.items():
            ledger.record([events.Verdict(frame=frame, mask=standing.mask, reviewer=reviewer, approved=True)])


def test_verdicts_from_elsewhere_count_and_two_processes_lose_none(filmed, tmp_path):
    push(filmed, every=1, as_is=True, files=tmp_path / "tasks")
    call = "import sys, pathlib, tests.review.test_ledger as t; t.approve_all(pathlib.Path(sys.argv[1]), sys.argv[2])"
    children = [subprocess.Popen([sys.executable, "-c", call, filmed, name]) for name in ("reviewer-a", "reviewer-b")]
    assert [child.wait() for child in children] == [0, 0]
    travelled = shutil.copytree(filmed, tmp_path / "elsewhere.zarr")
    assert fs.review_pull(travelled, offline=True).waiting == []
    assert accepted(travelled) == expected(*range(12))
    with warnings.catch_warnings(action="error"):
        assert list(xr.open_datatree(travelled, engine="zarr").children) == ["A"]


@pytest.mark.parametrize("pattern", ["entries/000000.json", "masks/*.png"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:40])])
def test_damage_is_found(filmed, tmp_path, pattern, damage):
    push(filmed, files=tmp_path / "tasks")
    assert list(journals.problems(filmed)) == []
    damage(path := next((filmed / ".review" / "reviewed").glob(pattern)))
    (problem,) = fs.verify(filmed).problems
    assert f"{path} is missing or was changed" in problem


def test_an_edited_entry_is_refused(filmed, tmp_path):
    push(filmed, files=tmp_path / "tasks")
    entry = filmed / ".review/reviewed/entries/000000.json"
    entry.write_text(entry.read_text().replace('"approvals": 2', '"approvals": 0'))
    with pytest.raises(fs.StoreError, match="was changed"):
        fs.review_status(filmed)


def test_approvals_stay_with_their_footage(tmp_path):
    def film(hour):
        created = f"{datetime(2025, 3, 1, hour, tzinfo=UTC):%Y-%m-%dT%H:%M:%SZ}"
        write_video(card / f"DJI_{hour:04}.MP4", [numbered(hour * 10 + n) for n in range(4)], rate=1, created=created)

    card, store, how = tmp_path / "card", tmp_path / "s.zarr", {"regions": "A", "size": 32, "stabilize": False}
    film(10)
    fs.ingest(card, store, **how)
    fs.import_masks(store, write_masks(tmp_path / "m", {1: left_columns(9)}), region="A", layer="model")
    fs.review_push(store, layer="model", as_is=True, approvals=0, files=tmp_path / "tasks")
    three_columns = left_columns(3, 32, 32).tolist()

    film(11)
    fs.ingest(card, store, **how)
    assert accepted(store) == {1: three_columns}
    film(9)
    fs.ingest(card, store, **how | {"size": 64}, overwrite=True)
    assert "does not match the ledger" in fs.review_status(store).notes[0]
    fs.review_pull(store, offline=True)
    assert accepted(store) == {5: left_columns(6, 64, 64).tolist()}

    fs.ingest(card / "DJI_0009.MP4", store, **how, overwrite=True)
    assert "no longer has 1 of the frames" in fs.review_pull(store, offline=True).notes[0]
    assert accepted(store) == {}


def test_the_steps_do_not_load_the_sdk():
    call = "import sys, firesentry_data.steps.review; sys.exit(bool({'cvat_sdk', 'av', 'torch'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", call]).returncode == 0
