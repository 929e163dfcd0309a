"""Boolean masks as patches of ground. Radii are in pixels of a 256×256 picture, and scale with the real one."""

import math
from functools import cache

import cv2
import numpy as np

Point = tuple[float, float]


def pixel_scale(mask: np.ndarray) -> float:
    """How many of the mask's pixels one pixel of a 256×256 picture spans."""
    return math.sqrt(mask.size) / 256


def _distance_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def _padded(mask: np.ndarray, margin: int) -> np.ndarray:
    """`np.pad`, which on a small grid takes longer than the work that follows it."""
    return cv2.copyMakeBorder(mask.view(np.uint8), margin, margin, margin, margin, cv2.BORDER_CONSTANT).view(bool)


@cache
def _disc(radius_px: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)


def neighbourhood_peak(image: np.ndarray, radius: float) -> np.ndarray:
    return cv2.dilate(image, _disc(max(1, round(radius * pixel_scale(image)))))


def grown(mask: np.ndarray, radius: float) -> np.ndarray:
    """Larger all round, by one pixel at least."""
    return neighbourhood_peak(mask.view(np.uint8), radius).view(bool)


def bridged(mask: np.ndarray, radius: float) -> np.ndarray:
    """With every gap and notch filled that a disc of `radius` does not fit into."""
    result, reach = mask.copy(), radius * pixel_scale(mask)
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    if width and reach >= 1:  # a smaller disc fits into any gap
        box, margin = np.s_[y : y + height, x : x + width], math.ceil(reach) + 1
        far = _distance_to(_padded(mask[box], margin)) > reach
        result[box] |= (_distance_to(far) > reach)[margin:-margin, margin:-margin]
    return result


def plugged(mask: np.ndarray, radius: float) -> np.ndarray:
    """With every hole filled that is smaller than a disc of `radius`."""
    _, numbers, statistics, _ = cv2.connectedComponentsWithStats((~_padded(mask, 1)).view(np.uint8), connectivity=4)
    small = statistics[:, cv2.CC_STAT_AREA] < math.pi * (radius * pixel_scale(mask)) ** 2
    return mask | small.take(np.asarray(numbers))[1:-1, 1:-1]


def numbered(mask: np.ndarray) -> np.ndarray:
    """The patches, numbered from 1 in order of falling size; 0 is outside them."""
    count, numbers, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    ranks = np.zeros(count, np.int32)
    ranks[1 + np.argsort(-statistics[1:, cv2.CC_STAT_AREA], kind="stable")] = np.arange(1, count)
    return ranks.take(np.asarray(numbers))


def touching(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The patches of `mask` that hold a seed."""
    count, numbers = cv2.connectedComponents(mask.view(np.uint8))
    seeded = np.zeros(count, bool)
    seeded[np.asarray(numbers)[seeds & mask]] = True
    return seeded.take(np.asarray(numbers))


def nearer(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels that lie nearer to `one` than to `other`."""
    return _distance_to(one) < _distance_to(other)


def marked(points: list[Point], shape: tuple[int, ...]) -> np.ndarray:
    """A mask of the pixels under (x, y) points."""
    mask = np.zeros(shape, bool)
    if points:
        x, y = np.rint(points).astype(int).T
        mask[y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)] = True
    return mask


def spread_points(mask: np.ndarray, count: int) -> list[Point]:
    """Up to `count` (x, y) points well inside a mask that is not empty, and far from each other."""
    depth = _distance_to(~_padded(mask, 1))[1:-1, 1:-1]
    inner = np.argwhere(depth >= 0.4 * depth.max())[:, ::-1]
    chosen = [inner[depth[inner[:, 1], inner[:, 0]].argmax()]]
    while len(chosen) < min(count, len(inner)):
        chosen.append(inner[np.min([((inner - point) ** 2).sum(1) for point in chosen], 0).argmax()])
    return [(float(x), float(y)) for x, y in chosen]
