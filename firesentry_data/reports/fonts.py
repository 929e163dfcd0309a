"""Fonts for pictures. Those that come with matplotlib and Pillow have no Chinese, so the system's stand in."""

import logging

from PIL import ImageFont

# In the order of Linux, Windows and macOS.
_CHINESE = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Microsoft YaHei", "Microsoft JhengHei", "SimHei"),
    *("PingFang SC", "Hiragino Sans GB", "Heiti TC", "Arial Unicode MS"),
)
_USUAL = "DejaVu Sans"

# Most of them have no bold, which matplotlib would complain of on every run.
logging.getLogger("matplotlib.font_manager").addFilter(lambda said: all(n not in said.getMessage() for n in _CHINESE))


def families() -> list[str]:
    """For matplotlib, which takes each letter from the first that has it."""
    from matplotlib.font_manager import get_font_names

    installed = set(get_font_names())
    return [_USUAL, *[name for name in _CHINESE if name in installed][:1]]


def font_for(text: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """For Pillow, which takes all the letters from one font."""
    if text.isascii():
        return ImageFont.load_default(size)
    from matplotlib.font_manager import findfont, get_font

    paths = [findfont(name) for name in families()]
    fitting = (path for path in paths if all(get_font(path).get_char_index(ord(letter)) for letter in text))
    return ImageFont.truetype(next(fitting, paths[0]), size)
