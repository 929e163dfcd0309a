"""Each fault ends in a retry or a clear message, and no one's work is lost."""

import logging
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cvat_sdk.core import uploading

import firesentry_data as fs
from firesentry_data.review.cvat import sending, session, transport
from tests.making import number_of, snapshot
from tests.review.loopback import Fault, serving
from tests.review.scenes import DRAWN, DRAWN_ON_GRID, accepted, expected, push, waits
from tests.review.stand_in import ORG, PASSWORD, SESSION, TOKEN


def assert_one_whole_task(cvat):
    (task,) = cvat.tasks.values()
    assert [number_of(task.picture(name)) for name in task.names] == [0, 4, 8]
    assert len(task.shapes) == 2
    assert task.jobs[0]["assignee"]["username"] == "annotator-a"


WRITES = [("POST /api/tasks$", 0), *(("POST .*/data", after) for after in range(3)), ("PUT", 0), ("PATCH /api/jobs", 0)]


@pytest.mark.parametrize("action", ["cut", "lost"])
@pytest.mark.parametrize(("pattern", "after"), WRITES)
def test_a_connection_lost_at_any_write_is_retried(filmed, cvat, pattern, after, action):
    cvat.faults = [fault := Fault(pattern, action, after=after)]
    push(filmed)
    assert fault.after < 0
    assert_one_whole_task(cvat)


def test_a_push_that_gave_up_is_finished_later_without_undoing_work(filmed, cvat):
    cvat.faults = [Fault("PATCH /api/jobs", "lost"), Fault("GET /api/tasks$", "cut", math.inf, after=1)]
    with pytest.raises(fs.FireSentryError, match=r"was lost while making the task .* run the command again"):
        push(filmed)
    assert fs.review_status(filmed).waiting[0].address is None
    cvat.faults = []
    cvat.task("annotation-1").draw(0, DRAWN)
    push(filmed)
    assert_one_whole_task(cvat)
    assert np.array_equal(cvat.task("annotation-1").mask(0), DRAWN)


def test_a_large_archive_goes_up_in_parts(filmed, cvat, monkeypatch, capfd):
    monkeypatch.setattr(sending, "LARGEST_REQUEST", 100)
    monkeypatch.setattr(uploading, "TUS_CHUNK_SIZE", 300)
    cvat.faults = [Fault("PATCH .*/part", "lost", after=1)]
    push(filmed)
    assert_one_whole_task(cvat)
    assert sum(line.startswith("HEAD") for line in cvat.requests) == 1
    assert capfd.readouterr().err == ""


def test_the_token_does_not_follow_an_upload_to_another_address(filmed, cvat, monkeypatch):
    monkeypatch.setattr(sending, "LARGEST_REQUEST", 100)
    with serving() as other:
        cvat.url = other.url  # what the server believes its address to be
        push(filmed)
    assert other.requests == []
    assert_one_whole_task(cvat)


def test_429_and_503_are_waited_out(filmed, cvat, monkeypatch):
    slept = []
    monkeypatch.setattr(transport.time, "sleep", slept.append)
    cvat.faults = [
        Fault("POST /api/tasks$", (429, {"detail": "Throttled."}, [("Retry-After", 7)])),
        Fault("POST .*/data", (503, b"<html>\xff down</html>"), 5, after=1),
        Fault("GET /api/jobs", (502, b"<html>"), 2),
    ]
    push(filmed)
    assert_one_whole_task(cvat)
    assert slept[0] == 7
    assert len(slept) == 8


@pytest.mark.parametrize(
    ("pattern", "action", "cause"),
    [
        ("POST /api/tasks$", (503, b"<html>\xff</html>", [("Retry-After", 3600)]), r"answered 503 .*\.\nIt is busy"),
        ("POST /api/tasks$", (403, {"detail": "No permission."}), "No permission.\n.* supervisor"),
        ("POST /api/tasks$", (400, {"name": ["Too long."]}), "name: Too long"),
        ("POST /api/tasks$", (400, ["Limit reached."]), ": Limit reached"),
        ("POST /api/tasks$", (500, b"plain words"), ": plain words"),
        ("about", (200, b"<html>Welcome</html>"), "did not answer as a supported CVAT"),
        ("about", (200, {"version": "2.80.0"}), "did not answer as a supported CVAT .* 'name'"),
        ("about", (301, b"", [("Location", "/elsewhere")]), "redirects to /elsewhere"),
    ],
)
def test_refusals_are_short_and_name_the_cause(filmed, cvat, pattern, action, cause):
    cvat.faults = [Fault(pattern, action, math.inf)]
    with pytest.raises(fs.FireSentryError, match=cause) as raised:
        push(filmed)
    assert str(raised.value).count("\n") < 2


