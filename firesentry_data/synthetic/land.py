"""The countryside around a simulated burn: fields, bushes and a road, as both cameras see them.

The fire is simulated on the plot in the middle. Cells are counted from the plot's north-west corner.
"""

from dataclasses import dataclass

import cv2
import numpy as np

CELLS = 384
CELL_M = 0.5
MARGIN = CELLS
PLOT = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
AIR_C = 18.0

# An arbitrary place, far enough from its UTM zone's middle for map north to be a degree off true north.
CRS = "EPSG:32647"
CORNER_M = (780_000.0, 2_560_000.0)

_SIDE = CELLS + 2 * MARGIN
_FIELDS = 260
COVERS = {1: "grass", 2: "stubble", 3: "heath"}
_COVER_RGB = np.array([[0, 0, 0], [104, 128, 66], [186, 168, 112], [112, 92, 78]])
_COVER_C = np.array([0, -1.5, 2.5, 0.5])


@dataclass(frozen=True)
class Land:
    """Maps of the plot with its margin."""

    cover: np.ndarray
    """Keys of `COVERS`."""
    bushes: np.ndarray
    road: np.ndarray
    temperature_c: np.ndarray
    rgb: np.ndarray


def smooth_noise(rng: np.random.Generator, blobs: int, side: int = CELLS) -> np.ndarray:
    """A map of about unit spread, with `blobs` independent values along each CELLS of its side."""
    values = rng.standard_normal((blobs * side // CELLS,) * 2, np.float32)
    return cv2.resize(values, (side, side), interpolation=cv2.INTER_CUBIC)


def to_map(cells: np.ndarray) -> np.ndarray:
    """Eastings and northings of (n, 2) cell centres."""
    return CORNER_M + (cells + 0.5) * [CELL_M, -CELL_M]


def landscape(rng: np.random.Generator, road: np.ndarray) -> Land:
    """`road` is its course, in cells."""
    seeds = np.ones((_SIDE, _SIDE), np.uint8)
    seeds[tuple(rng.integers(_SIDE, size=(2, _FIELDS)))] = 0
    _, field = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    cover = rng.choice(list(COVERS), _FIELDS + 1)[field.astype(int)].astype(np.uint8)
    paved = cv2.polylines(np.zeros_like(seeds), [(road + MARGIN).astype(np.int32)], False, 1, thickness=8) > 0
    bushes = (smooth_noise(rng, 56, _SIDE) > 1.15) & ~paved

    sunlit = 1.2 * smooth_noise(rng, 12, _SIDE) + 0.7 * smooth_noise(rng, 128, _SIDE)
    temperature_c = AIR_C + sunlit + cv2.blur(np.where(paved, 14, _COVER_C[cover] - 3 * bushes), (3, 3))
    rgb = np.where(paved[..., None], 150, np.where(bushes[..., None], [38, 66, 34], _COVER_RGB[cover]))
    rgb = rgb * (1 + 0.05 * smooth_noise(rng, 128, _SIDE))[..., None]
    return Land(cover, bushes, paved, temperature_c.astype(np.float32), rgb.astype(np.uint8))
