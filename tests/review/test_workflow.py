"""The four stages, through the real cvat-sdk and the stand-in."""

import json

import numpy as np
import pytest
import xarray as xr

import firesentry_data as fs
from firesentry_data.review.cvat import sending
from firesentry_data.spec.prompts import read_prompts
from firesentry_data.steps.reviewing.history import History
from firesentry_data.store.dataset import open_store
from tests.making import number_of, snapshot
from tests.review.scenes import CAMERA, DRAWN, DRAWN_ON_GRID, EMPTY, accepted, block, expected, push, waits
from tests.review.stand_in import user


def history(store, question, layer="reviewed"):
    return question(History(open_store(store)), open_store(store).region("A"), layer)


@pytest.fixture
def in_review(filmed, cvat):
    push(filmed, as_is=True)
    return cvat.task("reviewer-a"), cvat.task("reviewer-b")


def test_from_pre_annotation_to_a_layer(filmed, cvat):
    assert waits(push(filmed)) == {("annotator-a", "annotation"): [0, 4, 8]}
    task = cvat.task("annotation-1")
    assert task.jobs[0]["assignee"]["username"] == "annotator-a"
    assert [(number_of(each), each.shape[:2]) for each in map(task.picture, task.names)] == [
        (n, CAMERA) for n in (0, 4, 8)
    ]
    assert [(each["frame"], each["type"]) for each in task.shapes] == [(0, "mask"), (1, "mask")]
    assert task.mask(1)[11, 93:].all()

    task.draw(1, DRAWN)
    assert waits(fs.review_pull(filmed)) == {("annotator-a", "annotation"): [0, 4, 8]}
    task.complete()
    assert waits(fs.review_pull(filmed)) == {("reviewer-a", "review"): [0, 4, 8], ("reviewer-b", "review"): [0, 4, 8]}
    first, second = cvat.task("reviewer-a"), cvat.task("reviewer-b")
    assert np.array_equal(second.mask(1), DRAWN)
    assert second.jobs[0]["stage"] == "validation"

    first.approve()
    fs.review_pull(filmed)
    assert accepted(filmed) == {}
    second.say(0, "OK")
    second.say(2, "approve")
    fs.review_pull(filmed)
    assert waits(fs.review_status(filmed)) == {("reviewer-b", "review"): [4]}
    assert accepted(filmed) == expected(0, 8)
    second.say(1, "Approved.")
    last = fs.review_pull(filmed)
    assert last.waiting == last.notes == last.problems == []
    assert accepted(filmed) == expected(0, 4, 8, at4=DRAWN_ON_GRID)
    assert {at: mask.tolist() for at, mask in history(filmed, History.drawn_masks).items()} == {4: DRAWN.tolist()}

    layer = xr.open_datatree(filmed, engine="zarr")["A"].mask_reviewed
    assert (layer[8] == 0).all()
    assert layer[1].isnull().all()
    assert layer.attrs["meaning"] == "active"
    assert fs.verify(filmed).ok


def test_repeating_a_command_changes_nothing(filmed, cvat):
    push(filmed, as_is=True)
    cvat.task("reviewer-a").approve()
    cvat.task("reviewer-b").say(0, "approve")
    cvat.task("reviewer-b").say(1, "too small")
    fs.review_pull(filmed)
    before, cvat.requests = snapshot(filmed), []
    assert push(filmed, as_is=True).sent == fs.review_pull(filmed).sent == []
    assert snapshot(filmed) == before
    assert all(line.startswith("GET") for line in cvat.requests)
    push(filmed, every=2)
    assert cvat.task("annotation-1").names == ["ir_000002.png", "ir_000006.png", "ir_000010.png"]


def test_a_rejection_is_reworked_and_the_new_mask_needs_both_again(filmed, cvat, in_review):
    first, second = in_review
    first.approve()
    second.say(1, "misses the <front> 火", position=[5.0, 6.0, 7.0, 8.0])
    second.approve()
    assert waits(fs.review_pull(filmed)) == {("annotator-a", "rework"): [4]}
    rework = cvat.task("rework-1")
    assert rework.said() == [(0, "reviewer-b: misses the <front> 火")]
    assert cvat.issues[-1]["position"] == [5, 6, 7, 8]
    assert np.array_equal(rework.mask(0), first.mask(1))

    rework.draw(0, DRAWN)
    rework.complete()
    assert waits(fs.review_pull(filmed)) == {("reviewer-a", "review"): [4], ("reviewer-b", "review"): [4]}
    cvat.task("review-2", "reviewer-b").approve()
    fs.review_pull(filmed)
    assert accepted(filmed) == expected(0, 8)
    cvat.task("review-2", "reviewer-a").approve()
    fs.review_pull(filmed)
    assert accepted(filmed) == expected(0, 4, 8, at4=DRAWN_ON_GRID)

    summary = history(filmed, History.summary)
    assert (summary.agreement_rate, summary.verdict_pairs) == (3 / 4, 4)
    assert (summary.rework_rate, summary.judged_frames) == (1 / 3, 3)
    assert (summary.picked_by, summary.started_from, summary.frames["accepted"]) == (["every"], ["model"], 3)
    assert history(filmed, History.summary, "model") is None


