"""Heat to false colour and back. Grey level is not heat: in most palettes the hottest colour is not the brightest."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from firesentry_data.spec.options import PaletteName

# Colours at even steps from coldest to hottest, or one of OpenCV's maps. Makers' palettes of one name differ, so a name
# may have variants, "name/variant", of which the best fitting is used.
_CURVES: dict[str, str | int] = {
    "firesentry": "000000 007d7d fafa00 ff0000",
    "white-hot": "000000 ffffff",
    "black-hot": "ffffff 000000",
    "iron": "000010 1e0082 64009b a00099 c61a82 e14428 f06c02 fa9a00 fec800 ffeb55 ffffff",
    "iron/plain": "000000 20008c cc0077 ffd700 ffffff",
    "inferno": cv2.COLORMAP_INFERNO,
    "inferno/magma": cv2.COLORMAP_MAGMA,
    "inferno/plasma": cv2.COLORMAP_PLASMA,
    "rainbow": cv2.COLORMAP_JET,
    "rainbow/turbo": cv2.COLORMAP_TURBO,
    "rainbow/to-white": "000020 003c96 0078d2 28a064 c8d200 ffc800 ff5a14 f5194b ffb4a0 fff5eb",
    "rainbow/pure": "000000 0000ff 00ffff 00ff00 ffff00 ff0000 ffffff",
    "rainbow/violet": "8000ff 4d4ffc 1996f3 19cee3 4df3ce 80ffb4 b2f396 e6ce74 ff964f ff4f28 ff0000",
    "hot": cv2.COLORMAP_HOT,
}

# Brightness, and two colour differences at half weight because compression keeps them less well.
_SPACE = np.array([[0.299, 0.587, 0.114], [-0.0845, -0.1655, 0.25], [0.25, -0.2095, -0.0405]], np.float32).T
_MAX_MISFIT = 7.0  # root-mean-square distance in that space that compression, or another maker's shades, account for
_EDGE_CONTRAST = 60
_STEPS = 255 * 16


@cache
def colours(palette: str) -> np.ndarray:
    """The palette as 256 rows of uint8 RGB, coldest first."""
    curve = _CURVES[palette]
    if isinstance(curve, int):
        return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], curve)[0, :, ::-1].copy()
    stops = np.frombuffer(bytes.fromhex(curve), np.uint8).reshape(-1, 3)
    along = np.linspace(0, len(stops) - 1, 256)
    return np.stack([np.interp(along, range(len(stops)), band) for band in stops.T], 1).round().astype(np.uint8)


@cache
def _curve(palette: str) -> np.ndarray:
    """The palette as a path through `_SPACE`, without the steps that rounding to 8 bits put in it."""
    padded = np.pad(colours(palette).astype(np.float32), ((2, 2), (0, 0)), "reflect", reflect_type="odd")
    return cv2.blur(padded, (1, 5))[2:-2] @ _SPACE


def _nearest(rgb: np.ndarray, palette: str) -> tuple[np.ndarray, np.ndarray]:
    """For (n, 3) colours, the nearest point of the palette, as a fractional level, and the squared distance to it."""
    curve, points = _curve(palette), rgb.astype(np.float32) @ _SPACE
    squares, found = cv2.batchDistance(points, curve, -1, normType=cv2.NORM_L2SQR, K=1)
    nearest = found[:, 0].astype(int)
    along = np.gradient(curve, axis=0)[nearest]
    beyond = ((points - curve[nearest]) * along).sum(1) / np.maximum((along**2).sum(1), 1e-6)
    return np.clip(nearest + beyond.clip(-0.5, 0.5), 0, 255), squares[:, 0]


@cache
def _known_levels(palette: str) -> np.ndarray:
    """For every 24-bit colour its level in `_STEPS` plus one, or 0 until the colour is first met. Few ever are."""
    return np.zeros(2**24, np.uint16)


def to_heat(rgb: np.ndarray, palette: str) -> np.ndarray:
    """Undo the palette on a (y, x, 3) picture, giving float32 that rises with temperature from 0 to 1."""
    if palette in ("white-hot", "black-hot"):
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) * np.float32(1 / 255)
        return grey if palette == "white-hot" else 1 - grey
    known, codes = _known_levels(palette), cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA).view("<u4")[..., 0] & 0xFFFFFF
    levels = known.take(codes)
    if not levels.all():
        unknown = np.flatnonzero(levels == 0)
        new = np.unique(codes.ravel()[unknown])
        known[new] = 1.5 + _nearest(new.view(np.uint8).reshape(-1, 4)[:, :3], palette)[0] * (_STEPS / 255)
        levels.ravel()[unknown] = known[codes.ravel()[unknown]]
    return (levels - 1) * np.float32(1 / _STEPS)


def to_colour(heat: np.ndarray, palette: str) -> np.ndarray:
    """uint8 RGB for heat from 0 to 1."""
    return colours(palette).take((np.nan_to_num(heat).clip(0, 1) * 255).astype(np.uint8), axis=0)


def _typical_colours(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A picture's colours and their weights, leaving out edges, where compression mixes colours off the palette."""
    every = max(1, round((picture.size / 60_000) ** 0.5))
    contrast = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3)))[::every, ::every].max(2)
    pixels = picture[::every, ::every][contrast <= max(_EDGE_CONTRAST, np.percentile(contrast, 20))]
    cells, counts = np.unique((pixels >> 2) @ np.array([1, 64, 4096]), return_counts=True)
    # Most pixels are cold ground, which looks alike in many palettes, so common colours count for less.
    return np.column_stack([cells & 63, cells >> 6 & 63, cells >> 12]) * 4 + 1.5, np.sqrt(counts)


def recognize(pictures: Sequence[np.ndarray], named: PaletteName | None = None) -> str | None:
    """The palette of some RGB pictures, or None when none fits most of them. A `named` one only needs its variant."""
    varied = [picture for picture in pictures if np.ptp(picture[::4, ::4, 1]) > 8] or pictures
    seen = [_typical_colours(picture) for picture in varied]

    def misfit(palette: str) -> float:
        return (
            float(np.median([np.average(_nearest(rgb, palette)[1], weights=weights) for rgb, weights in seen])) ** 0.5
        )

    candidates = [each for each in _CURVES if (each.partition("/")[0] == named if named else each != "black-hot")]
    least, best = min((misfit(each), each) for each in candidates)
    if named:
        return best
    # The two greys share one curve. Fire is the rare extreme, so it lies on the long tail.
    greys = (picture[::2, ::2, 1].astype(np.float32) for picture in varied)
    if best == "white-hot" and sum(((grey - grey.mean()) ** 3).mean() for grey in greys) < 0:
        best = "black-hot"
    return best if least <= _MAX_MISFIT else None


def deblock(heat: np.ndarray) -> np.ndarray:
    """Smooth the steps of a level or two that JPEG leaves on even ground. Real edges are far higher, and stay."""
    return cv2.bilateralFilter(heat, 0, 2 / 255, 2)
