"""Measuring a hovering camera's drift against a reference view.

Corners are followed from a keyframe, not from the frame before, and the keyframe is tied back to the reference for as
long as any of that can still be recognised. A frame's result never depends on a later frame. All homographies here map
between pictures of `WORKING_SHAPE`.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from firesentry_data.geometry.grid import resize, scaling, transform

WORKING_SHAPE = (256, 256)

_MAX_CORNERS = 200
_COARSE_PX = 64  # a picture this small is followed as well at half the working size, by half as many
_MIN_MATCHES = 15
_MIN_SPREAD = 0.1  # of the picture's area: matches that huddle together may all lie on the moving fire
_PERSPECTIVE_MATCHES, _PERSPECTIVE_GAIN = 60, 0.85
_FIRM = 0.35  # of a keyframe's corners
_FIRM_ON_REFERENCE = 0.2
_TIE_BACK_EVERY, _TIE_BACK_SHARE = 6, 0.12  # frames, and how much of the difference is taken up each time
_TOLERANCE_PX = 0.7
_MAX_UNLIKENESS = 28.0  # mean difference in `texture` around a corner; a flat picture gives about 40
_SEARCH_EVERY = 8  # frames, once lost
_FLAT = 128
_SMOOTHED_PX = 0.4  # of a picture that is enlarged
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * 256


def texture(heat: np.ndarray, side: int) -> np.ndarray:
    """What is tracked: heat, of about 0 to 1, with its local contrast evened out so that gain hardly changes it."""
    if (growth := side / max(heat.shape)) > 1:
        # Any trace of the small picture's pixels would be tracked in place of the ground.
        level = cv2.resize(heat, (side, side), interpolation=cv2.INTER_CUBIC)
        level = cv2.GaussianBlur(level, (0, 0), _SMOOTHED_PX * growth)
    else:
        level = resize(heat, (side, side))
    near, far = (reach * side // WORKING_SHAPE[0] | 1 for reach in (9, 15))
    detail = level - cv2.blur(level, (near, near))
    contrast = cv2.blur(np.abs(detail), (far, far))
    return cv2.convertScaleAbs(np.clip(detail / (contrast + 0.002), -3, 3), alpha=42, beta=_FLAT)


def _frame(motion: np.ndarray) -> np.ndarray:
    """Where a motion puts the picture's corners."""
    return cv2.perspectiveTransform(CORNERS[None], motion)[0]


def distance_px(one: np.ndarray, other: np.ndarray) -> float:
    """How far apart two motions put the picture's corners."""
    return sum(map(math.dist, _frame(one).tolist(), _frame(other).tolist())) / len(CORNERS)


def overlap(motion: np.ndarray) -> float:
    """The area that a moved picture shares with the reference, as a share of the smaller of the two."""
    moved = _frame(motion)
    return cv2.intersectConvexConvex(moved, CORNERS)[0] / max(1, min(cv2.contourArea(moved), cv2.contourArea(CORNERS)))


def _well_spread(points: np.ndarray, share: float = _MIN_SPREAD) -> bool:
    enough_area = share * WORKING_SHAPE[0] * WORKING_SHAPE[1]
    return len(points) >= _MIN_MATCHES and cv2.contourArea(cv2.convexHull(points)) >= enough_area


def _fit_points(moved: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, int] | None:
    """The motion that most of the points share, and how many do."""
    # Affine, not a similarity: the working picture stretches the axes unequally, which makes a turn a shear.
    affine, votes = cv2.estimateAffine2D(moved, fixed, ransacReprojThreshold=_TOLERANCE_PX)
    if affine is None or not _well_spread(moved[agree := votes.ravel() == 1]):
        return None
    moved, fixed, motion = moved[agree], fixed[agree], np.vstack([affine, [0, 0, 1]])
    # An oblique view needs perspective. But that swings wildly on few points, so it must clearly fit better.
    if len(moved) >= _PERSPECTIVE_MATCHES and _well_spread(moved, 0.5):
        perspective = cv2.findHomography(moved, fixed)[0]
        plain_px, full_px = (np.linalg.norm(transform(each, moved) - fixed) for each in (motion, perspective))
        motion = perspective if full_px < _PERSPECTIVE_GAIN * plain_px else motion
    return motion, len(moved)