def test_a_silent_server_meets_the_deadline(filmed, cvat):
    cvat.faults = [Fault("about", "hang")]
    with pytest.raises(fs.FireSentryError, match="did not answer in time"):
        push(filmed, timeout=0.1)


@pytest.mark.parametrize(("state", "cause"), [("queued", "still processing"), ("failed", "No space left on device")])
def test_pictures_that_are_not_processed(filmed, cvat, monkeypatch, state, cause):
    cvat.processing = state
    monkeypatch.setattr(sending, "pauses", lambda: iter([0, 1000]))
    with pytest.raises(fs.FireSentryError, match=cause):
        push(filmed)
    cvat.processing = "finished"
    fs.review_pull(filmed)
    assert_one_whole_task(cvat)


def test_an_unsupported_version(filmed, cvat):
    cvat.version = "2.8.0"
    with pytest.raises(fs.FireSentryError, match=r"runs CVAT 2\.8\.0, and this cvat-sdk is for"):
        push(filmed)
    assert cvat.requests == ["GET /api/server/about"]
    push(filmed, any_version=True)
    assert_one_whole_task(cvat)


def test_an_organisation_is_named_once(filmed, cvat):
    push(filmed, org=ORG, approvals=0)
    assert cvat.task("annotation-1").org == ORG
    cvat.task("annotation-1").complete()
    fs.review_pull(filmed)
    assert accepted(filmed) == expected(0, 4, 8)


