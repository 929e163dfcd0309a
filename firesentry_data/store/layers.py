"""Adding frames to a mask layer, and the record of which run labelled which frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.options import Meaning
from firesentry_data.spec.store import CONFIDENCE_PREFIX, LAYER_PREFIX, REGION_VARIABLES, UNLABELLED, check_name
from firesentry_data.store import integrity, provenance
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.store.groups import GroupWriter, coordinates
from firesentry_data.store.locations import local
from firesentry_data.store.provenance import Record
from firesentry_data.store.transaction import require_unchanged, transaction
from firesentry_data.store.writing import ArrayWriter


def to_stored(fire: np.ndarray, in_view: np.ndarray) -> np.ndarray:
    """A boolean mask as a layer keeps it: 0, 1, and 255 out of view."""
    return np.where(in_view, fire, np.uint8(UNLABELLED))


def spans(frames: Sequence[int] | set[int]) -> list[list[int]]:
    """Frame numbers as sorted [start, stop) pairs."""
    found: list[list[int]] = []
    for frame in sorted(frames):
        if found and found[-1][1] == frame:
            found[-1][1] += 1
        else:
            found.append([frame, frame + 1])
    return found


def _frames(record: Record) -> set[int]:
    return {frame for start, stop in record["frames"] for frame in range(start, stop)}


def labelled_frames(layer: Array) -> set[int]:
    """From the layer's provenance, without reading its pixels."""
    return set().union(*map(_frames, provenance.records(layer.attrs)))


def count_labelled(layer: Array) -> int:
    """How many `labelled_frames` there are. No frame is in two records."""
    return sum(stop - start for each in provenance.records(layer.attrs) for start, stop in each["frames"])


def layer_attrs(meaning: Meaning, records: list[Record]) -> dict[str, object]:
    """Each record holds its `frames` as spans, and whether it was `causal`."""
    return {"meaning": meaning, "causal": all(each["causal"] for each in records), **provenance.as_attrs(records)}


@dataclass(frozen=True)
class LayerUpdate:
    """What a step means to write into a layer."""

    layer: str
    meaning: Meaning
    record: Record
    overwrite: bool

    def is_done(self, region: Region) -> bool:
        """Whether this very job has labelled the frames. Raises if writing them would harm other work."""
        check_name(self.layer, "layer", region.layers)
        if self.layer not in region.layers:
            return False
        layer, wanted = region.layer(self.layer), _frames(self.record)
        records = provenance.records(layer.attrs)
        if layer.attrs["meaning"] != self.meaning:
            subject = f"Layer {self.layer!r} of region {region.name}"
            cause = f"holds {layer.attrs['meaning']} fire, and these masks are of {self.meaning} fire"
            if not labelled_frames(layer) <= wanted:
                raise InputError(f"{subject} {cause}. Choose another --layer.")
            if not self.overwrite:
                raise OutputExistsError(subject, cause, "Choose another --layer, or pass --overwrite to replace it.")
        if self.overwrite:
            return False
        if clash := wanted & set().union(*(_frames(each) for each in records if each["job"] != self.record["job"])):
            raise OutputExistsError(f"Frame {min(clash)} of layer {self.layer!r} in region {region.name}")
        return wanted <= labelled_frames(layer)

    def records_after(self, base: Array | None) -> list[Record]:
        earlier = provenance.records(base.attrs) if base is not None else []
        wanted = _frames(self.record)
        trimmed = [each | {"frames": spans(_frames(each) - wanted)} for each in earlier]
        return [each for each in trimmed if each["frames"]] + [self.record]


@contextmanager
def write_layer(
    region: Region, update: LayerUpdate, confidence: np.ndarray | None = None
) -> Iterator[tuple[ArrayWriter, Path] | None]:
    """Commit the frames that the caller writes, keeping the layer's others, when the block ends without an error.

    Yields the writer and the path for a checkpoint (see `Transaction.begin`), or None when the work is done already.
    `confidence` has a value for each of the region's frames, and is read when the block ends.
    """
    root, name = local(region.path.parent), LAYER_PREFIX + update.layer

    with transaction(root, f"{region.name}/{name}") as staged:
        # Another process may have written the layer while this one waited for the lock.
        current = open_store(root).region(region.name)
        if update.is_done(current):
            yield None
            return
        require_unchanged(root, region.name, region)
        base, spec = current.arrays.get(name), REGION_VARIABLES[LAYER_PREFIX]
        state = [update.record, region["ir"].checksum, None if base is None else base.checksum]
        checkpoint = staged.begin(provenance.fingerprint(state))
        attrs = layer_attrs(update.meaning, update.records_after(base)) | coordinates(spec, REGION_VARIABLES)
        # A damaged layer is mended by labelling all of it again, which must not depend on reading it.
        if base is not None and labelled_frames(base) <= _frames(update.record):
            own = {name, CONFIDENCE_PREFIX + update.layer} & current.arrays.keys()
            if any(integrity.chunk_problems([current[each] for each in own], root)):
                arrays = {each: array for each, array in current.arrays.items() if each not in own}
                base, current = None, replace(current, arrays=arrays)
        writer = ArrayWriter(staged.folder / region.name / name, spec, (region.frames, *region.grid_shape), attrs, base)
        yield writer, checkpoint
        writer.close()
        names = [name, *_write_confidence(current, update, confidence, staged.folder / region.name)]
        staged.commit([f"{region.name}/{each}" for each in names], lambda: require_unchanged(root, region.name, region))


def _write_confidence(region: Region, update: LayerUpdate, confidence: np.ndarray | None, folder: Path) -> list[str]:
    """Masks that come without a confidence do not inherit that of the masks they replace. Returns what was written."""
    name, frames = CONFIDENCE_PREFIX + update.layer, sorted(_frames(update.record))
    if confidence is None and name not in region.arrays:
        return []
    values = region[name].read().copy() if name in region.arrays else np.full(region.frames, np.nan, np.float32)
    values[frames] = np.nan if confidence is None else confidence[frames]
    made = provenance.record(update.record["step"], {"layer": update.layer})
    group = GroupWriter(folder, provenance.as_attrs([made]))
    group.extend(**{name: values})
    group.close()
    return [name]