@dataclass(frozen=True)
class _Match:
    motion: np.ndarray
    share: float
    """Of the keyframe's corners, those that agree."""


class View:
    """A frame's `texture`, and what is worked out from it when first needed."""

    def __init__(self, heat: np.ndarray) -> None:
        self.step = 2 if max(heat.shape) <= _COARSE_PX else 1
        """Working pixels to one of `picture`."""
        self.picture = texture(heat, WORKING_SHAPE[0] // self.step)

    def to_working(self, points: np.ndarray) -> np.ndarray:
        return points * self.step + (self.step - 1) / 2

    @cached_property
    def corners(self) -> np.ndarray:
        """In `picture`."""
        step = self.step
        found = cv2.goodFeaturesToTrack(self.picture, _MAX_CORNERS // step, 0.05, 10 / step, blockSize=7 // step)
        return np.zeros((0, 2), np.float32) if found is None else found[:, 0]

    @property
    def trackable(self) -> bool:
        return _well_spread(self.to_working(self.corners))

    @cached_property
    def landmarks(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Points and descriptors that survive a turn or a zoom."""
        picture = cv2.blur(cv2.resize(self.picture, WORKING_SHAPE), (3, 3))
        points, descriptors = cv2.SIFT.create(500).detectAndCompute(picture, None)
        return np.array([point.pt for point in points], np.float32), descriptors


@dataclass(frozen=True)
class _Key:
    view: View
    motion: np.ndarray

    def fit(self, view: View, guess: np.ndarray) -> _Match | None:
        onto_key, fixed, corners = np.linalg.inv(self.motion) @ guess, self.view.picture, self.view.corners
        between = scaling(WORKING_SHAPE, fixed.shape) @ onto_key @ scaling(view.picture.shape, WORKING_SHAPE)
        moved = cv2.warpPerspective(view.picture, between, fixed.shape, borderValue=[_FLAT])
        criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
        window, levels = ((15, 15), 2) if self.view.step == 1 else ((9, 9), 1)
        found, tracked, unlike = cv2.calcOpticalFlowPyrLK(
            fixed, moved, corners, corners.copy(), winSize=window, maxLevel=levels, criteria=criteria
        )
        # Where the picture is flat a corner stays at the guess, and would seem to confirm it.
        kept = (tracked.ravel() == 1) & (unlike.ravel() < _MAX_UNLIKENESS)
        if kept.sum() < _MIN_MATCHES:
            return None
        fitted = _fit_points(self.view.to_working(found[kept]), self.view.to_working(corners[kept]))
        return fitted and _Match(self.motion @ fitted[0] @ onto_key, fitted[1] / len(kept))

    def guesses(self, view: View, thorough: bool) -> Iterator[np.ndarray]:
        """Where a picture might lie if it has moved far: by its shift, then by its landmarks."""
        (x, y), _ = cv2.phaseCorrelate(
            *(cv2.resize(each.picture, WORKING_SHAPE).astype("f4") for each in (view, self.view))
        )
        yield self.motion @ np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
        if not thorough:
            return
        (ours, described), (theirs, known) = view.landmarks, self.view.landmarks
        if described is not None and known is not None:
            matches = cv2.BFMatcher(crossCheck=True).match(described, known)
            pairs = ours[[each.queryIdx for each in matches]], theirs[[each.trainIdx for each in matches]]
            affine, _ = cv2.estimateAffine2D(*pairs, ransacReprojThreshold=2) if len(matches) > 5 else (None, None)
            if affine is not None and 0.02 < np.linalg.det(affine[:, :2]) < 50:
                yield self.motion @ np.vstack([affine, [0, 0, 1]])


class Stabilizer:
    def __init__(self, reference: View) -> None:
        """`reference` must be `trackable`."""
        self._reference = self._key = _Key(reference, np.eye(3))
        self._last: _Key | None = None
        self._frames = self._lost_for = 0
        self.motion = np.eye(3)
        """Onto the reference, of the latest frame that was found."""

    def resume(self, latest: View) -> None:
        """Carry on a stored region from its latest frame, which is on the reference's grid already."""
        if latest.trackable:
            self._key = _Key(latest, np.eye(3))

    def register(self, view: View, sound: bool = True, search: bool | None = None) -> bool:
        """Update `motion`, if the frame can be found. Only a `sound` frame may become a keyframe.

        A frame that is lost is searched for everywhere now and then, or as `search` says.
        """
        self._frames += 1
        thorough = (self._lost_for < 3 or self._lost_for % _SEARCH_EVERY == 0) if search is None else search
        match = self._key.fit(view, self.motion)
        if match is None or match.share < _FIRM:
            match = self._recover(view, match, thorough)
        if match is None:
            self._lost_for += 1
            return False
        self.motion, self._lost_for = match.motion / match.motion[2, 2], 0
        if self._key is not self._reference and self._frames % _TIE_BACK_EVERY == 0:
            self._tie_back(view)
        if sound and overlap(self.motion) > 0.7 and abs(self.zoom - 1) < 0.3:
            self._last = _Key(view, self.motion)
            if match.share < _FIRM and view.trackable:
                self._key = self._last
        return True

    def _tie_back(self, view: View) -> None:
        """Ease the keyframe toward what the reference says. That fit has few corners, and taken whole would jitter."""
        direct = self._reference.fit(view, self.motion)
        if direct and direct.share >= _FIRM_ON_REFERENCE:
            eased = self.motion + _TIE_BACK_SHARE * (direct.motion / direct.motion[2, 2] - self.motion)
            self._key, self.motion = _Key(self._key.view, eased @ np.linalg.inv(self.motion) @ self._key.motion), eased

    @property
    def zoom(self) -> float:
        """How much larger things look in the latest frame than in the reference."""
        return (cv2.contourArea(CORNERS) / max(1, cv2.contourArea(_frame(self.motion)))) ** 0.5

    def _recover(self, view: View, weak: _Match | None, thorough: bool) -> _Match | None:
        """The scene may have changed too much for the keyframe but not for the last frame, or the camera has jumped."""
        recent = self._last if self._last and self._last.view.trackable else self._key
        best = recent.fit(view, self.motion) if recent is not self._key else None
        if best and best.share >= _FIRM:
            self._key = recent
            return (
                weak if weak and distance_px(weak.motion, best.motion) < 1 and weak.share > _FIRM_ON_REFERENCE else best
            )
        best = max(filter(None, (weak, best)), key=lambda each: each.share, default=None)
        for key in [recent] if recent is self._reference or not thorough else [recent, self._reference]:
            for guess in key.guesses(view, thorough):
                found = key.fit(view, guess)
                if found and (best is None or found.share > best.share):
                    best = found
                if best and best.share >= _FIRM:
                    return best
        return best


def drift(heats: Iterable[np.ndarray], bare: np.ndarray | None = None) -> Iterator[np.ndarray | None]:
    """Each picture's motion, in its own pixels, onto the first that shows enough ground. Earlier ones get `bare`.

    It is None for a picture that cannot be found on that one.
    """
    stabilizer = None
    for heat in heats:
        view, to_working = View(heat), scaling((heat.shape[0], heat.shape[1]), WORKING_SHAPE)
        stabilizer = stabilizer or (Stabilizer(view) if view.trackable else None)
        if stabilizer is None:
            yield bare
        else:
            yield np.linalg.inv(to_working) @ stabilizer.motion @ to_working if stabilizer.register(view) else None
