"""Sorting a flight's frames into hovers. Each hover position is a region; what lies between them is transit."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

import numpy as np

from firesentry_data.align.stabilize import CORNERS, Stabilizer, View, distance_px, overlap
from firesentry_data.geometry.grid import transform
from firesentry_data.spec.pose import Pose
from firesentry_data.spec.store import Flag

HOVER_S = 10.0
_HOVER_FRAMES = 3
_HOVER_PX = 5.0  # of 256: how far the view may move in half of HOVER_S, shake aside
_MIN_OVERLAP = 0.65
_MOVING_PX = 4.0  # per second, or per frame where frames are further apart
_MOVING_MS = 1.5
_AIRBORNE_M = 2.5
_ZOOM_STEP = 0.07
_METRES_PER_DEGREE = 111_320


class Look(Protocol):
    """What is needed of a frame."""

    @property
    def time_s(self) -> float: ...
    @property
    def view(self) -> View: ...
    @property
    def pose(self) -> Pose | None: ...
    @property
    def flags(self) -> Flag: ...


L = TypeVar("L", bound=Look)


@dataclass(frozen=True)
class Placement(Generic[L]):
    look: L
    region: str
    motion: np.ndarray
    """Onto the region's reference, in working pixels. The last known one for a frame that was not found."""
    flags: Flag
    is_reference: bool = False
    found: bool = True


def _under_way(look: Look, before: Look | None) -> bool:
    """Whether telemetry shows the aircraft on the ground or travelling."""
    pose, earlier = look.pose, before.pose if before else None
    if pose is None:
        return False
    if pose.height is not None and abs(pose.height) < _AIRBORNE_M:
        return True
    if before is None or earlier is None:
        return False
    north, east, up = (
        0.0 if now is None or then is None else now - then
        for now, then in [(getattr(pose, name), getattr(earlier, name)) for name in ("latitude", "longitude", "height")]
    )
    level_m = math.hypot(north, east * math.cos(math.radians(pose.latitude or 0))) * _METRES_PER_DEGREE
    # Some aircraft round their position to 0.0001°, so one such step is no evidence.
    coarse = all(value is None or value == round(value, 4) for value in (pose.latitude, pose.longitude))
    return math.hypot(max(0, level_m - 16 * coarse), up) / max(1.0, look.time_s - before.time_s) > _MOVING_MS


class _Candidate(Generic[L]):
    """The last HOVER_S of frames that are on no known region, and how they lie against one another."""

    def __init__(self, look: L) -> None:
        self._stabilizer = Stabilizer(look.view)
        self.looks, self._places = deque([look]), deque([CORNERS])

    def follows(self, look: L) -> bool:
        """Take in the next frame, if it can be found."""
        found = self._stabilizer.register(look.view, not look.flags, search=False)
        if found:
            self.looks.append(look)
            self._places.append(transform(self._stabilizer.motion, CORNERS))
        return found

    @property
    def is_long(self) -> bool:
        return len(self.looks) >= _HOVER_FRAMES and self.looks[-1].time_s - self.looks[0].time_s >= HOVER_S

    @property
    def is_steady(self) -> bool:
        """It may shake, but it must start and end where it mostly is, and go nowhere."""
        places, half = np.array(self._places), len(self._places) // 2
        off_px = np.linalg.norm(places - np.median(places, 0), axis=2).mean(1)
        trend_px = np.linalg.norm(places[half:].mean(0) - places[: max(1, half)].mean(0), axis=1).mean()
        shake_px = np.median(np.linalg.norm(np.diff(places, 2, axis=0), axis=2)) if len(places) > 2 else 0
        return bool(max(off_px[0], off_px[-1]) <= _HOVER_PX + shake_px and trend_px <= _HOVER_PX + shake_px / 2)

    def drop_oldest(self) -> L:
        self._places.popleft()
        return self.looks.popleft()