def test_a_mask_that_comes_back_unchanged_keeps_its_approval(filmed, cvat, in_review):
    in_review[0].approve()
    in_review[1].say(0, "too wide")
    in_review[1].approve()
    fs.review_pull(filmed)
    cvat.task("rework-1").complete()
    assert waits(fs.review_pull(filmed)) == {("reviewer-b", "review"): [0]}


def test_a_late_reason_reaches_the_rework_task(filmed, cvat, in_review):
    for task, reason in zip(in_review, ["too wide", "reject: smoke"], strict=True):
        task.say(0, reason)
        fs.review_pull(filmed)
    assert cvat.task("annotator-a").said() == [(0, "reviewer-a: too wide"), (0, "reviewer-b: smoke")]


def test_a_mask_changed_after_acceptance_leaves_the_layer(filmed, cvat):
    push(filmed)
    cvat.task("annotation-1").complete()
    fs.review_pull(filmed)
    cvat.task("reviewer-a").approve()
    cvat.task("reviewer-b").approve()
    fs.review_pull(filmed)
    assert accepted(filmed) == expected(0, 4, 8)
    cvat.task("annotation-1").draw(0, DRAWN)
    assert waits(fs.review_pull(filmed)) == {("reviewer-a", "review"): [0], ("reviewer-b", "review"): [0]}
    assert accepted(filmed) == expected(4, 8)


def test_a_reviewers_own_edit_approves_nothing_and_is_offered_to_the_annotator(filmed, cvat, in_review):
    in_review[0].draw(0, DRAWN)
    in_review[0].deleted = [2]
    for task in in_review:
        task.approve()
    fs.review_pull(filmed)
    assert accepted(filmed) == expected(4)
    assert cvat.task("rework-1").said() == [(0, "reviewer-a: changed the mask"), (1, "reviewer-a: deleted this frame")]
    assert np.array_equal(cvat.task("rework-1").mask(0), DRAWN)


def test_only_the_reviewers_own_opening_words_are_a_verdict(filmed, in_review):
    first, second = in_review
    first.approve()
    second.say(0, "approve", by="annotator-a")
    second.say(0, "approve", by="reviewer-a")
    second.reply(second.say(1, "is this smoke?"), "ok", "reviewer-b")
    second.say(2, "approve rest")  # the job is not completed
    status = fs.review_pull(filmed)
    assert accepted(filmed) == {}
    assert waits(status) == {("reviewer-b", "review"): [0, 8], ("annotator-a", "rework"): [4]}
    assert any("Issues by annotator-a" in note for note in status.notes)

    second.complete()
    second.jobs[0]["assignee"] = user("annotator-a")  # who could now edit the comments
    assert "only while it is assigned to reviewer-b" in fs.review_pull(filmed).notes[0]
    assert accepted(filmed) == {}


def test_whoever_took_a_job_over_cannot_review_it(filmed, cvat):
    push(filmed)
    cvat.task("annotation-1").jobs[0] |= {"assignee": user("reviewer-a"), "state": "completed"}
    status = fs.review_pull(filmed)
    assert waits(status) == {("reviewer-b", "review"): [0, 4, 8]}
    assert "3 frames lack reviewers" in status.notes[0]
    status = push(filmed, reviewers=["reviewer-a", "reviewer-b", "reviewer-c"])
    assert {person for person, _ in waits(status)} == {"reviewer-b", "reviewer-c"}


def test_cross_review_among_three(filmed, cvat):
    people = ["annotator-a", "annotator-b", "reviewer-a"]
    push(filmed, annotators=people, reviewers=people)
    for task in cvat.tasks.values():
        task.complete()
    found = {person: frames for (person, _), frames in waits(fs.review_pull(filmed)).items()}
    assert found == {"annotator-a": [4, 8], "annotator-b": [0, 8], "reviewer-a": [0, 4]}


def test_the_rest_verdict_covers_one_job(filmed, cvat, monkeypatch):
    monkeypatch.setattr(sending, "FRAMES_PER_JOB", 2)
    fs.review_push(filmed, layer="model", every=2, as_is=True, approvals=1, reviewers="reviewer-a")
    task = cvat.task("reviewer-a")
    task.say(3, "approve rest")
    task.complete()
    assert "no verdict on 2 frames" in fs.review_pull(filmed).notes[0]
    assert accepted(filmed) == expected(4, 6)


