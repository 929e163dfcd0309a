"""Taking a region's frames into a review."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from firesentry_data.review import events
from firesentry_data.review.ledger import Ledger
from firesentry_data.review.planning import Pick
from firesentry_data.spec import review_options as options
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning
from firesentry_data.spec.store import CONFIDENCE_PREFIX, FIRE, Flag, check_name
from firesentry_data.steps.reviewing.frames import frame_id, grid_id
from firesentry_data.steps.reviewing.pictures import Camera
from firesentry_data.steps.reviewing.results import is_reviewed
from firesentry_data.store import layers
from firesentry_data.store.dataset import Region
from firesentry_data.store.sources import moments_of

log = logging.getLogger(__name__)


def chosen_pick(every: int | None, random: int | None, lowest_confidence: int | None, seed: int) -> Pick:
    if sum(each is not None for each in (every, random, lowest_confidence)) > 1:
        raise InputError("Pick frames with one of --every, --random and --lowest-confidence.")
    if lowest_confidence:
        return Pick("lowest-confidence", lowest_confidence)
    return Pick("random", random, seed) if random else Pick("every", every or options.EVERY)


def check_target(into: str, regions: list[Region], reviews: list[str]) -> None:
    check_name(into, "layer", [*reviews, *(name for region in regions for name in region.layers)])
    for region in regions:
        if into in region.layers and not (into in reviews and is_reviewed(region.layer(into))):
            raise InputError(f"Layer {into!r} of region {region.name} holds other masks. Choose another --into.")


def common_meaning(
    named: Meaning | None, old: events.Settings | None, regions: list[Region], layer: str | None, blind: bool
) -> Meaning:
    own = [region.layer(layer).attrs["meaning"] for region in regions if layer and not (blind and (named or old))]
    found = {*own, *filter(None, [named, old.meaning if old else None])}
    if len(found) > 1:
        raise InputError("One review cannot hold both active and affected fire. See --meaning, or use another --into.")
    return found.pop() if found else "affected"


def pick_frames(region: Region, span: range, pick: Pick, layer: str | None) -> list[int]:
    """Among the frames that `layer` has labelled, and that are neither blank nor in transit. Raises InputError."""
    frames = np.array(sorted(layers.labelled_frames(region.layer(layer)) & set(span)) if layer else span, int)
    confidence = None
    if pick.how == "lowest-confidence":
        if not layer:
            raise InputError("--lowest-confidence needs the --layer whose confidence it goes by.")
        if CONFIDENCE_PREFIX + layer not in region.arrays:
            raise InputError(
                f"Layer {layer!r} of region {region.name} has no confidence: only `annotate` records one. "
                "Pick with --every or --random."
            )
        confidence = region[CONFIDENCE_PREFIX + layer].read()
    return pick.among(frames, region["flags"].read() & int(Flag.BLANK | Flag.TRANSIT) == 0, confidence)


@dataclass(frozen=True)
class Entry:
    """How frames start out."""

    pick: Pick
    layer: str | None
    """The pre-annotations; None for blind labelling."""
    as_is: bool

    def events(
        self, ledger: Ledger, camera: Camera, frames: list[int], annotators: list[str]
    ) -> Iterator[events.Event]:
        """For those of `frames` that are new to the review. Each annotator gets one stretch of them."""
        region, moments = camera.region, moments_of(camera.region)
        if not moments:
            raise InputError(f"Region {region.name} was made from no footage, by which a review would know its frames.")
        new = {number: frame for number in frames if (frame := frame_id(region, number, moments)) not in ledger.frames}
        views = [camera.best_view(number) for number in new]
        if coarse := sum(view.size == region.grid_shape for view in views) * camera.is_finer:
            log.warning(
                "Region %s: %d frames go out at the store's %d×%d, because their footage was not found. "
                "For full size, push to another --into with --footage.",
                *(region.name, coarse, *region.grid_shape[::-1]),
            )
        for position, (view, frame) in enumerate(zip(views, new.values(), strict=True)):
            stored = region.layer(self.layer)[view.frame] if self.layer else None
            start = None if stored is None else ledger.journal.freeze(view.mask(stored))
            yield events.Picked(
                frame=frame,
                number=view.frame,
                annotator=annotators[position * len(annotators) // len(views)],
                picked_by=self.pick.how,
                size=view.size,
                to_camera=view.to_camera.tolist(),
                layer=self.layer,
                start_mask=start,
                grid_mask=None if stored is None else ledger.journal.freeze(stored == FIRE),
                grid=grid_id(region, view.frame),
            )
            if self.as_is and start:
                yield events.Finished(frame=frame, mask=start, annotators=[])
