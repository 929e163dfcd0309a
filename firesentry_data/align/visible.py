"""Registering a visible picture to an infrared one.

Brightness says nothing across the two, but edges lie in the same places and run the same way. So pictures are compared
by the direction of their edges, regardless of which side is brighter.
"""

import cv2
import numpy as np

from firesentry_data.geometry.grid import Shape, resize, scaling

_SEARCH_WIDTH, _FIT_WIDTH = 96, 320
_VIEW_SHARES = np.geomspace(0.25, 1.3, 42)  # the infrared view's width over the visible one's
_PATCH_PX, _REACH_PX, _PATCHES = 56, 10, 6
_TOLERANCE_PX = 2.0  # the two lenses distort differently
_MIN_AGREEING = 11  # of 36; pictures of different places reach about 8


def _edges(grey: np.ndarray) -> np.ndarray:
    """Each pixel's edge as a vector at twice its angle, of nearly one length for all but the faintest."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)
    x, y = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    strength = x * x + y * y
    return np.dstack([x * x - y * y, 2 * x * y]) / (strength + np.median(strength) + 1e-12)[..., None]


def _shape(width: float, aspect: float) -> Shape:
    return max(1, round(width / aspect)), max(1, round(width))


def _search(visible: np.ndarray, infrared: np.ndarray, aspect: float) -> np.ndarray:
    """The scale and shift that fit best, as a homography from the visible picture to the infrared one."""
    shape = _shape(_SEARCH_WIDTH, aspect)
    wanted, best = _edges(resize(infrared, shape)), (-np.inf, np.eye(3))
    for share in _VIEW_SHARES:
        scaled = _shape(_SEARCH_WIDTH / share, visible.shape[1] / visible.shape[0])
        y, x = (max(0, (inner - outer) // 2) + _SEARCH_WIDTH // 8 for inner, outer in zip(shape, scaled, strict=True))
        padded = np.pad(_edges(resize(visible, scaled)), ((y, y), (x, x), (0, 0)))
        _, score, _, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(padded, wanted, cv2.TM_CCORR))
        if score > best[0]:
            shift = np.array([[1, 0, x - left], [0, 1, y - top], [0, 0, 1]])
            best = score, scaling(shape, infrared.shape) @ shift @ scaling(visible.shape, scaled)
    return best[1]


def _peak(scores: np.ndarray) -> np.ndarray | None:
    """The maximum's (x, y) to a fraction of a pixel, unless it is on the border."""
    x, y = cv2.minMaxLoc(scores)[3]
    if not (0 < x < scores.shape[1] - 1 and 0 < y < scores.shape[0] - 1):
        return None
    lines = scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x]
    return np.array([x, y]) + [(c - a) / (2 * (2 * b - a - c) + 1e-9) for a, b, c in lines]


def _refine(visible: np.ndarray, infrared: np.ndarray, guess: np.ndarray) -> np.ndarray | None:
    """Match patches one by one. That many of them agree is the proof that the fit is real."""
    (height, width), span = infrared.shape, _PATCH_PX + 2 * _REACH_PX
    ours, theirs = _edges(project(visible, guess, (height, width))), _edges(infrared)
    found, expected = [], []
    for top in np.linspace(0, height - span, _PATCHES).astype(int):
        for left in np.linspace(0, width - span, _PATCHES).astype(int):
            patch = theirs[top + _REACH_PX :, left + _REACH_PX :][:_PATCH_PX, :_PATCH_PX]
            peak = _peak(cv2.matchTemplate(ours[top : top + span, left : left + span], patch, cv2.TM_CCORR))
            if peak is not None:
                expected.append(np.array([left, top]) + span / 2)
                found.append(expected[-1] + peak - _REACH_PX)
    if len(found) < _MIN_AGREEING:
        return None
    affine, agree = cv2.estimateAffine2D(np.array(found), np.array(expected), ransacReprojThreshold=_TOLERANCE_PX)
    return np.vstack([affine, [0, 0, 1]]) @ guess if affine is not None and agree.sum() >= _MIN_AGREEING else None


def project(picture: np.ndarray, homography: np.ndarray, shape: Shape) -> np.ndarray:
    """Warp a picture that may be far larger than `shape`, averaging first so that it does not alias."""
    x, y = np.minimum(1, np.linalg.norm(homography[:2, :2], axis=0))
    small = resize(picture, (max(1, round(picture.shape[0] * y)), max(1, round(picture.shape[1] * x))))
    return cv2.warpPerspective(small, homography @ scaling(small.shape, picture.shape), shape[::-1])


def register(rgb: np.ndarray, heat: np.ndarray, aspect: float, hint: np.ndarray | None = None) -> np.ndarray | None:
    """The homography from a visible picture's pixels to those of `heat`, or None when they cannot be matched.

    `aspect` is the true width over height of what `heat` shows. `hint` is a likely answer, which is tried first.
    """
    visible = resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), _shape(min(960, rgb.shape[1]), rgb.shape[1] / rgb.shape[0]))
    known = np.isfinite(heat)
    if not known.any() or not 0.3 < aspect < 3:
        return None
    filled = np.where(known, heat, np.median(heat[known])).astype(np.float32)
    infrared = cv2.resize(filled, _shape(_FIT_WIDTH, aspect)[::-1], interpolation=cv2.INTER_LINEAR)
    to_visible, to_heat = scaling(rgb.shape, visible.shape), scaling(infrared.shape, heat.shape)

    def settled(guess: np.ndarray) -> np.ndarray | None:
        fit = _refine(visible, infrared, guess)
        fit = None if fit is None else _refine(visible, infrared, fit)
        return None if fit is None else to_heat @ fit @ to_visible

    fit = None if hint is None else settled(np.linalg.inv(to_heat) @ hint @ np.linalg.inv(to_visible))
    return settled(_search(visible, infrared, aspect)) if fit is None else fit
