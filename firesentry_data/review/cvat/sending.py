"""Making a task on the server. Each step first looks at what is there, so any of them can be cut off and run again."""

import json
import time
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from cvat_sdk import models
from cvat_sdk.core.uploading import DataUploader

from firesentry_data.review.channel import LABELS, Parcel, Remark
from firesentry_data.review.cvat.annotations import annotations_of
from firesentry_data.review.cvat.session import Session
from firesentry_data.review.cvat.transport import AGAIN, ServerError, one_line, pauses
from firesentry_data.review.shapes import mask_points
from firesentry_data.spec.review_options import FIRE_LABEL

FRAMES_PER_JOB = 100
LARGEST_REQUEST = 10 * 2**20  # a larger archive goes up in parts, each with its own deadline and retries
_IMAGE_QUALITY = 95  # of the JPEG copy that the browser shows
_CORNER = [4.0, 4.0, 24.0, 4.0, 24.0, 24.0, 4.0, 24.0]


def frame_names(session: Session, task: int) -> tuple[list[str], set[int]]:
    """The file name of each frame, and the frames that were deleted."""
    meta = session.api.tasks_api.retrieve_data_meta(task)[0]
    return [PurePosixPath(frame.name).name for frame in meta.frames], set(meta.deleted_frames)


def jobs_of(session: Session, task: int) -> list[Any]:
    """Without ground-truth and replica jobs, which someone may have added."""
    return [job for job in session.listed(session.api.jobs_api, task_id=task) if str(job.type) == "annotation"]


def _failure(session: Session, request_id: str) -> str | None:
    """Wait for the server to process the pictures, and return why that failed."""
    deadline = time.monotonic() + session.timeout_s
    for pause_s in pauses():
        request = session.api.requests_api.retrieve(request_id)[0]
        if str(request.status) in ("finished", "failed"):
            break
        if time.monotonic() + pause_s > deadline:
            raise ServerError(f"{session.url} is still processing the pictures. See --timeout. {AGAIN}")
        time.sleep(pause_s)
    return one_line(request.get("message") or "no reason", session.secrets) if str(request.status) == "failed" else None


def _begun(session: Session, name: str) -> int | None:
    """The task that an earlier try made, if it got its pictures. One without them holds no work, and is removed."""
    tasks = session.api.tasks_api
    for task in session.listed(tasks, name=name):
        if task.name != name:
            continue
        if not task.get("size"):
            for request in session.listed(session.api.requests_api, task_id=task.id, action="create"):
                _failure(session, request.id)
        if tasks.retrieve(task.id)[0].get("size"):
            return task.id
        tasks.destroy(task.id)
    return None


def _create(session: Session, parcel: Parcel) -> int:
    tasks, name = session.api.tasks_api, parcel.plan.task
    with TemporaryDirectory() as folder:
        archive = Path(folder, "images.zip")
        parcel.write_pictures(archive)
        labels = [models.PatchedLabelRequest(**label) for label in LABELS]
        task = tasks.create(models.TaskWriteRequest(name, labels=labels, segment_size=FRAMES_PER_JOB, overlap=0))[0].id
        url = session.client.api_map.make_endpoint_url(tasks.create_data_endpoint.path, kwsub={"id": task})
        uploader = DataUploader(session.client, max_request_size=LARGEST_REQUEST)
        reply = uploader.upload_files(url, [archive], image_quality=_IMAGE_QUALITY, sorting_method="lexicographical")
    if failure := _failure(session, json.loads(reply.data)["rq_id"]):
        raise ServerError(f"{session.url} could not process the pictures of {name}: {failure}. {AGAIN}")
    return task


def _put_masks(session: Session, task: int, parcel: Parcel) -> None:
    tasks, frames = session.api.tasks_api, {name: at for at, name in enumerate(frame_names(session, task)[0])}
    if set(frames) != {item.name for item in parcel.plan.items}:
        raise ServerError(f"Task {task} at {session.url} does not hold the pictures that were sent. Delete it.")
    # PUT replaces everything, so it must not follow anyone's work.
    if any(kind for _, kind in annotations_of(tasks, task)):
        return
    label = next(each.id for each in session.listed(session.api.labels_api, task_id=task) if each.name == FIRE_LABEL)
    shapes = [
        models.LabeledShapeRequest("mask", label, frames[name], points=[*map(float, points)], source="auto")
        for name, mask in parcel.masks()
        if (points := mask_points(mask))
    ]
    if shapes:
        tasks.update_annotations(task, labeled_data_request=models.LabeledDataRequest(shapes=shapes))


def raise_issues(session: Session, task: int, reasons: list[Remark]) -> None:
    """Put each reason on its frame, unless it is there."""
    if not reasons:
        return
    frames = {name: at for at, name in enumerate(frame_names(session, task)[0])}
    for job in jobs_of(session, task):
        issues = {issue.id: issue.frame for issue in session.listed(session.api.issues_api, job_id=job.id)}
        comments = session.listed(session.api.comments_api, job_id=job.id)
        shown = {(issues.get(comment.issue), comment.message) for comment in comments}
        for reason in reasons:
            frame, text = frames.get(reason.name, -1), reason.text.strip()
            if job.start_frame <= frame <= job.stop_frame and (frame, text) not in shown:
                session.api.issues_api.create(models.IssueWriteRequest(frame, [*reason.where] or _CORNER, job.id, text))


def send(session: Session, parcel: Parcel, reasons: list[Remark]) -> int:
    """Return the task's id. Its jobs are assigned last, so no one sees it half made."""
    plan = parcel.plan
    person = session.user_id(plan.person)
    task = _begun(session, plan.task) or _create(session, parcel)
    jobs = jobs_of(session, task)
    if not any(job.get("assignee") for job in jobs):
        _put_masks(session, task, parcel)
    raise_issues(session, task, reasons)
    stage = models.JobStage("validation" if plan.kind == "review" else "annotation")
    for job in jobs:
        if not job.get("assignee"):
            change = models.PatchedJobWriteRequest(assignee=person, stage=stage, state=models.OperationStatus("new"))
            session.api.jobs_api.partial_update(job.id, patched_job_write_request=change)
    return task
