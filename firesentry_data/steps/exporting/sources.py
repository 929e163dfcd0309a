"""The masks to export, from a layer or from a forecast, as one series of looks at the fire."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import SAM2_LAYER, Meaning, PathLike
from firesentry_data.spec.store import FIRE, KIND_KEY, UNLABELLED
from firesentry_data.steps.arguments import frame_span
from firesentry_data.steps.predicting.origin import open_predicted, window_of
from firesentry_data.store import layers
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import Region, Store, listing, open_any, open_store
from firesentry_data.store.locations import Location, follow, locate

_CATCHING_UP_S = 30.0


@dataclass(frozen=True)
class Source:
    """A look is one mask and the picture that it belongs to. The arrays have a row for each."""

    region: Region
    layer: str
    frames: np.ndarray
    """A forecast's first look is its last observed frame, and its leads repeat that number."""
    elapsed_s: np.ndarray
    forecast: Store | None = None
    motions: np.ndarray | None = None
    """Homographies that take the camera's drift out."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def masks(self) -> Array:
        return self.region.layer(self.layer)

    @property
    def meaning(self) -> Meaning:
        return self.masks.attrs["meaning"]

    @property
    def forecast_from(self) -> int | None:
        return int(self.frames[0]) if self.forecast else None

    @property
    def foretold(self) -> np.ndarray:
        """Which looks are a forecast's leads."""
        return (np.arange(len(self)) > 0) & bool(self.forecast)

    @property
    def title(self) -> str:
        what = f"forecast from frame {self.forecast_from}" if self.forecast else f"layer {self.layer}"
        return f"Region {self.region.name}, {what}"

    def noting(self, note: str) -> "Source":
        return replace(self, notes=(*self.notes, note))

    def only(self, looks: slice | np.ndarray) -> "Source":
        return replace(self, frames=self.frames[looks], elapsed_s=self.elapsed_s[looks])

    def values(self, name: str) -> np.ndarray:
        """One of the region's series at each look."""
        return self.region[name].read()[self.frames]

    def mask(self, look: int) -> np.ndarray:
        stored = self.forecast["mask"][look - 1] if self.forecast and look else self.masks[self.frames[look]]
        if self.motions is None:
            return stored
        motion = self.motions[look]
        fire = grid.warp_mask((stored == FIRE) * np.uint8(255), motion)
        labelled = grid.warp(stored, motion, cv2.INTER_NEAREST) != UNLABELLED
        return layers.to_stored(fire, labelled & grid.in_view(motion, fire.shape))

    def picture(self, look: int) -> np.ndarray:
        stored = self.forecast["ir"][look - 1] if self.forecast and look else self.region["ir"][self.frames[look]]
        rgb = stored.astype(np.uint8)
        return rgb if self.motions is None else cv2.warpPerspective(rgb, self.motions[look], rgb.shape[1::-1])


def _only(names: list[str], kind: str, place: object) -> str:
    if len(names) != 1:
        fix = f"Choose one with --{kind}." if names else "Make one with `firesentry-data annotate`."
        raise InputError(f"{place}: {listing(kind + 's', names)} {fix}")
    return names[0]


def of_layer(store: Store, name: str | None, layer: str | None, frames: str | slice | None, flagged: bool) -> Source:
    """`flagged` frames are used too if asked. Raises InputError."""
    region = store.region(name or _only(list(store.regions), "region", store.path))
    layer = layer or (SAM2_LAYER if SAM2_LAYER in region.layers else None)
    layer = layer or _only(region.layers, "layer", f"Region {region.name}")
    labelled = np.intersect1d(list(layers.labelled_frames(region.layer(layer))), frame_span(frames, region)).astype(int)
    flags = region["flags"].read()
    sound = labelled if flagged else labelled[flags[labelled] == 0]
    if not len(sound):
        cause = "only flagged frames. --keep-flagged uses them" if len(labelled) else "no labelled frame there"
        raise InputError(f"Layer {layer!r} of region {region.name} has {cause}.")
    source = Source(region, layer, sound, region["elapsed"].read()[sound])
    if left_out := len(labelled) - len(sound):
        source = source.noting(f"Flagged frames are left out: {left_out:,}. --keep-flagged uses them.")
    filmed_from_s = float(region["elapsed"][int(flags.argmin())])
    return _caught_up(source, filmed_from_s) if source.masks.attrs["causal"] else source


def _caught_up(source: Source, filmed_from_s: float) -> Source:
    """A causal layer finds a fire that was alight from the start bit by bit, which must not pass for its spread."""
    note = "The layer is causal, so it shows a new fire late. `annotate` without --causal times ignitions better."
    looks = np.flatnonzero(source.elapsed_s[:-1] < filmed_from_s + _CATCHING_UP_S)
    early = [(source.mask(look) == FIRE).any() for look in looks.tolist()]
    if any(early) and not early[0]:
        source = source.only(np.s_[max(early.index(True), min(len(early), len(source) // 2)) :])
        note += f" Its frames before {source.frames[0]} are left out, since it was still finding the fire."
    return source.noting(note)


def _remembered_store(forecast: Store) -> Location:
    fix = "Use: export STORE --forecast FORECAST."
    if "store" not in forecast.attrs:
        raise InputError(f"{forecast.path} does not say which store it was made from. {fix}")
    if isinstance(path := follow(forecast.path, forecast.attrs["store"]), Path) and not path.exists():
        raise InputError(f"{forecast.path} was made from {path}, which is gone. {fix}")
    return path


def of_forecast(path: Location, dataset: Location | None) -> Source:
    """The last observed frame and then the leads. `dataset` is where the footage is now. Raises InputError."""
    forecast = open_predicted(path)
    window, layer = window_of(forecast, open_store(dataset or _remembered_store(forecast))), forecast.attrs["layer"]
    elapsed_s = window.region["elapsed"][window.now] + np.append(0.0, forecast["lead"].read())
    source = Source(window.region, layer, np.full(len(elapsed_s), window.now), elapsed_s, forecast)
    return source.noting(f"All that follows {elapsed_s[0]:g} s is a forecast, not a measurement.")


def find(
    path: PathLike,
    forecast: PathLike | None,
    region: str | None,
    layer: str | None,
    frames: str | slice | None,
    flagged: bool,
) -> Source:
    """`path` is a dataset or a forecast. Raises InputError or StoreError."""
    store = open_any(path)
    if forecast is None and store.attrs[KIND_KEY] == "dataset":
        return of_layer(store, region, layer, frames, flagged)
    predicted = locate(forecast or path)
    source = of_forecast(predicted, store.path if forecast else None)
    if frames or region not in (None, source.region.name) or layer not in (None, source.layer):
        raise InputError(
            f"{predicted} is a forecast of region {source.region.name} from layer {source.layer!r}, and is "
            "exported whole. Leave out --region, --layer and --frames."
        )
    return source
