"""Heat to false colour and back. Grey level is not heat: in most palettes the hottest colour is not the brightest."""

from functools import cache

import cv2
import numpy as np

from firesentry_data.spec.options import PaletteName

# Colours at even steps from coldest to hottest.
_STOPS: dict[PaletteName, list[tuple[int, int, int]]] = {
    "firesentry": [(0, 0, 0), (0, 125, 125), (250, 250, 0), (255, 0, 0)],
    "white-hot": [(0, 0, 0), (255, 255, 255)],
    "black-hot": [(255, 255, 255), (0, 0, 0)],
}

# Root-mean-square distance to the palette's curve, in 8-bit RGB, that video compression can account for.
_MAX_MISFIT = 25.0


@cache
def colours(palette: PaletteName) -> np.ndarray:
    """The palette as 256 rows of uint8 RGB, coldest first."""
    stops = np.array(_STOPS[palette])
    along = np.linspace(0, len(stops) - 1, 256)
    return np.stack([np.interp(along, range(len(stops)), band) for band in stops.T], 1).round().astype(np.uint8)


def _nearest(rgb: np.ndarray, palette: PaletteName) -> tuple[np.ndarray, np.ndarray]:
    """For (n, 3) colours, the nearest level of the palette and the squared distance to it."""
    curve, rgb = colours(palette).astype(np.float32), rgb.astype(np.float32)
    levels = np.concatenate([((curve**2).sum(1) - 2 * part @ curve.T).argmin(1) for part in np.array_split(rgb, 16)])
    return levels.astype(np.uint8), ((rgb - curve[levels]) ** 2).sum(1)


@cache
def _levels_by_rgb565(palette: PaletteName) -> np.ndarray:
    packed = np.arange(2**16, dtype="<u2").view(np.uint8).reshape(1, -1, 2)
    cell_centres = cv2.cvtColor(packed, cv2.COLOR_BGR5652RGB)[0] + np.array([3.5, 1.5, 3.5])
    return _nearest(cell_centres, palette)[0]


def to_heat(rgb: np.ndarray, palette: PaletteName) -> np.ndarray:
    """Undo the palette on a (y, x, 3) picture, giving uint8 levels that rise with temperature."""
    if palette in ("white-hot", "black-hot"):
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        return grey if palette == "white-hot" else 255 - grey
    return _levels_by_rgb565(palette).take(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR565).view("<u2")[..., 0])


def recognize(rgb: np.ndarray) -> PaletteName | None:
    """The palette that pixels of shape (n, 3) were drawn in, or None when none fits."""
    misfit = {palette: _nearest(rgb, palette)[1].mean() for palette in _STOPS if palette != "black-hot"}
    best = min(misfit, key=misfit.__getitem__)
    if misfit[best] > _MAX_MISFIT**2:
        return None
    # The two greys share one curve. Fire is the rare extreme, so it lies on the long tail.
    grey = rgb.mean(1)
    return "black-hot" if best == "white-hot" and ((grey - grey.mean()) ** 3).mean() < 0 else best
