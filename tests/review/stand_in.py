"""As much of CVAT's API as a review uses, in memory. Request bodies must pass cvat-sdk's own models.

It follows the SDK's schema and CVAT's source, and has never been compared with a running server.
"""

import io
import json
import re
from email.parser import BytesParser
from itertools import count
from zipfile import ZipFile

import numpy as np
from cvat_sdk import models
from cvat_sdk.api_client import Configuration
from cvat_sdk.api_client.model_utils import validate_and_convert_types
from cvat_sdk.masks import decode_mask, encode_mask
from PIL import Image

USERS = ["manager", "annotator-a", "annotator-b", "reviewer-a", "reviewer-b", "reviewer-c"]
TOKEN, PASSWORD, SESSION, CSRF, ORG = "t0ken-s3cret", "passw0rd-s3cret", "s3ssion-s3cret", "csrf-value", "burns"
PAGE_SIZE = 2
_DATE = "2025-01-01T00:00:00Z"
_CONFIGURATION = Configuration()
_ROUTES = []


def route(method, pattern):
    return lambda handler: _ROUTES.append((method, re.compile(f"/api/{pattern}/?"), handler))


def checked(body, model):
    assert set(body) <= set(model.openapi_types), f"unknown keys for {model.__name__}"
    validate_and_convert_types(json.loads(json.dumps(body)), (model,), ["body"], True, True, _CONFIGURATION)
    return body


def user(name):
    return name and {"id": USERS.index(name) + 1, "username": name}


class Task:
    """With what people do to it in CVAT's pages."""

    def __init__(self, cvat, fields, org):
        self.cvat, self.id, self.name, self.org = cvat, next(cvat.ids), fields["name"], org
        self.segment_size, self.labels = (
            fields["segment_size"],
            {each["name"]: next(cvat.ids) for each in fields["labels"]},
        )
        self.upload, self.files, self.names, self.jobs, self.request = b"", {}, [], [], None
        self.shapes, self.tracks, self.tags, self.deleted = [], [], [], []

    def process(self):
        with ZipFile(io.BytesIO(self.upload)) as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
        self.names = sorted(name for name in self.files if not name.startswith("related_images/"))
        for start in range(0, len(self.names), self.segment_size):
            job = {"id": next(self.cvat.ids), "task_id": self.id, "type": "annotation", "issues": {}, "labels": {}}
            frames = {"start_frame": start, "stop_frame": min(start + self.segment_size, len(self.names)) - 1}
            self.jobs.append(job | frames | {"assignee": None, "stage": "annotation", "state": "new"})

    def picture(self, name):
        return np.asarray(Image.open(io.BytesIO(self.files[name])))

    def mask(self, frame):
        height, width = self.picture(self.names[frame]).shape[:2]
        masks = [each["points"] for each in self.shapes if each["frame"] == frame]
        return decode_mask(masks[0] if masks else [1, 0, 0, 0, 0], image_height=height, image_width=width)

    def add(self, frame, type, points, label="fire", **more):
        self.shapes.append({"type": type, "frame": frame, "points": points, "label_id": self.labels[label], **more})

    def draw(self, frame, mask):
        self.shapes = [each for each in self.shapes if each["frame"] != frame]
        if mask.any():
            self.add(frame, "mask", encode_mask(mask))

    def complete(self):
        for job in self.jobs:
            job["state"] = "completed"

    def say(self, frame, message, by=None, position=(1.0, 2.0, 3.0, 4.0)):
        job = next(job for job in self.jobs if job["start_frame"] <= frame <= job["stop_frame"])
        owner, number = user(by) or job["assignee"], next(self.cvat.ids)
        issue = {"id": number, "frame": frame, "job": job["id"], "owner": owner, "position": position, "comments": {}}
        self.cvat.issues.append(issue)
        self.reply(issue, message, owner["username"])
        return issue

    def reply(self, issue, message, by):
        comment = {"id": next(self.cvat.ids), "issue": issue["id"], "job": issue["job"], "message": message}
        self.cvat.comments.append(comment | {"owner": user(by)})

    def approve(self):
        for job in self.jobs:
            self.say(job["start_frame"], "approve rest")
        self.complete()

    def said(self):
        frames = {issue["id"]: issue["frame"] for issue in self.cvat.issues}
        own = {job["id"] for job in self.jobs}
        return [(frames[each["issue"]], each["message"]) for each in self.cvat.comments if each["job"] in own]

    def describe(self):
        summaries = {"jobs": {"completed": 0, "validation": 0}, "labels": {}}
        return {"id": self.id, "name": self.name, **summaries} | ({"size": len(self.names)} if self.names else {})