class Router(Generic[L]):
    """`stabilizers` holds the regions that have a reference, and gains the new ones.

    Frames go to `home` until another hover is found. Without `new_name` they all stay there.
    """

    def __init__(self, stabilizers: dict[str, Stabilizer], home: str, new_name: Callable[[], str] | None) -> None:
        self.stabilizers, self.home, self._new_name = stabilizers, home, new_name
        self._candidate: _Candidate[L] | None = None
        self._recent_motions: deque[np.ndarray] = deque(maxlen=4)
        self._has_travelled = False
        self._usual_zoom: float | None = None
        self._usual_lens: float | None = None

    def route(self, looks: Iterable[L]) -> Iterator[Placement[L]]:
        """Every frame, in order. At most HOVER_S of them are held back at a time."""
        before: L | None = None
        for look in looks:
            step_s = look.time_s - before.time_s if before else 1.0
            yield from self._stay(look) if self._new_name is None else self._roam(look, before, step_s)
            before = look
        if self._candidate and self.home not in self.stabilizers and not self._has_travelled:
            yield from self._settle(self._candidate)  # footage too short to prove a hover is taken for one
        yield from self._give_up()

    def _stay(self, look: L) -> Iterator[Placement[L]]:
        if self.home not in self.stabilizers and not look.flags and look.view.trackable:
            yield self._found(look)
        elif self.home in self.stabilizers and self._register(look):
            yield self._placed(look, Flag(0))
        else:
            yield self._stray(look, Flag.UNREGISTERED)

    def _roam(self, look: L, before: L | None, step_s: float) -> Iterator[Placement[L]]:
        home, under_way = self.stabilizers.get(self.home), _under_way(look, before)
        if home and self._register(look) and overlap(home.motion) >= _MIN_OVERLAP and self._in_range(home):
            yield from self._give_up()
            yield self._placed(look, Flag.TRANSIT if self._is_travelling(home, step_s) or under_way else Flag(0))
        elif under_way or self._lens_changed(look):
            yield from self._give_up(Flag.TRANSIT if under_way else Flag.UNREGISTERED)
            yield self._stray(look, Flag.TRANSIT if under_way else Flag.ZOOMED | Flag.UNREGISTERED)
        elif (candidate := self._candidate) and candidate.follows(look):
            if candidate.is_long and candidate.is_steady:
                yield from self._settle(candidate)
            elif candidate.is_long:
                yield self._stray(candidate.drop_oldest(), Flag.TRANSIT)
        else:
            yield from self._give_up()
            if look.flags or not look.view.trackable:
                yield self._stray(look, Flag.UNREGISTERED)
            else:
                self._candidate = _Candidate(look)

    def _is_travelling(self, home: Stabilizer, step_s: float) -> bool:
        """One large step is a jump, and steps to and fro are shake. Travel is several in one direction."""
        self._recent_motions.append(home.motion)
        steps_px = [distance_px(*pair) for pair in pairwise(self._recent_motions)]
        straight = distance_px(self._recent_motions[0], home.motion) > 0.95 * sum(steps_px)
        return len(steps_px) == 3 and straight and min(steps_px) > _MOVING_PX * max(0.5, min(step_s, 2.5))

    def _register(self, look: L, search: bool | None = None) -> bool:
        return Flag.BLANK not in look.flags and self.stabilizers[self.home].register(look.view, not look.flags, search)

    def _in_range(self, home: Stabilizer) -> bool:
        """A view far wider than the reference is from another height. A narrower one may be a zoom."""
        return home.zoom > 0.7 and (self._usual_zoom is not None or home.zoom < 1.4)

    def _lens_changed(self, look: L) -> bool:
        return bool(look.pose and self._usual_lens and abs(look.pose.magnification / self._usual_lens - 1) > _ZOOM_STEP)

    def _placed(self, look: L, flags: Flag, is_reference: bool = False) -> Placement[L]:
        home = self.stabilizers[self.home]
        zoomed = self._lens_changed(look) or abs(home.zoom / (self._usual_zoom or home.zoom) - 1) > _ZOOM_STEP
        if Flag.TRANSIT in flags:
            self._usual_zoom = None
        elif zoomed:
            flags |= Flag.ZOOMED
        else:
            # Followed slowly: the height drifts over minutes, and a zoom takes seconds.
            self._usual_zoom = 0.98 * (self._usual_zoom or home.zoom) + 0.02 * home.zoom
            self._usual_lens = self._usual_lens or (look.pose.magnification if look.pose else None)
        return Placement(look, self.home, home.motion, look.flags | flags, is_reference)

    def _found(self, look: L) -> Placement[L]:
        self.stabilizers[self.home] = Stabilizer(look.view)
        return self._placed(look, Flag(0), is_reference=True)

    def _stray(self, look: L, reason: Flag) -> Placement[L]:
        home = self.stabilizers.get(self.home)
        self._recent_motions.clear()
        if Flag.TRANSIT in reason:
            self._has_travelled, self._usual_zoom, self._usual_lens = True, None, None
        motion = home.motion if home and overlap(home.motion) >= _MIN_OVERLAP else np.eye(3)
        return Placement(look, self.home, motion, look.flags | reason, found=False)

    def _give_up(self, reason: Flag = Flag.UNREGISTERED) -> Iterator[Placement[L]]:
        """The frames held back were no hover."""
        candidate, self._candidate = self._candidate, None
        if candidate:
            reason = reason if candidate.is_steady else Flag.TRANSIT
            yield from (self._stray(look, reason) for look in candidate.looks)

    def _settle(self, candidate: _Candidate[L]) -> Iterator[Placement[L]]:
        """The frames held back are a hover: of a region that is known, or else of a new one."""
        assert self._new_name is not None
        looks = list(candidate.looks)
        self._candidate = self._usual_zoom = self._usual_lens = None
        for name, known in self.stabilizers.items():
            found = known.register(looks[0].view, sound=False, search=True)
            if found and overlap(known.motion) >= _MIN_OVERLAP and self._in_range(known):
                self.home = name
                break
        else:
            self.home = self._new_name() if self.home in self.stabilizers else self.home
            yield self._found(looks.pop(0))
        for look in looks:
            yield self._placed(look, Flag(0)) if self._register(look, True) else self._stray(look, Flag.UNREGISTERED)
