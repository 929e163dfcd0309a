"""Routes for review. They show the ledger and add to it, and hold none of its rules."""

from typing import Any

from fastapi import APIRouter

from firesentry_data.review.events import FrameId
from firesentry_data.review.ledger import Ledger
from firesentry_data.spec.documents import Document
from firesentry_data.spec.errors import explained
from firesentry_data.spec.review import Picking
from firesentry_data.spec.store import FIRE
from firesentry_data.steps.review import review_push
from firesentry_data.steps.reviewing import judging, results
from firesentry_data.steps.reviewing.frames import Located
from firesentry_data.steps.reviewing.setup import review_named
from firesentry_data.store import ledger as journals
from firesentry_data.store.locations import local
from firesentry_data.viewer import drawing
from firesentry_data.viewer.site import Json, Site, TheFrame, TheRegion, TheSite

router = APIRouter(prefix="/review")


class Start(Document):
    layer: str
    picked_by: Picking
    number: int
    annotators: list[str]
    reviewers: list[str]
    approvals: int


class Word(Document):
    """What a person says to the mask of that hash."""

    mask: str
    person: str
    reason: str | None = None
    """Given to reject it."""


def _read(site: Site, into: str) -> Located:
    located = site.reviews[into] = Located(site.store, Ledger.read(site.root, review_named(site.root, into)))
    return located


def _described(located: Located, frame: FrameId) -> Json:
    standing, settings = located.ledger.frames[frame], located.ledger.settings
    state = standing.state(settings)
    return {
        "frame": located.numbers[frame],
        "state": state,
        "mask": standing.mask,
        "layer": standing.picked.layer,
        "approvals": standing.approvals(settings),
        "due": standing.reviewers_due(settings) if state == "review" else [],
        "verdicts": [
            each.model_dump(include={"reviewer", "approved", "reason"}) for each in standing.verdicts.values()
        ],
    }


@router.get("/names")
def names(site: TheSite) -> list[str]:
    return journals.names(site.root)


@router.get("/frames")
def frames(site: TheSite, region: TheRegion, into: str) -> Json:
    located, write = _read(site, into), site.layer_writes.get(into)
    own = sorted((each for each in located.numbers if each.region == region.name), key=located.numbers.__getitem__)
    error = write.exception() if write and write.done() else None
    return {
        **located.ledger.settings.model_dump(include={"approvals", "annotators", "reviewers", "server"}),
        "frames": [_described(located, frame) for frame in own],
        "problem": error and f"The verdicts are saved, but the layer was not written: {explained(error)}",
    }


@router.get("/mask")
def frozen_mask(site: TheSite, region: TheRegion, frame: TheFrame, into: str, mask: str) -> str:
    """The ledger's, which the layer that it came from may no longer hold."""
    located = site.reviews.get(into) or _read(site, into)
    return drawing.path(results.on_grid(located, judging.frame_shown(located, region.name, frame, mask)) == FIRE)


@router.post("/start")
def start(site: TheSite, region: TheRegion, into: str, asked: Start) -> None:
    pick: dict[str, Any] = {asked.picked_by.replace("-", "_"): asked.number}
    team = asked.model_dump(include={"annotators", "reviewers", "approvals"})
    review_push(
        local(site.root), layer=asked.layer, into=into, regions=region.name, as_is=True, offline=True, **pick, **team
    )


@router.post("/verdict")
def verdict(site: TheSite, region: TheRegion, frame: TheFrame, into: str, word: Word) -> None:
    judging.judge(local(site.root), into, region.name, frame, word.mask, word.person, word.reason)
    _update_layer(site, into)


@router.post("/rework")
def rework(site: TheSite, region: TheRegion, frame: TheFrame, into: str, word: Word) -> None:
    judging.rework(local(site.root), into, region.name, frame, word.mask, word.person)
    _update_layer(site, into)


def _update_layer(site: Site, into: str) -> None:
    """In the background, since the whole layer is written and the next frame need not wait for that."""
    if waiting := site.layer_writes.get(into):
        waiting.cancel()
    site.layer_writes[into] = site.layer_writer.submit(judging.update_layer, local(site.root), into)
