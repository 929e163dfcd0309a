"""Ingesting one flight: its frames go to the regions that they show, and are committed together."""

import json
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Literal

from firesentry_data.align.anomalies import Flagger
from firesentry_data.align.hover import Router
from firesentry_data.align.stabilize import Stabilizer
from firesentry_data.footage.flight import Flight
from firesentry_data.footage.parallel import threaded_map
from firesentry_data.footage.recordings import Recording
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import PaletteName, Progress
from firesentry_data.spec.store import CLIPS_SUFFIX
from firesentry_data.steps.ingesting.clips import cut_clips, publish_clips
from firesentry_data.steps.ingesting.frames import Frame, Optics
from firesentry_data.steps.ingesting.regions import RegionWriter, Setup, stored_stabilizer
from firesentry_data.steps.ingesting.sheets import remove_sheet
from firesentry_data.steps.ingesting.visible import add_visible
from firesentry_data.store import metadata, provenance
from firesentry_data.store.dataset import Region
from firesentry_data.store.outputs import beside, relative_to, require_writable
from firesentry_data.store.transaction import Transaction, require_unchanged


@dataclass(frozen=True)
class Settings:
    size: int | Literal["native"]
    clip_minutes: float
    stabilize: bool
    reference_frame: int | None
    palette: PaletteName | None


@dataclass(frozen=True)
class Destination:
    """Where a flight may go."""

    stored: dict[str, Region]
    """All the store's regions."""
    open: list[str]
    """Those that the flight may add to, the likeliest first."""
    replaced: list[str]
    names: list[str]
    """The names that the user gave."""
    roams: bool
    """Whether a new hover position starts a new region."""

    def new_names(self) -> Iterator[str]:
        """The user's names, then the first of them numbered; without any, letters."""
        taken = {name.casefold() for name in self.stored if name not in self.replaced}
        stem = self.names[0] if self.names else "region"
        offered = chain(self.names or string.ascii_uppercase, (f"{stem}-{number}" for number in count(2)))
        return (name for name in offered if name.casefold() not in taken)


def ingest_flight(
    staged: Transaction,
    flight: Flight,
    destination: Destination,
    settings: Settings,
    job: provenance.Record,
    clips: bool,
    progress: Progress,
) -> None:
    stored = {name: destination.stored[name] for name in destination.open}
    optics = Optics.of(flight, settings.size, settings.palette)
    setup = Setup(flight, optics, job, settings.stabilize, settings.clip_minutes * 60)
    stabilizers = {name: found for name, region in stored.items() if (found := stored_stabilizer(region, optics))}
    names = destination.new_names()
    home = next(iter(stored), None) or next(names)
    pinned = None if home in stabilizers else settings.reference_frame
    if pinned is not None:
        stabilizers[home] = _pinned(flight, optics, pinned)

    recording = flight.frames if isinstance(flight.frames, Recording) else None
    if clips := clips and recording is not None and not recording.reading.frame_interval_s:
        require_writable(beside(staged.root, CLIPS_SUFFIX))
    staged.begin()
    writers: dict[str, RegionWriter] = {}
    visits: list[tuple[float, str, float]] = []
    router: Router[Frame] = Router(stabilizers, home, names.__next__ if destination.roams else None)
    total = len(flight.frames.selection.times_s)
    task = f"Ingesting {flight.sources[0].name}" if destination.roams else f"Region {home}"
    for done, placement in enumerate(router.route(_frames(flight, optics)), 1):
        name = placement.region
        if name not in writers:
            writers[name] = RegionWriter(staged.folder / name, stored.get(name), setup)
        writers[name].add(replace(placement, is_reference=True) if done - 1 == pinned else placement)
        if not visits or visits[-1][1] != name:
            visits.append((placement.look.time_s, name, writers[name].offset_s))
        progress(task, done, max(total, done + 1))
    progress(task, total, total)

    for writer in writers.values():
        add_visible(writer, progress)
    staged_clips, cut = staged.folder.with_name("clips"), {}
    if recording:
        cut = cut_clips(staged_clips, recording, visits, setup.clip_s) if clips else {}
        recording.drop_indices()
    folders = {relative_to(staged.root, folder) for folder in {path.parent for path in flight.sources}}
    for name, writer in writers.items():
        attrs = writer.close()
        attrs["clips"] = json.dumps([*json.loads(attrs.get("clips", "[]")), *cut.get(name, [])])
        attrs.setdefault("family", destination.names[0] if destination.names else "")
        attrs["source_folders"] = sorted(folders.union(attrs.get("source_folders", ())))
        if "crs" not in attrs:
            attrs |= writer.poses.place(optics, settings.stabilize and writer.reference_frame is not None)
        metadata.write_group(staged.folder / name, attrs)

    def prepare() -> None:
        """Layers are lengthened under the store's lock, so that one that was written meanwhile is not missed."""
        for name, writer in writers.items():
            current = require_unchanged(staged.root, name, destination.stored.get(name))
            if current and writer.base:
                writer.out.pad(current, "time", writer.first_frame + len(writer.times_s))
        publish_clips(staged_clips, staged.root, [destination.stored[name] for name in destination.replaced])
        for name in {*writers, *destination.replaced}:
            remove_sheet(staged.root, name)

    staged.commit(destination.replaced, prepare)


def _frames(flight: Flight, optics: Optics) -> Iterator[Frame]:
    flagger = Flagger()
    for frame in threaded_map(optics.shrink, flight.frames.samples(range(len(flight.frames.selection.times_s)))):
        yield replace(frame, flags=flagger.flags(frame.vitals))


def _pinned(flight: Flight, optics: Optics, frame: int) -> Stabilizer:
    if frame >= (frames := len(flight.frames.selection.times_s)):
        raise InputError(f"--reference-frame {frame} is past the first flight, whose last frame is {frames - 1}.")
    view = next((optics.shrink(sample).view for sample in flight.frames.samples([frame])), None)
    if view is None or not view.trackable:
        raise InputError(
            f"Frame {frame} shows too little ground to be the reference. Choose another --reference-frame."
        )
    return Stabilizer(view)
