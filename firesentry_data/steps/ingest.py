"""`firesentry-data ingest`"""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from firesentry_data.align import clock
from firesentry_data.align.anomalies import frame_flags
from firesentry_data.align.stabilize import Stabilizer, texture
from firesentry_data.footage import release, video
from firesentry_data.footage.recording import Recording, Sample, from_video
from firesentry_data.geometry import grid
from firesentry_data.spec import options
from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.options import RELEASE_LAYER, PaletteName, PathLike, Progress, no_progress
from firesentry_data.spec.store import HEAT_MISSING, HEAT_STEPS, LAYER_PREFIX, UNLABELLED, Flag, check_name
from firesentry_data.spec.summaries import StoreInfo
from firesentry_data.steps.arguments import Positive, checked
from firesentry_data.steps.info import info
from firesentry_data.steps.parallel import threaded_map
from firesentry_data.store import layers, metadata, provenance
from firesentry_data.store.dataset import as_names, existing_regions, listing
from firesentry_data.store.provenance import Record
from firesentry_data.store.transaction import GroupWriter, transaction
from firesentry_data.thermal import palettes

log = logging.getLogger(__name__)

_RELEASE_MASK = LAYER_PREFIX + RELEASE_LAYER


@dataclass(frozen=True)
class _Settings:
    fps: float
    size: int
    frame_interval: float | None
    clip_minutes: float
    stabilize: bool
    start: datetime | None
    palette: PaletteName | None

    @property
    def shape(self) -> grid.Shape:
        return self.size, self.size


