"""Settling what is scored against what, before any network is loaded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from firesentry_data.forecast import context, masks
from firesentry_data.forecast.evaluation import baselines, parts
from firesentry_data.forecast.evaluation.cases import Layers, place
from firesentry_data.forecast.evaluation.stored import StoredForecasts, find_forecasts
from firesentry_data.forecast.strides import choose_step_s
from firesentry_data.forecast.windows import Window, Windows, evenly
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.evaluation import Tuning
from firesentry_data.spec.evaluation_options import ScoredPart
from firesentry_data.spec.model import Part, Split, Task
from firesentry_data.spec.options import Meaning, PathLike, Progress
from firesentry_data.steps.forecasters import check_fit
from firesentry_data.steps.input_masks import Labeller, causal_name, default_layer, layer_choices, user_layers
from firesentry_data.steps.portable import OnStore
from firesentry_data.store import provenance
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Store, open_store
from firesentry_data.store.locations import Location

Spot = tuple[str, int, int, int, int]
"""A `Window`, with its region's name in place of the region."""


@dataclass(frozen=True)
class Request:
    """The arguments of `evaluate_firediff` that choose the data."""

    forecasts: list[Location]
    regions: list[str]
    part: ScoredPart | None
    at: int | None
    step_s: float | None
    leads: int | None
    max_windows: int | None
    layer: str | None
    truth: str | None


@dataclass(frozen=True)
class Plan(OnStore):
    splits: dict[str, Split]
    stored: StoredForecasts | None
    part: ScoredPart | None
    step_s: float
    layers: Layers
    meaning: Meaning
    candidates: int
    spots: list[Spot]
    too_short: list[str]
    """The chosen regions whose part holds no window."""
    tuning_spots: list[Spot]
    tuned_on: Part | None

    @cached_property
    def windows(self) -> list[Window]:
        return [Window(self.store.region(name), *rest) for name, *rest in self.spots]

    @cached_property
    def tuning_windows(self) -> list[Window]:
        return [Window(self.store.region(name), *rest) for name, *rest in self.tuning_spots]

    def tune(self, progress: Progress) -> Tuning:
        return baselines.tune(self.tuning_windows, self.layers, max(each.leads for each in self.windows), progress)

    @property
    def fingerprint(self) -> str:
        """Changes with the windows, and with anything in their regions that is scored or observed."""
        windows, used, own = self.windows + self.tuning_windows, vars(self.layers), user_layers(self.store)
        regions = {each.region.name: each.region for each in windows}.values()
        data = [[context.identity(r, {*used.values()} & {*own}), r.attrs.get("pixel_size_m")] for r in regions]
        # A layer that is made here grows with every forecast from a new frame, so only the masks in use count.
        made = [
            digest(each.region.layer(self.layers.given).take(_given_frames(each, self.layers)).tobytes())
            for each in windows
            if self.layers.given not in own and self.layers.given in each.region.layers
        ]
        stored = self.stored and self.stored.checksum
        return provenance.fingerprint([self.spots, self.tuning_spots, self.step_s, data, made, used, stored])