@pytest.mark.parametrize("approvals", [0, 1])
def test_working_alone_and_blind(filmed, cvat, approvals):
    fs.review_push(filmed, every=8, approvals=approvals)
    task = cvat.task("annotation-1", "manager")
    assert task.shapes == []
    task.add(0, "rectangle", [30.0, 12.0, 60.0, 36.0])
    task.complete()
    fs.review_pull(filmed)
    if approvals:
        assert accepted(filmed) == {}
        cvat.task("review-1", "manager").approve()
        fs.review_pull(filmed)
    assert accepted(filmed) == expected(0, 8, at0=DRAWN_ON_GRID)
    assert history(filmed, History.summary).started_from == []
    team = {"approvals": 2, "reviewers": ["manager", "reviewer-a", "reviewer-b"]}
    fs.review_push(filmed, every=8, overwrite=True, **team)
    cvat.task("reviewer-a").approve()
    fs.review_pull(filmed)
    assert accepted(filmed) == {}


def test_a_track_fills_its_frames_and_a_polyline_holds_up_only_its_own(filmed, cvat):
    push(filmed, blind=True, every=3, approvals=0)
    task = cvat.task("annotation-1")
    keyframes = [
        {"type": "rectangle", "frame": frame, "points": [left, 12.0, left + 30, 36.0], "outside": frame == 2}
        for frame, left in [(0, 0.0), (2, 60.0)]
    ]
    task.tracks.append({"frame": 0, "label_id": task.labels["fire"], "shapes": keyframes})
    task.add(3, "polyline", [1.0, 1.0, 9.0, 9.0])
    task.complete()
    (problem,) = fs.review_pull(filmed).problems
    assert "ir_000009.png: the polyline labelled 'fire'" in problem
    assert accepted(filmed) == expected(0, 3, 6, at0=block(0, 8, 10, 24), at3=DRAWN_ON_GRID, at6=EMPTY)
    task.shapes = []
    assert fs.review_pull(filmed).problems == []
    assert 9 in accepted(filmed)


def test_points_come_back_as_prompts_and_never_as_no_fire(filmed, cvat, tmp_path):
    push(filmed, blind=True, approvals=0)
    task, path = cvat.task("annotation-1"), tmp_path / "prompts.json"
    task.add(1, "points", [31.5, 15.75, 1.5, 0.75])
    task.add(1, "points", [94.5, 47.25], label="background")
    task.add(2, "points", [46.5, 24.75], group=1)
    task.complete()
    assert fs.review_pull(filmed, prompts=path).prompts == path
    found = [(each.frame, each.object, each.points, each.labels) for each in read_prompts(path).prompts]
    assert found == [(4, 1, [(10, 10), (0, 0), (31, 31)], [1, 1, 0]), (8, 2, [(15, 16)], [1])]
    assert accepted(filmed) == {}

    task.draw(0, DRAWN)
    assert "points on a fire and no mask" in fs.review_pull(filmed, prompts=path).problems[0]
    assert list(accepted(filmed)) == [0]
    path.write_text(json.dumps({"prompts": "someone's own"}))
    with pytest.raises(fs.OutputExistsError):
        fs.review_pull(filmed, prompts=path, offline=True)


def test_a_point_is_taken_back_only_in_the_task_that_placed_it(filmed, cvat, tmp_path):
    def prompted():
        fs.review_pull(filmed, prompts=tmp_path / "prompts.json", overwrite=True)
        return [each.frame for each in read_prompts(tmp_path / "prompts.json").prompts]

    push(filmed, blind=True, approvals=0)
    task = cvat.task("annotation-1")
    task.add(1, "points", [31.5, 15.75])
    task.add(2, "points", [46.5, 24.75])
    assert prompted() == [4, 8]
    task.draw(2, EMPTY)
    assert prompted() == [4]
    cvat.tasks.clear()
    assert prompted() == prompted() == [4]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"reviewers": ["annotator-a", "reviewer-a"]}, "needs 2 approvals from other people"),
        ({"reviewers": ["reviewer-a", "reviewer-a"]}, "needs 2 approvals from other people"),
        ({"reviewers": ["reviewer-a", "Reviewer-A"]}, "differ only in case"),
        ({"reviewers": ["reviewer-a", "nobody"]}, "has no user 'nobody'"),
        ({"annotators": "../up"}, "not a CVAT user name"),
        ({"into": "model"}, "holds other masks"),
        ({"meaning": "affected"}, "both active and affected"),
        ({"every": None, "lowest_confidence": 2}, "has no confidence"),
        ({"random": 2}, "one of --every"),
        ({"blind": True, "as_is": True}, "cannot be --blind"),
        ({"org": "elsewhere"}, "no organisation 'elsewhere'"),
    ],
)
def test_a_faulty_push_leaves_no_trace(filmed, cvat, changes, cause):
    before = snapshot(filmed)
    with pytest.raises(fs.InputError, match=cause):
        push(filmed, **changes)
    assert (snapshot(filmed), cvat.tasks) == (before, {})


def test_the_number_of_approvals_changes_only_on_request(filmed, in_review):
    in_review[0].approve()
    fs.review_pull(filmed)
    with pytest.raises(fs.InputError, match="needs 2 approvals"):
        push(filmed, approvals=1)
    push(filmed, approvals=1, overwrite=True)
    assert accepted(filmed) == expected(0, 4, 8)
