"""Small exports in every format, and seeded ways to damage them."""

import io
import json
import re
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from PIL import Image

from firesentry_data.footage import names
from firesentry_data.review.formats import coco, cvat_xml
from firesentry_data.review.formats.reading import read_export
from firesentry_data.review.shapes import paint
from tests.review.scenes import EMPTY, GRID, RING, written

ODD_NUMBERS = [
    "-1",
    "0",
    "0.5",
    "65535",
    "-65536",
    "2147483648",
    "1e18",
    "1e308",
    "1e999",
    "NaN",
    "-Infinity",
    "9" * 40,
]
ODD_VALUES = [None, True, "", "x", "\ud800", "3", [], {}, [[]], [None], {"a": 1}, *map(json.loads, ODD_NUMBERS)]

SHAPES = """<box label="fire" xtl="2" ytl="3" xbr="20" ybr="9" rotation="30" group_id="1"/>
<ellipse label="smoke" cx="10" cy="15" rx="6" ry="2" rotation="10" z_order="2" group_id="1"/>
<polygon label="fire" points="20,20;30,21;28,30;19,27"/>
<mask label="fire" rle="0, 4, 1, 4" left="3" top="2" width="3" height="3"/>"""
VIDEO = """<annotations><meta><task><start_frame>0</start_frame><stop_frame>5</stop_frame>
<frame_filter>step=1</frame_filter><original_size><width>32</width><height>32</height></original_size></task></meta>
<track label="fire"><polygon frame="0" points="1,1;9,1;9,9"/><polygon frame="4" points="2,2;20,1;21,9;9,19"/></track>
<track label="fire"><ellipse frame="1" cx="9" cy="9" rx="3" ry="2"/><ellipse frame="3" cx="5" cy="5" rx="1" ry="7"
rotation="40" outside="1"/></track></annotations>"""
OUTLINES = [
    {"segmentation": [[1, 1, 20, 2, 9, 19]]},
    {"segmentation": [], "bbox": [3, 4, 10, 5], "attributes": {"rotation": 20}},
    {"segmentation": {"counts": "Q13m000ll0", "size": [32, 32]}},
]


def encoded(mask, format="PNG", colour=(250, 50, 83), **options):
    file = io.BytesIO()
    Image.fromarray(mask[..., None] * np.array(colour, np.uint8)).save(file, format, **options)
    return file.getvalue()


def zipped(files, compression=ZIP_DEFLATED):
    file = io.BytesIO()
    with ZipFile(file, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def _with_outlines():
    document = json.loads(written(coco, {"ir_000001.png": RING}))
    document["annotations"] += [each | {"image_id": 1, "category_id": 1} for each in OUTLINES]
    return json.dumps(document).encode()


MASKS = {"ir_000001.png": RING, "ir_000002.png": EMPTY}
SEGMENTATION = {
    "labelmap.txt": b"# label:color_rgb:parts:actions\nbackground:0,0,0::\nfire:250,50,83::\n",
    "ImageSets/Segmentation/default.txt": b"ir_000001\nir_000002\n",
    "SegmentationClass/ir_000001.png": encoded(RING),
}
EXPORTS = {
    "masks": {"annotations.xml": written(cvat_xml, MASKS)},
    "shapes": {
        "a.xml": f'<annotations><image name="1.png" width="32" height="32">{SHAPES}</image></annotations>'.encode()
    },
    "video": {"annotations.xml": VIDEO.encode()},
    "coco": {coco.NAME: _with_outlines()},
    "segmentation": SEGMENTATION,
}


def masks_in(path):
    """The first 20 pictures' masks by their names, as lists so that they compare."""
    export = read_export(path, "fire", names.below)
    drawings = map(export.drawing, range(min(20, len(export.frames or export.names))))
    return {each.name: paint(each.shapes, each.size or GRID, "fire", each.name).tobytes() for each in drawings}


def with_bytes_damaged(content, random):
    start = random.randrange(len(content))
    stop = start + random.choice([1, 1, 2, 8, 60, len(content)])
    noise = random.randbytes(len(content[start:stop]))
    return content[:start] + random.choice([b"", noise, noise, content[start:stop] * 2]) + content[stop:]


def with_a_value_changed(document, random):
    """In place, at any depth."""
    places, queue = [], [document]
    for node in queue:
        keys = list(node) if isinstance(node, dict) else range(len(node))
        places += [(node, key) for key in dict.fromkeys([*keys[:12], *keys[-4:]])]
        queue += [node[key] for key in keys if isinstance(node[key], dict | list)]
    node, key = random.choice(places)
    if random.random() < 0.2:
        del node[key]
    else:
        node[key] = random.choice(ODD_VALUES)
    return document


def damaged(content, random):
    numbers, how = list(re.finditer(rb"\d+(\.\d+)?", content)), random.random()
    if how < 0.4 and content.startswith(b"{"):
        return json.dumps(with_a_value_changed(json.loads(content), random)).encode()
    if how < 0.7 and numbers:
        found = random.choice(numbers)
        return content[: found.start()] + random.choice(ODD_NUMBERS).encode() + content[found.end() :]
    return with_bytes_damaged(content, random)
