"""Clicks on a known mask, placed as a person would place them."""

import cv2
import numpy as np


def clicks(mask: np.ndarray, count: int) -> list[tuple[float, float]]:
    """(x, y) points well inside a boolean mask: its deepest pixel first, and each next one far from the others."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    inside = np.argwhere(depth >= 0.4 * depth.max())
    chosen = [inside[depth[tuple(inside.T)].argmax()]]
    while len(chosen) < min(count, len(inside)):
        chosen.append(inside[np.min([((inside - each) ** 2).sum(1) for each in chosen], axis=0).argmax()])
    return [(float(x), float(y)) for y, x in chosen]