class Cvat:
    def __init__(self):
        self.ids, self.tasks, self.issues, self.comments = count(1), {}, [], []
        self.removed = set()
        self.version, self.processing, self.signed_in, self.url = "2.80.0", "finished", False, ""

    def task(self, *words):
        """The one task whose name has these words."""
        (found,) = (each for each in self.tasks.values() if set(words) <= set(each.name.split("_")))
        return found

    def job(self, number):
        return next((task, job) for task in self.tasks.values() for job in task.jobs if job["id"] == number)

    def answer(self, request):
        """A status, a body and perhaps headers."""
        cookies = f"sessionid={SESSION}" in request.headers.get("Cookie", "") and self.signed_in
        session = cookies and (request.command == "GET" or request.headers.get("X-CSRFToken") == CSRF)
        known = session or request.headers.get("Authorization") == f"Bearer {TOKEN}"
        if not known and request.route not in ("/api/server/about", "/api/auth/login"):
            return 401, {"detail": f"Invalid token: {request.headers.get('Authorization')}"}
        for method, pattern, handler in _ROUTES:
            if method == request.command and (match := pattern.fullmatch(request.route)):
                numbers = [*map(int, match.groups())]
                if "tasks/(" in pattern.pattern:
                    if numbers[0] not in self.tasks:
                        return 404, {"detail": "Not found."}
                    numbers = [self.tasks[numbers[0]]]
                return handler(self, request, *numbers)
        raise AssertionError(f"no route for {request.command} {request.route}")

    def visible(self, request):
        """A list that is asked for in the wrong organisation is empty."""
        return [task for task in self.tasks.values() if task.org == request.headers.get("X-Organization")]


def paged(request, rows, **fields):
    """Newest first. `fields` maps a query's key to a row's."""
    for key, field in fields.items():
        rows = [row for row in rows if key not in request.query or str(row[field]) == request.query[key]]
    end = int(request.query.get("page", 1)) * PAGE_SIZE
    following = "http://stand-in.invalid/next" if end < len(rows) else None
    return 200, {"count": len(rows), "next": following, "results": rows[::-1][end - PAGE_SIZE : end]}


@route("GET", "server/about")
def _(cvat, request):
    return 200, {"name": "CVAT", "description": "", "version": cvat.version, "logo_url": "", "subtitle": ""}


@route("POST", "auth/login")
def _(cvat, request):
    if checked(request.json, models.LoginSerializerExRequest) != {"username": "manager", "password": PASSWORD}:
        return 400, {"non_field_errors": ["Unable to log in with provided credentials."]}
    cvat.signed_in = True
    return (
        200,
        {"key": "k"},
        [("Set-Cookie", f"sessionid={SESSION}; Path=/"), ("Set-Cookie", f"csrftoken={CSRF}; Path=/")],
    )


@route("POST", "auth/logout")
def _(cvat, request):
    cvat.signed_in = False
    return 200, {"detail": "Successfully logged out."}


@route("GET", "users/self")
def _(cvat, request):
    return 200, user("manager") | {"groups": []}


@route("GET", "users")
def _(cvat, request):
    return paged(
        request, [user(name) | {"groups": []} for name in USERS if name not in cvat.removed], username="username"
    )


@route("GET", "organizations")
def _(cvat, request):
    return paged(request, [{"id": 1, "slug": ORG, "owner": user("manager")}], slug="slug")


@route("GET", "tasks")
def _(cvat, request):
    return paged(request, [task.describe() for task in cvat.visible(request)], name="name")


@route("POST", "tasks")
def _(cvat, request):
    task = Task(cvat, checked(request.json, models.TaskWriteRequest), request.headers.get("X-Organization"))
    cvat.tasks[task.id] = task
    return 201, task.describe()


@route("GET", r"tasks/(\d+)")
def _(cvat, request, task):
    return 200, task.describe()


@route("DELETE", r"tasks/(\d+)")
def _(cvat, request, task):
    del cvat.tasks[task.id]
    return 204, b""


