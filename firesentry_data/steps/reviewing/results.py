"""What derives from a ledger: the layer of accepted masks, and prompts for SAM2."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from firesentry_data.geometry import grid
from firesentry_data.review.events import FrameId
from firesentry_data.spec.errors import OutputExistsError
from firesentry_data.spec.options import Progress
from firesentry_data.spec.prompts import MAX_POINTS, Prompt, written
from firesentry_data.spec.store import UNLABELLED
from firesentry_data.steps.reviewing.frames import Located, grid_id
from firesentry_data.store import layers, provenance
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import Region
from firesentry_data.store.outputs import write_file

STEP = "review"


def is_reviewed(layer: Array) -> bool:
    """Whether a review wrote all of it."""
    return all(each["step"] == STEP for each in provenance.records(layer.attrs))


@dataclass(frozen=True)
class _Derivation(layers.LayerUpdate):
    """Replaces the whole layer, since a frame can lose its acceptance."""

    def is_done(self, region: Region) -> bool:
        if self.layer not in region.layers:
            return not self.record["frames"]
        if not is_reviewed(region.layer(self.layer)):
            if not self.overwrite:
                raise OutputExistsError(f"Layer {self.layer!r} of region {region.name}")
            return False
        return not self.overwrite and provenance.made_by(region.layer(self.layer).attrs, self.record)

    def records_after(self, base: Array | None) -> list[provenance.Record]:
        return [self.record]


def on_grid(located: Located, frame: FrameId) -> np.ndarray:
    """A frame's finished mask as the layer would hold it."""
    standing, view, kept = located.ledger.frames[frame], located.view(frame), located.ledger.journal.mask
    assert standing.mask
    drawn, picked = kept(standing.mask), standing.picked
    stored = view.stored(drawn)
    if picked.start_mask and picked.grid_mask and picked.grid == grid_id(view.region, view.frame):
        # Resampling there and back would move edges and lose lone pixels that no one touched.
        untouched = ~view.touched(drawn ^ kept(picked.start_mask)) & (stored != UNLABELLED)
        stored[untouched] = kept(picked.grid_mask)[untouched]
    return stored


def write_layers(located: Located, overwrite: bool, progress: Progress) -> None:
    """Make the review's layer hold the accepted masks, and leave every other frame unlabelled."""
    ledger = located.ledger
    for region in located.regions():
        accepted = located.accepted(region.name)
        masks = {number: ledger.frames[frame].mask for number, frame in accepted.items()}
        settings = {"approvals": ledger.settings.approvals, "masks": provenance.fingerprint(masks)}
        record = provenance.record(STEP, settings, frames=layers.spans(list(accepted)), causal=False)
        update = _Derivation(ledger.name, ledger.settings.meaning, record, overwrite)
        with layers.write_layer(region, update) as opened:
            if opened:
                opened[0].base = None
                for done, (number, frame) in enumerate(accepted.items(), 1):
                    opened[0][number] = on_grid(located, frame)
                    progress(f"Writing region {region.name}", done, len(accepted))


def write_prompts(located: Located, path: Path, overwrite: bool) -> tuple[Path | None, list[str]]:
    """Write the points that people placed, on the grid. Returns the file, if there were any, and notes."""
    prompts, notes = [], []
    for frame in sorted(located.numbers, key=lambda each: (each.region, located.numbers[each])):
        view, objects = located.view(frame), defaultdict(list)
        placed = located.ledger.frames[frame].points.values()
        for x, y, on_fire, number in (each for own in placed for each in own.points):
            point = grid.transform(view.to_grid, np.array([[x, y]]))[0].round(2)
            if (point >= -0.5).all() and (point < np.array(view.region.grid_shape[::-1]) - 0.5).all():
                objects[number].append((point.tolist(), int(on_fire)))
            else:
                notes.append(f"A point on frame {view.frame} of region {frame.region} is off the grid, and left out.")
        for number, clicks in sorted(objects.items()):
            if len(clicks) > MAX_POINTS:  # each person's are within the limit, but not always their sum
                notes.append(f"Frame {view.frame} of region {frame.region} keeps its first {MAX_POINTS} points.")
            points, labels = map(list, zip(*clicks[:MAX_POINTS], strict=True))
            prompts.append(Prompt(region=frame.region, frame=view.frame, object=number, points=points, labels=labels))
    if not prompts:
        return None, [*notes, f"No one has placed a point, so {path} was not written."]
    content = written(prompts, path.parent).encode()
    if path.exists() and not overwrite and path.read_bytes() != content:
        raise OutputExistsError(path)
    write_file(path, content)
    return path, notes
