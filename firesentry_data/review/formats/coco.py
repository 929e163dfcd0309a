"""The format "COCO 1.0". It loses `z_order`, so shapes are painted in the order in which it lists them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

import cv2
import numpy as np

from firesentry_data.review import rle
from firesentry_data.review.formats.export import Export, Spool, check_count
from firesentry_data.review.formats.streams import json_lists
from firesentry_data.review.shapes import Drawing, Shape
from firesentry_data.spec.review_options import FIRE_LABEL

NAME = "annotations/instances_default.json"
_as_json = json.JSONEncoder(separators=(",", ":")).encode


def _whole(number: Any) -> int:
    if (whole := int(number)) != float(number):
        raise ValueError(f"{number} is not a whole number")
    return whole


def _runs(counts: list[float] | str, own_size: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    if own_size != size:
        raise ValueError("it is of another size than the picture")
    return rle.decode(counts, size)


def _shapes(annotation: dict[str, Any]) -> Iterator[Shape]:
    """Their label is the category's id, since the categories may come later in the file."""
    outline, label = annotation.get("segmentation"), _id(annotation["category_id"])
    if annotation.get("keypoints"):
        yield Shape("skeleton", label)
    elif isinstance(outline, dict):
        (height, width), counts = map(_whole, outline["size"]), outline["counts"]
        runs = counts if isinstance(counts, str) else [*map(float, counts)]
        yield Shape("mask", label, pixels=partial(_runs, runs, (height, width)))
    elif outline:
        yield from (Shape("polygon", label, [*map(float, points)]) for points in outline)
    else:
        left, top, across, down = map(float, annotation["bbox"])
        rotation = float(annotation.get("attributes", {}).get("rotation", 0))
        yield Shape("rectangle", label, [left, top, left + across, top + down], rotation=rotation)


def _id(value: Any) -> str:
    return value if isinstance(value, str) else str(_whole(value))


def read(file: IO[bytes]) -> Export:
    """Raises KeyError, TypeError or ValueError."""
    spool, labels = Spool(), dict[str, str]()
    images, kept = dict[str, tuple[str, tuple[int, int]]](), defaultdict[str, list[int]](list)
    for key, each in json_lists(file, ("categories", "images", "annotations")):
        if key == "annotations":
            kept[_id(each["image_id"])].append(spool.keep([*_shapes(each)]))
        elif _id(each["id"]) in (images if key == "images" else labels):
            raise ValueError(f"two {key} have one id")
        elif key == "images":
            images[_id(each["id"])] = each["file_name"], (_whole(each["height"]), _whole(each["width"]))
        else:
            labels[_id(each["id"])] = str(each["name"])
        check_count(max(len(images), len(kept), len(labels)))
    if kept.keys() - images.keys() or spool.labels - labels.keys():
        raise ValueError("an annotation names an image or a category that is not listed")
    for image, (name, size) in images.items():
        spool.add(name, size, kept.pop(image, ()))
    by_id = spool.export()

    def drawing(position: int) -> Drawing:
        found = by_id.drawing(position)
        return replace(found, shapes=[replace(shape, label=labels[shape.label]) for shape in found.shapes])

    return Export(set(labels.values()), by_id.names, drawing)


def write(masks: Iterable[tuple[str, np.ndarray]]) -> Iterator[bytes]:
    """Boolean masks, by their pictures' names, as run lengths. Polygons would lose holes and pixels."""
    categories = [{"id": 1, "name": FIRE_LABEL, "supercategory": ""}]
    yield f'{{"info":{{}},"licenses":[],"categories":{_as_json(categories)},"annotations":['.encode()
    images, annotations = list[str](), 0
    for number, (name, mask) in enumerate(masks, 1):
        images.append(_as_json({"id": number, "file_name": name, "height": mask.shape[0], "width": mask.shape[1]}))
        if area := int(np.count_nonzero(mask)):
            annotations += 1
            ids = {"id": annotations, "image_id": number, "category_id": 1, "iscrowd": 1}
            extent = {"area": area, "bbox": cv2.boundingRect(mask.astype(np.uint8))}
            annotation = ids | extent | {"segmentation": {"counts": rle.encode(mask), "size": mask.shape}}
            yield ("," * (annotations > 1) + _as_json(annotation)).encode()
    yield f'],"images":[{",".join(images)}]}}'.encode()
