"""Routes for clicks: saving them, seeing what they do, and propagating them."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from firesentry_data.spec.documents import Document
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning
from firesentry_data.spec.prompts import Label
from firesentry_data.steps.annotating.correcting import Correction
from firesentry_data.steps.annotating.prompts import saved_prompts
from firesentry_data.store import layers
from firesentry_data.viewer import drawing
from firesentry_data.viewer.jobs import Status
from firesentry_data.viewer.site import Json, TheFrame, TheRegion, TheSite

router = APIRouter(prefix="/label")


def _correction(site: TheSite, region: TheRegion, layer: str, meaning: Meaning = "affected") -> Correction:
    return Correction(region, layer, site.sam2, meaning)


TheCorrection = Annotated[Correction, Depends(_correction)]


class Clicks(Document):
    object: int = Field(ge=0)
    points: list[tuple[float, float]]
    labels: list[Label]
    replaces: list[tuple[float, float]]
    """The points that the page showed before."""


class Run(Document):
    first: int = Field(ge=0)
    last: int = Field(ge=0)
    auto: bool


@router.get("/prompts")
def prompts(correction: TheCorrection) -> Json:
    region, layer = correction.region, correction.layer
    labelled = layers.labelled_frames(region.layer(layer)) if layer in region.layers else set()
    return {
        "file": saved_prompts(region, layer),
        "prompts": [each for each in correction.prompts if not each.automatic],
        "automatic": sum(each.automatic for each in correction.prompts),
        "unsaved": len(correction.unsaved),
        "next_object": correction.next_object,
        "auto": correction.settings.auto,
        "span": [min(labelled, default=0), max(labelled, default=region.frames - 1)],
    }


@router.put("/clicks")
def save(site: TheSite, correction: TheCorrection, frame: TheFrame, clicks: Clicks) -> None:
    # The run would end without these clicks, and seem to have ignored them.
    site.jobs.require_idle()
    correction.set_points(frame, clicks.object, clicks.points, clicks.labels, clicks.replaces)


@router.post("/restore")
def restore(site: TheSite, correction: TheCorrection) -> None:
    site.jobs.require_idle()
    correction.restore()


@router.post("/prepare")
def prepare(site: TheSite, correction: TheCorrection, frame: TheFrame) -> None:
    site.previewer.prepare(correction, frame)


@router.get("/outlines")
def outlines(site: TheSite, correction: TheCorrection, frame: TheFrame) -> dict[int, str]:
    found = site.previewer.outlines(correction, frame, correction.cues(frame))
    return {number: drawing.path(mask) for number, mask in found.items()}


@router.get("/removed")
def removed(site: TheSite, correction: TheCorrection, frame: TheFrame) -> str:
    return drawing.path(site.previewer.removed(correction, frame, correction.cues(frame)))


@router.post("/propagate")
def propagate(site: TheSite, correction: TheCorrection, run: Run) -> Status:
    if run.last < run.first:
        raise InputError(f"The last frame, {run.last}, comes before the first, {run.first}.")
    frames, region = slice(run.first, run.last + 1), correction.region.name
    return site.jobs.start(
        region, correction.layer, lambda progress: correction.propagate(frames, run.auto, site.device, progress)
    )


@router.post("/cancel")
def cancel(site: TheSite) -> None:
    site.jobs.cancel()
