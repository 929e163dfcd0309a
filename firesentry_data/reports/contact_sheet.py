"""A page of a region's frames, on which a person can check by eye that everything lies on one grid."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw

from firesentry_data.reports.fonts import font_for
from firesentry_data.reports.overlays import FAINT, INK, PAPER, fit_width, outlined

_TILE_PX, _GAP_PX, _TITLE_PX, _HEADING_PX, _CAPTION_PX = 256, 8, 40, 24, 22
_PER_ROW = 6
_GRID_LINES = 4
_LINE, _EDGE, _NO_DATA = (255, 255, 255), (255, 60, 200), (70, 70, 74)

_Tile = tuple[str, np.ndarray]


@dataclass(frozen=True)
class Column:
    caption: str
    ir: np.ndarray
    heat: np.ndarray
    mask: np.ndarray | None
    visible: np.ndarray | None
    registered: bool


def _ruled(rgb: np.ndarray) -> np.ndarray:
    tile = fit_width(rgb.astype(np.uint8), _TILE_PX).astype(np.float32)
    for step in range(1, _GRID_LINES):
        for line in (tile[step * len(tile) // _GRID_LINES], tile[:, step * _TILE_PX // _GRID_LINES]):
            line += 0.4 * (_LINE - line)
    return tile.astype(np.uint8)


def _shaded(values: np.ndarray, low: float, high: float, colour_map: int, gamma: float = 1.0) -> np.ndarray:
    levels = np.clip((np.nan_to_num(values) - low) / max(high - low, 1e-9), 0, 1) ** gamma
    rgb = cv2.applyColorMap((levels * 255).astype(np.uint8), colour_map)[..., ::-1]
    return _ruled(np.where(np.isnan(values)[..., None], _NO_DATA, rgb))


def _with_edges(rgb: np.ndarray, ir: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """The strongest few edges of the infrared picture, drawn over another."""
    values = fit_width(heat if np.isfinite(heat).any() else ir.mean(2), _TILE_PX)
    ranks = np.interp(values, np.nanpercentile(values, range(0, 101, 5)), np.linspace(0, 255, 21))
    level = np.nan_to_num(ranks, nan=128).astype(np.uint8)
    smooth = cv2.GaussianBlur(level, (0, 0), 1.5)
    strong = np.percentile(np.hypot(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)), 96)
    edges = cv2.Canny(smooth, 0.6 * strong, strong, L2gradient=True) > 0
    edges &= np.isfinite(cv2.GaussianBlur(values, (7, 7), 0))
    return np.where(edges[..., None], _EDGE, fit_width(rgb, _TILE_PX)).astype(np.uint8)


def _sections(columns: list[Column], mean: np.ndarray, maps: dict[str, np.ndarray]) -> dict[str, list[_Tile]]:
    def infrared(each: Column) -> np.ndarray:
        return each.ir if each.mask is None else outlined(each.ir, each.mask, _TILE_PX)

    heading = "Infrared. Fixed features should keep their place against the ruled lines."
    sections = {heading: [(each.caption, _ruled(infrared(each))) for each in columns]}
    heat = np.concatenate([each.heat[::2, ::2][np.isfinite(each.heat[::2, ::2])] for each in columns])
    if len(heat):
        low, high = np.percentile(heat, [0.5, 99.9])
        heading = f"Heat, on one scale from {low:.3g} to {high:.3g}. Unburned ground should look the same throughout."
        sections[heading] = [("", _shaded(each.heat, low, high, cv2.COLORMAP_INFERNO, 0.5)) for each in columns]
    sections["Visible light. The pink infrared edges should follow roads, fields and the burn."] = [
        ("", _with_edges(each.visible, each.ir, each.heat))
        if each.registered
        else ("NOT registered", fit_width(each.visible, _TILE_PX))
        for each in columns
        if each.visible is not None
    ]
    overview = [("mean of frames", _ruled(mean))] + [
        (f"{name}, {low:.4g} to {high:.4g}", _shaded(values, low, high, cv2.COLORMAP_VIRIDIS))
        for name, values in maps.items()
        for low, high in [(np.nanmin(values), np.nanmax(values))]
    ]
    sections["The whole region. The mean is sharp when the frames line up; grey is outside a map."] = overview
    return {heading: tiles for heading, tiles in sections.items() if tiles}


def contact_sheet(title: str, columns: list[Column], mean: np.ndarray, maps: dict[str, np.ndarray]) -> bytes:
    """A PNG."""
    sections = _sections(columns, mean, maps)
    step_x, step_y = _TILE_PX + _GAP_PX, fit_width(mean, _TILE_PX).shape[0] + _CAPTION_PX
    rows = {heading: -(-len(tiles) // _PER_ROW) for heading, tiles in sections.items()}
    size = _PER_ROW * step_x + _GAP_PX, _TITLE_PX + sum(_HEADING_PX + count * step_y for count in rows.values())
    page = Image.new("RGB", size, PAPER)
    draw, top = ImageDraw.Draw(page), _TITLE_PX
    draw.text((_GAP_PX, _GAP_PX), title, INK, font_for(title, 20))
    for heading, tiles in sections.items():
        draw.text((_GAP_PX, top + 3), heading, INK, font_for(heading, 14))
        for index, (caption, tile) in enumerate(tiles):
            x, y = _GAP_PX + index % _PER_ROW * step_x, top + _HEADING_PX + index // _PER_ROW * step_y
            page.paste(Image.fromarray(tile), (x, y))
            draw.text((x, y + len(tile) + 2), caption, FAINT, font_for(caption, 14))
        top += _HEADING_PX + rows[heading] * step_y
    buffer = io.BytesIO()
    page.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
