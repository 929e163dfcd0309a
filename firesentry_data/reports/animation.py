"""A forecast as a GIF: the observed frames, then the forecast beside what happened."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from firesentry_data.reports.fonts import font_for
from firesentry_data.reports.overlays import FAINT, INK, PAPER, fit_width, outlined

_PANEL_PX, _GAP_PX, _HEADER_PX, _FOOTER_PX = 384, 8, 62, 30
_ACCENT = (255, 176, 59)
_OBSERVED_MS, _FORECAST_MS, _LAST_MS = 200, 450, 1800


@dataclass(frozen=True)
class Still:
    time_s: float
    """After the last observed frame."""
    rgb: np.ndarray
    mask: np.ndarray


def forecast_gif(
    title: str,
    observed: list[Still],
    predicted: list[Still],
    probability: np.ndarray,
    truth: list[Still],
) -> bytes:
    """`probability` is (lead, y, x). `truth` is shorter than `predicted` where the footage ends."""
    pages = []
    for still in observed:
        picture = outlined(still.rgb, still.mask, _PANEL_PX)
        panels = [("Observed", picture), ("Observed", picture), ("Observed fire", _shaded(still.mask))]
        pages.append(_page(title, f"{still.time_s:g} s", FAINT, panels))
    for lead, still in enumerate(predicted):
        filmed = outlined(truth[lead].rgb, truth[lead].mask, _PANEL_PX) if lead < len(truth) else None
        panels = [
            ("Forecast (ensemble mean)", outlined(still.rgb, still.mask, _PANEL_PX)),
            ("Not filmed", np.zeros_like(picture)) if filmed is None else ("What happened", filmed),
            ("Probability of fire (black 0, yellow 1)", _shaded(probability[lead])),
        ]
        pages.append(_page(title, f"forecast +{still.time_s:g} s", _ACCENT, panels))
    durations = [_OBSERVED_MS] * len(observed) + [_FORECAST_MS] * (len(predicted) - 1) + [_LAST_MS]
    buffer = io.BytesIO()
    pages[0].save(buffer, "GIF", save_all=True, append_images=pages[1:], duration=durations, loop=0)
    return buffer.getvalue()


def _shaded(probability: np.ndarray) -> np.ndarray:
    levels = fit_width((np.nan_to_num(probability) * 255).astype(np.uint8), _PANEL_PX)
    return cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1]


def _page(title: str, time: str, colour: tuple[int, int, int], panels: list[tuple[str, np.ndarray]]) -> Image.Image:
    size = len(panels) * (_PANEL_PX + _GAP_PX) + _GAP_PX, _HEADER_PX + panels[0][1].shape[0] + _FOOTER_PX
    page = Image.new("RGB", size, PAPER)
    draw, large, small = ImageDraw.Draw(page), font_for(title, 19), ImageFont.load_default(14)
    draw.text((_GAP_PX, _GAP_PX), title, INK, large)
    draw.text((size[0] - _GAP_PX, _GAP_PX), time, colour, large, anchor="ra")
    draw.text((_GAP_PX, size[1] - _GAP_PX), "The white line is the edge of the fire mask.", FAINT, small, anchor="ld")
    for index, (caption, picture) in enumerate(panels):
        left = _GAP_PX + index * (_PANEL_PX + _GAP_PX)
        draw.text((left, _HEADER_PX - 5), caption, INK, small, anchor="ld")
        page.paste(Image.fromarray(picture), (left, _HEADER_PX))
    return page.quantize(palette=page.resize((size[0] // 3, size[1] // 3), Image.Resampling.NEAREST).quantize())
