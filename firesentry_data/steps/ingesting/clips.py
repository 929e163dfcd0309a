"""A flight's raw streams as clips beside the store: a folder for each region, cut where `clip_index` rises."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.footage import clips
from firesentry_data.footage.recordings import Recording
from firesentry_data.spec.store import CLIPS_SUFFIX
from firesentry_data.store.dataset import Region
from firesentry_data.store.outputs import beside


def _write(parts: list[clips.Part], path: Path, reader: clips.Reader) -> bool:
    """A stream that can be decoded but not copied should not cost the whole ingest."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        clips.write(parts, path, reader)
    except ValueError:  # PyAV's errors about data and arguments; a full disk is an OSError
        path.unlink(missing_ok=True)
        return False
    return True


def cut_clips(
    folder: Path, recording: Recording, visits: Sequence[tuple[float, str, float]], clip_s: float
) -> dict[str, list[dict[str, Any]]]:
    """Write the clips into `folder`, and return each region's records of them.

    `visits` says, in order, from what time in the flight the frames belong to which region, and that region's offset.
    """
    begins_s = np.array([0, *(begin_s for begin_s, _, _ in visits[1:])])
    ends_s = [*begins_s[1:], recording.offsets_s[-1] + recording.indices[-1].duration_s]
    cuts_s = [*begins_s[1:]]
    for begin_s, end_s, (_, _, offset_s) in zip(begins_s, ends_s, visits, strict=True):
        cuts_s += [
            *np.arange((begin_s + offset_s + 1e-6) // clip_s + 1, (end_s + offset_s) / clip_s) * clip_s - offset_s
        ]

    records: dict[str, list[dict[str, Any]]] = {}
    streams = {
        "infrared": [*zip(recording.indices, recording.offsets_s, strict=True)],
        "visible": recording.visible_files,
    }
    cuts = np.sort(cuts_s)
    with clips.Reader() as reader:
        for camera, parts in (
            (camera, parts) for camera, files in streams.items() for parts in clips.plan(files, cuts)
        ):
            start_s, stop_s = parts[0].bounds_s[0], parts[-1].bounds_s[1]
            _, region, offset_s = visits[int(np.searchsorted(begins_s, start_s + 3e-3)) - 1]
            number, suffix = int((start_s + offset_s + 3e-3) // clip_s), parts[0].index.path.suffix.lower()
            name = f"{camera}_{number:03}_from_{start_s + offset_s:.1f}s{suffix}"
            if not _write(parts, folder / region / name, reader):
                recording.notes.append(f"The clip {name} is missing: FFmpeg cannot copy that part of its stream.")
                continue
            bounds = {"start_s": round(start_s + offset_s, 6), "stop_s": round(stop_s + offset_s, 6)}
            frames = sum(part.stop - part.start for part in parts)
            records.setdefault(region, []).append({"file": name, "camera": camera, "frames": frames, **bounds})
    return records


def publish_clips(folder: Path, root: Path, replaced: Sequence[Region]) -> None:
    """Move what `cut_clips` wrote to its place beside the store, instead of the clips of the `replaced` regions."""
    home = beside(root, CLIPS_SUFFIX)
    for region in replaced:
        for clip in json.loads(region.attrs["clips"]):
            (home / region.name / Path(clip["file"]).name).unlink(missing_ok=True)
    for path in list(folder.glob("*/*")):
        (home / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.move(path, home / path.relative_to(folder))
