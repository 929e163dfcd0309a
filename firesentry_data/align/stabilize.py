"""Measuring a hovering camera's drift against the region's first usable frame.

Corners are followed from a keyframe, not from the frame before, so errors add up only when the keyframe is renewed.
A frame's result never depends on a later frame.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from firesentry_data.geometry.grid import Shape, resize, scaling, transform

WORKING_SHAPE = (256, 256)

_MAX_CORNERS = 200
_MIN_MATCHES = 15
_MIN_SPREAD = 0.1  # of the picture's area: matches that huddle together may all lie on the moving fire
_RENEW_BELOW = 0.35  # of the keyframe's corners
_TOLERANCE_PX = 0.7
_MAX_UNLIKENESS = 28.0  # mean difference in `texture` around a corner; a flat picture gives about 40
_JUMP_PX = 3.0
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.array(WORKING_SHAPE[::-1])


def texture(heat: np.ndarray) -> np.ndarray:
    """What is tracked: uint8 heat with its local contrast evened out, so that gain and glow hardly change it."""
    level = resize(heat, WORKING_SHAPE).astype(np.float32)
    detail = level - cv2.blur(level, (9, 9))
    contrast = cv2.blur(np.abs(detail), (15, 15))
    return cv2.convertScaleAbs(np.clip(detail / (contrast + 0.5), -3, 3), alpha=42, beta=128)


@dataclass(frozen=True)
class Registration:
    motion: np.ndarray
    """Homography from the frame, resized to the grid, to the reference view. The last known one when not `found`."""
    found: bool
    jumped: bool
    """Whether the view moved so abruptly that the recording was probably interrupted."""


class Stabilizer:
    def __init__(self, grid_shape: Shape) -> None:
        self._to_grid = scaling(WORKING_SHAPE, grid_shape)
        self._key: np.ndarray | None = None
        self._key_corners: np.ndarray = np.zeros((0, 2), np.float32)
        self._key_to_reference = self._to_key = np.eye(3)
        self._last: np.ndarray | None = None
        self._usual_step_px = 0.0

    def register(self, picture: np.ndarray) -> Registration:
        """`picture` is the next frame's `texture`."""
        before = self._key_to_reference @ self._to_key
        found = self._follow(picture)
        after = self._key_to_reference @ self._to_key
        step_px = float(np.linalg.norm(transform(after, _CORNERS) - transform(before, _CORNERS), axis=1).mean())
        jumped = step_px > max(_JUMP_PX, 5 * self._usual_step_px)
        self._usual_step_px += 0.3 * (step_px - self._usual_step_px)
        return Registration(self._to_grid @ after @ np.linalg.inv(self._to_grid), found, jumped)

    def _follow(self, picture: np.ndarray) -> bool:
        if self._key is None:
            return self._renew(picture)
        match = self._match(picture)
        if match is None and self._last is not None:
            # The scene has changed too much for the keyframe, but perhaps not for the frame before.
            self._renew(self._last)
            match = self._match(picture)
        if match is None:
            self._last = None
            return False
        self._to_key, share = match
        self._last = picture
        if share < _RENEW_BELOW:
            self._renew(picture)
        return True

    def _renew(self, picture: np.ndarray) -> bool:
        corners = cv2.goodFeaturesToTrack(picture, _MAX_CORNERS, 0.05, 10, blockSize=7)
        if corners is None or not _well_spread(corners[:, 0]):
            return False
        self._key, self._key_corners = picture, corners[:, 0]
        self._key_to_reference, self._to_key = self._key_to_reference @ self._to_key, np.eye(3)
        return True

    def _match(self, picture: np.ndarray) -> tuple[np.ndarray, float] | None:
        """The motion onto the keyframe and the share of its corners that agree, trying a wider search if need be."""
        assert self._key is not None
        near = self._fit(picture, self._to_key)
        if near is not None and near[1] >= _RENEW_BELOW:
            return near
        (x, y), _ = cv2.phaseCorrelate(picture.astype(np.float32), self._key.astype(np.float32))
        far = self._fit(picture, np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]))
        return max(filter(None, (near, far)), key=lambda each: each[1], default=None)

    def _fit(self, picture: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, float] | None:
        assert self._key is not None
        start = transform(np.linalg.inv(guess), self._key_corners).astype(np.float32)
        moved, tracked, unlike = cv2.calcOpticalFlowPyrLK(
            self._key,
            picture,
            self._key_corners,
            start,
            winSize=(15, 15),
            maxLevel=2,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        # Where the picture is flat a corner stays at the guess, and would seem to confirm it.
        kept = (tracked.ravel() == 1) & (unlike.ravel() < _MAX_UNLIKENESS)
        if kept.sum() < _MIN_MATCHES:
            return None
        # Affine, not a similarity: the grid stretches the axes unequally, which makes a turn look like a shear.
        affine, agree = cv2.estimateAffine2D(moved[kept], self._key_corners[kept], ransacReprojThreshold=_TOLERANCE_PX)
        if affine is None or not _well_spread(moved[kept][agree.ravel().astype(bool)]):
            return None
        return np.vstack([affine, [0, 0, 1]]), float(agree.sum()) / len(kept)


def _well_spread(points: np.ndarray) -> bool:
    enough_area = _MIN_SPREAD * WORKING_SHAPE[0] * WORKING_SHAPE[1]
    return len(points) >= _MIN_MATCHES and cv2.contourArea(cv2.convexHull(points)) >= enough_area