def make_plan(path: PathLike, card: Task | None, request: Request, labeller: Labeller) -> Plan:
    """Makes causal masks for the chosen windows if they lack them. Raises InputError, ModelError or StoreError."""
    store = open_store(path)
    chosen, splits = store.select(request.regions), parts.splits_for(store, card)
    stored = _stored(store, card, request)
    layer = request.layer or _layer(store, card.layer if card else stored and stored.attrs.get("layer"))
    layers, part = Layers(layer, request.truth or layer), None if stored else request.part or "test"
    own = user_layers(store)
    # Masks that are made here can be had for any window, so they do not narrow the choice.
    known = layers if layer in own else None if layers.truth == layer else Layers(layers.truth, layers.truth)

    if stored:
        step_s, in_order = stored.step_s, sorted(stored.windows, key=place)
        found = Windows.of([replace(each, leads=min(each.leads, request.leads or each.leads)) for each in in_order])
    elif card and part:
        step_s = choose_step_s(chosen, request.step_s) if request.step_s else card.step_s
        observed, leads = card.architecture.observed, request.leads or card.architecture.leads
        found = Windows(
            series
            for each in sorted(chosen, key=lambda region: region.name)
            for series in parts.scored_windows(each, splits[each.name], part, step_s, observed, leads, known).series
        )
        if not found:
            raise InputError(
                f"No region's {'footage' if part == 'all' else f'{part} part'} has {observed + leads} frames "
                f"{step_s:g} s apart without a break or a flagged frame.\nTry fewer --leads, or keep a region from "
                "training with --hold-out, which makes all of it test."
            )
    else:
        raise InputError("Name what to score: a model with --model, or a forecast store with --forecast.")

    names = dict.fromkeys(each.region.name for each in found.series)
    meaning = _meaning(store, list(names), layers, stored)
    if card:
        for region in store.select(list(names)):
            check_fit(card, region, layer)
    windows = evenly(found, request.max_windows or len(found))
    tuning, tuned_on = parts.tuning_windows(store, splits, windows, step_s, known)

    used = [each for each in windows + tuning if layer not in own or layer in each.region.layers]
    if layer not in own or masks.looks_ahead(list({each.region.name: each.region for each in used}.values()), layer):
        layers = replace(layers, given=causal_name(meaning))
        _label(used, layers, meaning, labeller)
    too_short = [] if stored else [region.name for region in chosen if region.name not in names]
    scoring = stored, part, step_s, layers, meaning, len(found), _spots(windows), too_short, _spots(tuning), tuned_on
    return Plan(store.path.absolute(), splits, *scoring)


def _spots(windows: Sequence[Window]) -> list[Spot]:
    return [(each.region.name, each.now, each.every, each.observed, each.leads) for each in windows]


def _given_frames(window: Window, layers: Layers) -> range:
    """Those at which the given layer is read."""
    return range(window.past.start, window.future.stop, window.every) if layers.given == layers.truth else window.past


def _label(windows: Sequence[Window], layers: Layers, meaning: Meaning, labeller: Labeller) -> None:
    wanted = defaultdict(list)
    for window in windows:
        wanted[window.region.name].append(_given_frames(window, layers))
    for name, region in {each.region.name: each.region for each in windows}.items():
        labeller.label(region, meaning, wanted[name])


def _stored(store: Store, card: Task | None, request: Request) -> StoredForecasts | None:
    if not request.forecasts:
        if request.at is not None:
            raise InputError("--at says where a stored forecast starts. Name one with --forecast.")
        return None
    if request.part:
        raise InputError("Stored forecasts are scored wherever they start. Leave out --part.")
    observed = card.architecture.observed if card else 1
    return find_forecasts(request.forecasts, store, request.regions, request.at, request.step_s, observed)


def _layer(store: Store, named: object) -> str:
    """The layer that a model or a forecast names, if the store has it. One that was made here yields to a user's."""
    return str(named) if named in layer_choices(store) else default_layer(store)


def _meaning(store: Store, regions: list[str], layers: Layers, stored: StoredForecasts | None) -> Meaning:
    """Raises InputError unless each layer is in one of the regions, and all masks mean the same."""
    own = user_layers(store)
    meanings = {
        region.layer(layer).attrs["meaning"]: f"layer {layer!r} of region {region.name}"
        for layer in (layers.truth, layers.given)
        for region in store.with_layer(layer, regions if layer in own else None)
    }
    if stored and (meaning := stored.attrs.get("meaning")) in ("active", "affected"):
        meanings.setdefault(meaning, "the forecast")
    if len(meanings) > 1:
        raise InputError(
            f"Active fire, in {meanings['active']}, cannot be compared with affected ground, in "
            f"{meanings['affected']}. Choose another --layer or --truth."
        )
    return next(iter(meanings))
