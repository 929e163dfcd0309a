"""Heat to false colour and back. Grey level is not heat: in most palettes the hottest colour is not the brightest."""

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

# Root-mean-square distance to the palette's curve, in 8-bit RGB, that video compression can account for.
_MAX_MISFIT = 28.0
_BLOCK = 4096


@cache
def colours(palette: str) -> np.ndarray:
    """The palette as 256 rows of uint8 RGB, coldest first."""
    curve = _CURVES[palette]
    if isinstance(curve, int):
        return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], curve)[0, :, ::-1].copy()
    stops = np.frombuffer(bytes.fromhex(curve), np.uint8).reshape(-1, 3)
    along = np.linspace(0, len(stops) - 1, 256)
    return np.stack([np.interp(along, range(len(stops)), band) for band in stops.T], 1).round().astype(np.uint8)


def _nearest(rgb: np.ndarray, palette: str) -> np.ndarray:
    """For (n, 3) colours, the nearest level of the palette."""
    curve = colours(palette).astype(np.float32)
    blocks = (rgb[start : start + _BLOCK].astype(np.float32) for start in range(0, len(rgb), _BLOCK))
    return np.concatenate(
        [cv2.batchDistance(block, curve, -1, normType=cv2.NORM_L2SQR, K=1)[1][:, 0] for block in blocks]
    )


@cache
def _known_levels(palette: str) -> np.ndarray:
    """For every 24-bit colour its level plus one, or 0 until the colour is first met. Few ever are."""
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
        known[new] = 1 + _nearest(new.view(np.uint8).reshape(-1, 4)[:, :3], palette)
        levels.ravel()[unknown] = known[codes.ravel()[unknown]]
    return (levels - 1) * np.float32(1 / 255)


def to_colour(heat: np.ndarray, palette: str) -> np.ndarray:
    """uint8 RGB for heat from 0 to 1."""
    return colours(palette).take((np.nan_to_num(heat).clip(0, 1) * 255).astype(np.uint8), axis=0)


def recognize(rgb: np.ndarray, named: PaletteName | None = None) -> str | None:
    """The palette that (n, 3) pixels were drawn in, or None when none fits. A `named` one only needs its variant."""
    cells, counts = np.unique((rgb >> 2).astype(np.uint32) @ np.array([1, 64, 4096], np.uint32), return_counts=True)
    seen = np.column_stack([cells & 63, cells >> 6 & 63, cells >> 12]) * 4 + 1.5

    def misfit(palette: str) -> float:
        # Most pixels are cold ground, which looks alike in many palettes, so common colours count for less.
        squares = ((seen - colours(palette)[_nearest(seen, palette)]) ** 2).sum(1)
        return float(np.average(squares, weights=np.sqrt(counts)) ** 0.5)

    candidates = [each for each in _CURVES if (each.partition("/")[0] == named if named else each != "black-hot")]
    least, best = min((misfit(each), each) for each in candidates)
    if named:
        return best
    # The two greys share one curve. Fire is the rare extreme, so it lies on the long tail.
    grey = rgb.mean(1)
    if best == "white-hot" and ((grey - grey.mean()) ** 3).mean() < 0:
        best = "black-hot"
    return best if least <= _MAX_MISFIT else None