@route("POST", r"tasks/(\d+)/data")
def _(cvat, request, task):
    assert task.request is None, "a task takes data once"
    if "Upload-Start" in request.headers:
        return 202, b""
    if "Upload-Length" in request.headers:
        return 201, b"", [("Location", f"{cvat.url}/api/tasks/{task.id}/data/part"), ("Upload-Filename", "images.zip")]
    if "Upload-Multiple" in request.headers:
        form = BytesParser().parsebytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body)
        (task.upload,) = (part.get_payload(decode=True) for part in form.get_payload() if part.get_filename())
        return 200, b""
    checked(request.json, models.DataRequest)
    task.request = f"action=create&target=task&target_id={task.id}"
    return 202, {"rq_id": task.request}


@route("PATCH", r"tasks/(\d+)/data/part")
def _(cvat, request, task):
    fits = int(request.headers["Upload-Offset"]) == len(task.upload)
    task.upload += request.body if fits else b""
    return 204 if fits else 409, b"", [("Upload-Offset", len(task.upload))]


@route("HEAD", r"tasks/(\d+)/data/part")
def _(cvat, request, task):
    return 200, b"", [("Upload-Offset", len(task.upload))]


def _processing(cvat, task):
    if cvat.processing == "finished" and not task.names:
        task.process()
    operation = {"type": "create:task", "target": "task"}
    fields = {"id": task.request, "task_id": task.id, "status": cvat.processing, "message": "No space left on device"}
    return fields | {"operation": operation, "created_date": _DATE}


@route("GET", r"requests/action=create&target=task&target_id=(\d+)")
def _(cvat, request, number):
    return 200, _processing(cvat, cvat.tasks[number])


@route("GET", "requests")
def _(cvat, request):
    return paged(
        request, [_processing(cvat, task) for task in cvat.visible(request) if task.request], task_id="task_id"
    )


@route("GET", r"tasks/(\d+)/data/meta")
def _(cvat, request, task):
    frames = [{"name": name, "related_files": 0} for name in task.names]
    return 200, {"chunks_updated_date": _DATE, "frames": frames, "deleted_frames": task.deleted}


@route("GET", "labels")
def _(cvat, request):
    rows = [
        {"id": n, "name": name, "task_id": task.id} for task in cvat.visible(request) for name, n in task.labels.items()
    ]
    return paged(request, rows, task_id="task_id")


@route("GET", r"tasks/(\d+)/annotations")
def _(cvat, request, task):
    return 200, {"version": 0, "shapes": task.shapes, "tracks": task.tracks, "tags": task.tags}


@route("PUT", r"tasks/(\d+)/annotations")
def _(cvat, request, task):
    for shape in checked(request.json, models.LabeledDataRequest)["shapes"]:
        assert checked(shape, models.LabeledShapeRequest)["label_id"] in task.labels.values()
        assert shape["type"] != "mask" or any(shape["points"][1:-4:2]), "CVAT refuses an empty mask"
    task.shapes, task.tracks, task.tags = request.json["shapes"], [], []
    return 200, b""


@route("GET", "jobs")
def _(cvat, request):
    return paged(request, [job for task in cvat.visible(request) for job in task.jobs], task_id="task_id")


@route("PATCH", r"jobs/(\d+)")
def _(cvat, request, number):
    job, change = cvat.job(number)[1], checked(request.json, models.PatchedJobWriteRequest)
    job |= change | ({"assignee": user(USERS[change["assignee"] - 1])} if "assignee" in change else {})
    return 200, job


@route("GET", r"jobs/(\d+)/annotations")
def _(cvat, request, number):
    task, job = cvat.job(number)
    body = {}
    for kind in ("shapes", "tracks", "tags"):
        body[kind] = [each for each in getattr(task, kind) if job["start_frame"] <= each["frame"] <= job["stop_frame"]]
    return 200, checked(body, models.LabeledData)


@route("GET", "issues")
def _(cvat, request):
    return paged(request, cvat.issues, job_id="job")


@route("POST", "issues")
def _(cvat, request):
    body = checked(request.json, models.IssueWriteRequest)
    return 201, cvat.job(body["job"])[0].say(body["frame"], body["message"], "manager", body["position"])


@route("GET", "comments")
def _(cvat, request):
    return paged(request, cvat.comments, job_id="job")
