"""A job's annotations, as the server sends them. The SDK's models check every number in Python, and take minutes."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from firesentry_data.review.shapes import Shape
from firesentry_data.review.tracks import Tracks
from firesentry_data.spec.documents import first_problem
from firesentry_data.spec.errors import InputError


class _Owner(BaseModel):
    label_id: int
    group: int | None = None


class _Keyframe(BaseModel):
    frame: int
    type: str
    points: list[float] | None = None
    z_order: int | None = None
    rotation: float | None = None
    outside: bool | None = None


class _Plain(_Keyframe, _Owner):
    type: str = "tag"


class _Track(_Owner):
    shapes: list[_Keyframe]


class Annotations(BaseModel):
    shapes: list[_Plain]
    tracks: list[_Track]
    tags: list[_Plain]

    def on_frames(self, frames: range, labels: dict[int, str]) -> Iterator[tuple[int, Shape]]:
        """Each shape with its frame, plain shapes before tracks as CVAT paints them. Raises InputError."""

        def shape(each: _Keyframe, owner: _Owner) -> Shape:
            if owner.label_id not in labels:  # it might be fire
                raise InputError(f"A shape on frame {each.frame} has a label that its task does not list. Pull again.")
            z_order, rotation, group = each.z_order or 0, each.rotation or 0.0, owner.group or 0
            label = labels[owner.label_id]
            return Shape(each.type, label, each.points or (), z_order, rotation, group, bool(each.outside))

        yield from ((each.frame, shape(each, each)) for each in (*self.shapes, *self.tags) if not each.outside)
        tracks = Tracks()
        for track in self.tracks:
            tracks.add({each.frame: shape(each, track) for each in track.shapes}, frames)
        yield from ((frame, each) for frame in frames for each in tracks.at(frame))


def annotations_of(api: Any, number: int) -> Annotations:
    """Of a task or a job, whichever `api` is for. Raises InputError."""
    try:
        return Annotations.model_validate_json(api.retrieve_annotations(number, _parse_response=False)[1].data)
    except ValidationError as error:
        raise InputError(
            f"The server's annotations of task or job {number} cannot be read: {first_problem(error)}"
        ) from None
