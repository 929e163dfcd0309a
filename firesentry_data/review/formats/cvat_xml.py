"""The formats "CVAT for images 1.1" and "CVAT for video 1.1"."""

import re
from collections.abc import Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from firesentry_data.review.formats.export import Export, Spool, check_count
from firesentry_data.review.formats.streams import xml_parts
from firesentry_data.review.shapes import Drawing, Shape, mask_points
from firesentry_data.review.tracks import Tracks
from firesentry_data.spec.review_options import FIRE_COLOUR, FIRE_LABEL

NAME = "annotations.xml"
_HEAD = f"""<?xml version="1.0" encoding="utf-8"?>
<annotations>
<version>1.1</version>
<meta><task><labels><label><name>{FIRE_LABEL}</name><color>{FIRE_COLOUR}</color></label></labels></task></meta>
"""


def _numbers(text: str) -> list[float]:
    return [*map(float, text.replace(";", ",").strip(", ").split(","))] if text.strip() else []


def _points(element: Element) -> list[float]:
    def values(*keys: str) -> list[float]:
        return [float(element.attrib[key]) for key in keys]

    if element.tag == "box":
        return values("xtl", "ytl", "xbr", "ybr")
    if element.tag == "ellipse":
        x, y, across, down = values("cx", "cy", "rx", "ry")
        return [x, y, x + across, y - down]
    if element.tag == "mask":
        left, top, width, height = values("left", "top", "width", "height")
        return [*_numbers(element.attrib["rle"]), left, top, left + width - 1, top + height - 1]
    return _numbers(element.get("points", ""))


def _shape(element: Element, owner: Element) -> Shape:
    """`owner` holds the label and the group: the shape's track, or the shape itself."""
    return Shape(
        "rectangle" if element.tag == "box" else element.tag,
        owner.attrib["label"],
        _points(element),
        int(element.get("z_order", 0)),
        float(element.get("rotation", 0)),
        int(owner.get("group_id", 0)),
        element.get("outside") == "1",
    )


def read(file: IO[bytes]) -> Export:
    """Raises ExpatError, KeyError or ValueError."""
    spool, meta = Spool(), Element("meta")
    tracks, keyframes = list[dict[int, Shape]](), dict[int, Shape]()
    for parent, element in xml_parts(file, split="track"):
        if parent.tag == "track":
            if element.tag != "attribute":
                keyframes[int(element.attrib["frame"])] = _shape(element, parent)
        elif parent.tag != "annotations":
            raise ValueError(f"it holds <{parent.tag}>, not <annotations>")
        elif element.tag == "track":
            tracks.append(keyframes)
            keyframes = {}
        elif element.tag == "image":
            shapes = [shape for each in element if not (shape := _shape(each, each)).outside]
            size = int(element.attrib["height"]), int(element.attrib["width"])
            spool.add(element.attrib["name"], size, [spool.keep(shapes)] if shapes else [])
        elif element.tag == "meta":
            meta = element
    spool.labels.update(each.text or "" for each in meta.findall("*/labels/label/name"))
    if not spool.names:
        return _of_video(meta, spool.labels, tracks)
    if tracks:
        raise ValueError("it holds both <image> and <track>")
    return spool.export()


def _of_video(meta: Element, labels: set[str], tracks: list[dict[int, Shape]]) -> Export:
    if meta.find("project") is not None:
        raise ValueError("it is a whole project, whose frames cannot be told apart; export the task")
    if (stop := meta.findtext("*/stop_frame")) is None:
        raise ValueError("it has neither <image> nor <stop_frame>")
    step = re.search(r"step\s*=\s*(\d+)", meta.findtext("*/frame_filter") or "")
    frames = range(int(meta.findtext("*/start_frame") or 0), int(stop) + 1, int(step[1]) if step else 1)
    if frames.start < 0:
        raise ValueError("it starts before frame 0")
    check_count(max(frames.stop, frames.step))
    height, width = (meta.findtext(f".//original_size/{side}") for side in ("height", "width"))
    size, shown = (int(height), int(width)) if height and width else None, Tracks()

    # The format writes plain shapes after the tracks, as tracks of one frame, but CVAT paints them first.
    for keyframes in sorted(tracks, key=lambda track: sum(not shape.outside for shape in track.values()) > 1):
        if stray := [at for at, shape in keyframes.items() if at not in frames and not shape.outside]:
            raise ValueError(f"a track has a shape on frame {stray[0]}, which is not among its frames")
        # A plain shape on one of the last two frames lacks the `outside` copy that would end it.
        unclosed = len(keyframes) == 1 and max(keyframes) + frames.step >= int(stop)
        shown.add(keyframes, range(max(keyframes), max(keyframes) + 1) if unclosed else frames)
        labels.update(shape.label for shape in keyframes.values())

    def drawing(position: int) -> Drawing:
        return Drawing(f"frame_{frames[position]:06}", size, shown.at(frames[position]))

    return Export(labels, (), drawing, frames, meta.findtext("*/mode") == "annotation")


def write(masks: Iterable[tuple[str, np.ndarray]]) -> Iterator[bytes]:
    """Boolean masks, by their pictures' names, as "CVAT for images 1.1"."""
    yield _HEAD.encode()
    for position, (name, mask) in enumerate(masks):
        height, width = map(str, mask.shape)
        image = Element("image", id=str(position), name=name, width=width, height=height)
        if points := mask_points(mask):
            *runs, left, top, right, bottom = map(int, points)
            box = {"left": left, "top": top, "width": right - left + 1, "height": bottom - top + 1, "z_order": 0}
            shape = SubElement(image, "mask", label=FIRE_LABEL, source="auto", occluded="0", rle=str(runs)[1:-1])
            shape.attrib |= {key: str(value) for key, value in box.items()}
        yield f"{tostring(image, 'unicode')}\n".encode()
    yield b"</annotations>\n"
