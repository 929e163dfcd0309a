"""The sharpest pictures that can be had of stored frames: from the clips, the camera's own files, or the store."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from firesentry_data.footage import names, sampling, stills, video
from firesentry_data.footage.decoding import decode
from firesentry_data.footage.flight import Reading
from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.store import CLIPS_SUFFIX, RADIOMETRIC
from firesentry_data.steps.ingesting.frames import Optics
from firesentry_data.steps.masking.views import View
from firesentry_data.store import provenance
from firesentry_data.store.dataset import Region
from firesentry_data.store.outputs import beside
from firesentry_data.store.sources import fingerprints_of

log = logging.getLogger(__name__)

_SAME_FRAME_S = 4e-3
_VISIBLE_WITHIN_S = 60.0


class Camera:
    def __init__(self, region: Region, footage: Sequence[Path]) -> None:
        """`footage` holds files or folders to which the region's sources may have moved."""
        self.region, self.footage = region, footage
        self._root = root if isinstance(root := region.path.parent, Path) else None
        """Nothing is looked for beside a store that is at a URL."""
        self._index = lru_cache(2)(video.read_index)

    @cached_property
    def _originals(self) -> dict[str, Path]:
        """By fingerprint, so that another flight's file of the same name is never taken for one."""
        wanted = set(self.region.attrs["sources"])
        folders = [self._root / each for each in self.region.attrs.get("source_folders", ())] if self._root else []
        files = [folder / name for folder in folders for name in wanted]
        files += (file for each in self.footage for file in (names.below(each) if each.is_dir() else [each]))
        return {provenance.files_fingerprint([file]): file for file in files if file.name in wanted and file.is_file()}

    @cached_property
    def _fingerprints(self) -> list[str]:
        return fingerprints_of(self.region)

    @cached_property
    def _clips(self) -> list[tuple[Path, float, float, int]]:
        if self._root is None:
            return []
        folder = beside(self._root, CLIPS_SUFFIX) / self.region.name
        clips = (each for each in json.loads(self.region.attrs.get("clips", "[]")) if each["camera"] == "infrared")
        return [(folder / Path(each["file"]).name, each["start_s"], each["stop_s"], each["frames"]) for each in clips]

    def _in_video(self, path: Path, time_s: float, frames: int | None = None) -> tuple[Path, int] | None:
        try:
            times_s = self._index(path).times_s
        except InputError:
            return None
        number = int(sampling.nearest(times_s, np.array(time_s)))
        fits = abs(times_s[number] - time_s) <= _SAME_FRAME_S and frames in (None, len(times_s))
        return (path, number) if fits else None

    def find(self, frame: int) -> tuple[Path, int] | None:
        """The file that holds a frame as it was filmed, and its number there."""
        if original := self._originals.get(self._fingerprints[int(self.region["source_index"][frame])]):
            is_still = original.suffix.lower() in names.IMAGE_SUFFIXES
            return (original, 0) if is_still else self._in_video(original, float(self.region["source_time"][frame]))
        elapsed_s = float(self.region["elapsed"][frame])
        for path, start_s, stop_s, frames in self._clips:
            if start_s <= elapsed_s + _SAME_FRAME_S < stop_s:
                return self._in_video(path, elapsed_s - start_s, frames)
        return None

    @cached_property
    def is_finer(self) -> bool:
        """Whether the camera has more pixels than the grid."""
        return bool(np.prod(self.region.attrs["camera_shape"]) > np.prod(self.region.grid_shape))

    def best_view(self, frame: int) -> View:
        height, width = self.region.attrs["camera_shape"]
        sharper = self.is_finer and self.find(frame)
        return View.of_camera(self.region, frame, (height, width)) if sharper else View.of_grid(self.region, frame)

    def _read(self, path: Path, numbers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        if path.suffix.lower() not in names.IMAGE_SUFFIXES:
            yield from ((each.number, each.rgb()) for each in decode(self._index(path), np.array(numbers)))
        elif self.region.attrs["palette"] != RADIOMETRIC:
            yield 0, stills.read_picture(path)
        else:
            unit = provenance.records(self.region.attrs)[0]["settings"]["tiff_unit"]
            flight = stills.read_stills([(path, None)], Reading(1, tiff_unit=unit))
            yield 0, Optics.of(flight, "native", None).shrink(next(flight.frames.samples([0]))).vitals.rgb

    def infrared(self, views: Iterable[View]) -> Iterator[np.ndarray]:
        """RGB for each view. Frames that rise are read in one pass."""
        places = (
            (view, self.find(view.frame) if self._wants_more(view) and view.is_camera else None) for view in views
        )
        blurred = 0
        for path, run in groupby(places, lambda pair: pair[1] and pair[1][0]):
            pairs: Iterable[tuple[View, int]] = ((view, place[1] if place else -1) for view, place in run)
            filmed: Iterator[tuple[int, np.ndarray]] = iter(())
            if path:
                pairs = list(pairs)
                filmed = self._read(path, sorted(number for _, number in pairs))
            ready = next(filmed, None)
            for view, number in pairs:
                if ready and ready[0] == number:
                    yield grid.resize(ready[1], view.size)
                    ready = next(filmed, None)
                else:
                    blurred += self._wants_more(view)
                    yield view.picture(self.region["ir"][view.frame])
        if blurred:
            log.warning("%d pictures are enlarged from the store. For sharp ones, see --footage.", blurred)

    def _wants_more(self, view: View) -> bool:
        return self.is_finer and view.size != self.region.grid_shape

    @cached_property
    def _visible_s(self) -> np.ndarray:
        return self.region["visible_elapsed"].read()

    def visible(self, view: View) -> tuple[str, np.ndarray] | None:
        """The visible picture that is nearest in time, lined up with the view where that can be done, and a name."""
        if "visible" not in self.region.arrays:
            return None
        gaps_s = np.abs(self._visible_s - self.region["elapsed"][view.frame])
        if np.isnan(gaps_s).all():
            stem, at = "visible_time_unknown", round(view.frame / max(self.region.frames - 1, 1) * (len(gaps_s) - 1))
        elif np.nanmin(gaps_s) <= _VISIBLE_WITHIN_S:
            stem, at = "visible", int(np.nanargmin(gaps_s))
        else:
            return None
        rgb = self.region["visible"][at]
        return (stem, view.picture(rgb)) if self.region["visible_registered"][at] else (f"{stem}_not_aligned", rgb)