def test_secrets_are_never_stored_or_shown(filmed, cvat, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    push(filmed)
    monkeypatch.setenv("CVAT_ACCESS_TOKEN", "wr0ng-s3cret")
    with pytest.raises(fs.FireSentryError, match=r"Invalid token: Bearer \*\*\*.\nThe token or password is wrong"):
        fs.review_pull(filmed)
    with pytest.raises(fs.InputError, match="must hold no password") as raised:
        fs.review_pull(filmed, url=cvat.url.replace("//", f"//manager:{PASSWORD}@"))
    monkeypatch.delenv("CVAT_ACCESS_TOKEN")
    with pytest.raises(fs.InputError, match="set CVAT_ACCESS_TOKEN"):
        fs.review_pull(filmed)

    monkeypatch.setenv("CVAT_USERNAME", "manager")
    monkeypatch.setattr(session.sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(session.getpass, "getpass", lambda prompt: PASSWORD)
    cvat.task("annotation-1").complete()
    assert len(fs.review_pull(filmed).sent) == 2
    assert not cvat.signed_in
    everything = b"".join(snapshot(filmed.parent).values()) + f"{caplog.text}{raised.value}".encode()
    assert not any(secret.encode() in everything for secret in (TOKEN, PASSWORD, SESSION, "wr0ng"))


def test_a_review_moves_to_another_server_only_on_request(filmed, cvat):
    push(filmed)
    with serving() as other:
        with pytest.raises(fs.InputError, match=f"runs through --url {cvat.url}"):
            fs.review_pull(filmed, url=other.url)
        assert other.requests == []
        push(filmed, url=other.url, overwrite=True)
        assert_one_whole_task(other)


def test_a_deleted_frame_stays_unlabelled_and_shifts_no_other(filmed, cvat):
    push(filmed, approvals=0)
    task = cvat.task("annotation-1")
    task.deleted = [0]
    task.complete()
    status = fs.review_pull(filmed)
    assert "ir_000000.png was deleted" in status.notes[0]
    assert (status.regions["A"].frames["dropped"], status.waiting) == (1, [])
    assert accepted(filmed) == expected(4, 8)
    task.deleted = [1]
    fs.review_pull(filmed)
    assert accepted(filmed) == expected(0, 4, 8)


def test_a_deleted_task_is_sent_again_with_what_had_been_pulled(filmed, cvat):
    push(filmed)
    cvat.task("annotation-1").draw(2, DRAWN)
    fs.review_pull(filmed)
    cvat.tasks.clear()
    assert "was deleted" in fs.review_pull(filmed).notes[0]
    cvat.task("annotation-2").complete()
    fs.review_pull(filmed)
    cvat.task("reviewer-a").approve()
    cvat.task("reviewer-b").say(2, "approve")
    fs.review_pull(filmed)
    cvat.tasks.clear()
    assert waits(fs.review_pull(filmed)) == {("reviewer-b", "review"): [0, 4]}
    assert len(cvat.tasks) == 1
    assert accepted(filmed) == expected(8, at8=DRAWN_ON_GRID)


@pytest.mark.parametrize("status", [403, 404])
def test_a_task_that_cannot_be_read_is_not_taken_for_deleted_and_holds_up_no_other(filmed, cvat, status):
    push(filmed, annotators=["annotator-a", "annotator-b"], approvals=0)
    cvat.task("annotator-b").complete()
    cvat.faults = [Fault(f"tasks/{cvat.task('annotator-a').id}/", (status, {"detail": "No."}), math.inf)]
    pulled = fs.review_pull(filmed)
    assert (len(pulled.problems), pulled.sent) == (1, [])
    assert accepted(filmed) == expected(8)


def test_a_deleted_rework_task_holds_up_no_push(filmed, cvat):
    push(filmed, as_is=True, approvals=1, reviewers="reviewer-a")
    cvat.task("reviewer-a").say(0, "too wide")
    fs.review_pull(filmed)
    del cvat.tasks[cvat.task("rework-1").id]
    assert len(fs.review_push(filmed, layer="model", every=6).sent) == 1
    fs.review_pull(filmed)
    assert cvat.task("rework-2").said() == [(0, "reviewer-a: too wide")]


@pytest.mark.parametrize("already_sent", [False, True])
def test_rework_passes_on_when_its_annotators_account_is_removed(filmed, cvat, already_sent):
    push(filmed, as_is=True, approvals=1, reviewers="reviewer-a")
    cvat.task("reviewer-a").say(0, "too wide")
    if already_sent:
        fs.review_pull(filmed)
        cvat.task("rework-1").jobs[0]["assignee"] = None
    cvat.removed = {"annotator-a"}
    assert "Name another with `review push --annotator`" in fs.review_pull(filmed).problems[0]
    status = fs.review_push(filmed, layer="model", every=4, annotators="annotator-b")
    assert (status.problems, waits(status)["annotator-b", "rework"]) == ([], [0])
    rework = cvat.task("annotator-b")
    assert rework.said() == [(0, "reviewer-a: too wide")]
    rework.draw(0, DRAWN)
    rework.complete()
    fs.review_pull(filmed)
    cvat.task("review-2").approve()
    assert fs.review_pull(filmed).problems == []
    assert accepted(filmed) == expected(0, at0=DRAWN_ON_GRID)


def test_a_removed_reviewer_can_be_replaced(filmed, cvat):
    push(filmed, approvals=1, reviewers="reviewer-a")
    cvat.task("annotation-1").complete()
    cvat.removed = {"reviewer-a"}
    assert "review push --reviewer" in fs.review_pull(filmed).problems[0]
    status = push(filmed, approvals=1, reviewers="reviewer-b")
    assert (status.problems, waits(status)) == ([], {("reviewer-b", "review"): [0, 4, 8]})


def test_a_renamed_label_empties_no_mask(filmed, cvat):
    push(filmed, approvals=0)
    task = cvat.task("annotation-1")
    task.complete()
    fs.review_pull(filmed)
    task.labels["burned"] = task.labels.pop("fire")
    assert "no longer has the label 'fire'" in fs.review_pull(filmed).problems[0]
    assert accepted(filmed) == expected(0, 4, 8)


def test_two_pushes_at_once_make_one_task(filmed, cvat):
    with ThreadPoolExecutor() as pool:
        assert sorted(len(each.sent) for each in pool.map(push, [filmed] * 2)) == [0, 1]
    assert_one_whole_task(cvat)
