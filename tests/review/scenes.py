"""Masks and short cuts that the review tests share."""

import numpy as np

import firesentry_data as fs
from firesentry_data.store.dataset import open_store

GRID, CAMERA = (32, 32), (48, 96)
TEAM = {"annotators": "annotator-a", "reviewers": ["reviewer-a", "reviewer-b"]}


def block(left, top, right, bottom, size=GRID):
    mask = np.zeros(size, bool)
    mask[top:bottom, left:right] = True
    return mask


RING, LONE, EMPTY = block(4, 5, 21, 20) & ~block(9, 9, 14, 13), block(31, 7, 32, 8), block(0, 0, 0, 0)
MODEL = {frame: block(0, 0, frame, 10) for frame in range(12)} | {0: RING, 4: LONE, 8: EMPTY}
DRAWN, DRAWN_ON_GRID = block(30, 12, 60, 36, CAMERA), block(10, 8, 20, 24)


def push(store, **changes):
    """Frames 0, 4 and 8: the ring, the lone pixel and the empty one."""
    return fs.review_push(store, **{"layer": "model", "every": 4, **TEAM} | changes)


def accepted(store, layer="reviewed", region="A"):
    """The labelled frames, as lists so that they compare."""
    found = open_store(store).region(region)
    stored = found.layer(layer).read() if layer in found.layers else []
    return {frame: (mask == 1).tolist() for frame, mask in enumerate(stored) if (mask != 255).any()}


def expected(*frames, **changed):
    return {frame: changed.get(f"at{frame}", MODEL[frame]).tolist() for frame in frames}


def written(module, masks):
    return b"".join(module.write(masks.items()))


def waits(status):
    return {(each.person, each.kind): each.frames for each in status.waiting}