@checked
def ingest(
    source: PathLike,
    store: PathLike,
    *,
    regions: Sequence[str] | str | None = None,
    start: str | datetime | None = None,
    timezone: str | None = None,
    fps: Annotated[Positive, Field(le=1000)] = options.FPS,
    size: Annotated[int, Field(ge=16, le=options.MAX_GRID_SIZE)] = options.GRID_SIZE,
    frame_interval: Positive | None = None,
    clip_minutes: Positive = options.CLIP_MINUTES,
    stabilize: bool = True,
    palette: PaletteName | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> StoreInfo:
    """Add infrared footage to a store, creating the store if need be. Each region is committed whole.

    Args:
        source: A video file, the public release's folder, or one `Region X` of it.
        regions: Selects regions of the release, or names a video's region (by default "A").
        start: When the first frame was captured, in ISO 8601; `timezone` applies if it states no offset.
        fps: Frames kept per second. Footage that is slower keeps every frame.
        size: The grid's width and height in pixels.
        frame_interval: Seconds between the source's frames, where the file's own clock is wrong.
        palette: The false-colour palette; by default it is recognised from the footage.
        overwrite: Replace a region that exists, along with all its mask layers.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    root = Path(store)
    recordings = _find(Path(source), as_names(regions), fps, frame_interval)
    if start and len(recordings) > 1:
        raise InputError("--start is the time of one region's first frame. Choose the region with --region.")
    began = clock.parse_time(start, timezone, "--start") if start else None
    settings = _Settings(fps, size, frame_interval, clip_minutes, stabilize, began, palette)
    jobs = [(recording, _job(recording, settings)) for recording in recordings]
    jobs = [(recording, job) for recording, job in jobs if not _is_done(root, recording.name, job, overwrite)]
    for recording, job in jobs:
        with transaction(root, recording.name) as staged:
            if not _is_done(root, recording.name, job, overwrite):
                staged.begin()
                _write_region(staged.folder, recording, settings, job, progress)
                staged.commit()
    return info(root)


def _find(source: Path, names: list[str], fps: float, frame_interval: float | None) -> list[Recording]:
    if not source.is_dir():
        if len(names) > 1:
            raise InputError(f"{source} is one region, so it takes one --region, not {len(names)}.")
        return [from_video(source, names[0] if names else "A", fps, frame_interval)]
    folders = release.find_regions(source)
    if not folders:
        raise InputError(
            f"{source} is not the FireSentry release: it has no 'Region X' or 'Infrared Videos' folder. "
            "To ingest your own footage, name the video file."
        )
    for name in names:
        if name not in folders:
            raise InputError(f"{source} has no region {name!r}. {listing('regions', list(folders))}")
    return [release.from_region(folders[name], name, fps, frame_interval) for name in names or folders]


def _job(recording: Recording, settings: _Settings) -> Record:
    files = provenance.files_fingerprint(recording.sources + recording.mask_sources)
    start = settings.start and settings.start.isoformat()
    return provenance.record("ingest", asdict(settings) | {"start": start, "files": files})


def _is_done(root: Path, name: str, job: Record, overwrite: bool) -> bool:
    regions = existing_regions(root)
    check_name(name, "region", list(regions))
    if name not in regions or overwrite:
        return False
    if not provenance.made_by(regions[name].attrs, job):
        raise OutputExistsError(f"Region {name} of {root}")
    log.info("Region %s is already ingested", name)
    return True


@dataclass(frozen=True)
class _Shrunk:
    """A sample at the grid's size, not yet moved onto the reference view."""

    sample: Sample
    camera_shape: grid.Shape
    rgb: np.ndarray
    heat: np.ndarray | None
    fire_coverage: np.ndarray | None
    texture: np.ndarray


def _shrink(sample: Sample, shape: grid.Shape, palette: PaletteName | None) -> _Shrunk:
    rgb = sample.picture.rgb()
    # The palette is undone first: the mean of two colours is not the colour of their mean heat.
    levels = palettes.to_heat(rgb, palette) if palette else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    heat = grid.resize(levels.astype(np.float32), shape)
    fire = grid.coverage(sample.mask(), shape) if sample.mask else None
    camera_shape = rgb.shape[0], rgb.shape[1]
    return _Shrunk(sample, camera_shape, grid.resize(rgb, shape), heat if palette else None, fire, texture(heat))


def _recognize_palette(recording: Recording) -> PaletteName | None:
    sources = recording.sources[:: max(1, len(recording.sources) // 4)]
    pictures = [picture for path in sources for picture in video.glimpse(path, max(1, 6 // len(sources)))]
    palette = palettes.recognize(np.concatenate([picture[::7, ::7].reshape(-1, 3) for picture in pictures]))
    if palette is None:
        log.warning("Region %s has no known palette, so its `heat` is left empty. See --palette.", recording.name)
    return palette


def _write_region(folder: Path, recording: Recording, settings: _Settings, job: Record, progress: Progress) -> None:
    shape, task = settings.shape, f"Region {recording.name}"
    palette = settings.palette or _recognize_palette(recording)
    out = GroupWriter(folder, provenance.as_attrs([job]))
    stabilizer, previous = Stabilizer(shape), None
    elapsed: list[float] = []
    jumped: list[bool] = []
    labelled: list[int] = []
    for frame in threaded_map(partial(_shrink, shape=shape, palette=palette), recording.samples()):
        # Measured even when it is not undone, since a jump of the view marks a break either way.
        registration = stabilizer.register(frame.texture)
        motion = registration.motion if settings.stabilize else np.eye(3)
        flags, previous = frame_flags(frame.rgb, previous), frame.rgb
        if settings.stabilize and not registration.found:
            flags |= Flag.UNREGISTERED
        seen = grid.in_view(motion, shape)
        heat = np.full(shape, HEAT_MISSING, np.uint16)
        if frame.heat is not None:
            steps = np.clip(grid.warp(frame.heat, motion), 0, 255) * (HEAT_STEPS / 255) + 0.5
            np.copyto(heat, steps, where=seen, casting="unsafe")
        out.append(
            ir=cv2.copyTo(grid.warp(frame.rgb, motion), seen.view(np.uint8)),
            heat=heat,
            in_view=seen,
            flags=int(flags),
            to_reference=motion @ grid.scaling(frame.camera_shape, shape),
            source_index=frame.sample.source_index,
            source_time=frame.sample.picture.time_s,
        )
        if frame.fire_coverage is not None:
            labelled.append(len(elapsed))
            out.append(**{_RELEASE_MASK: layers.to_stored(grid.warp_mask(frame.fire_coverage, motion), seen)})
        elif recording.mask_sources:
            out.append(**{_RELEASE_MASK: np.full(shape, UNLABELLED)})
        elapsed.append(frame.sample.elapsed_s)
        jumped.append(registration.jumped)
        progress(task, len(elapsed), max(recording.expected_samples, len(elapsed) + 1))
    progress(task, len(elapsed), len(elapsed))

    times = np.array(elapsed)
    out.extend(
        elapsed=times,
        clip_index=times // (settings.clip_minutes * 60),
        run_index=clock.run_index(times, recording.interval_s, np.array(jumped)),
        time=clock.to_stored(settings.start, times) if settings.start else [],
    )
    if recording.mask_sources:
        # The release does not say how its masks were prompted, so they cannot be called causal.
        imported = job | {"frames": layers.spans(labelled), "causal": False}
        out.arrays[_RELEASE_MASK].attrs |= layers.layer_attrs("active", [imported])
    out.close()
    described = {
        "sources": [path.name for path in recording.sources],
        "camera_shape": list(frame.camera_shape),
        "palette": palette or "unknown",
        "stabilized": settings.stabilize,
    }
    metadata.write_group(folder, described | provenance.as_attrs([job]))
