"""The second half of a task: every frame's mask, written so that an interrupted run can carry on."""

import time

import numpy as np

from firesentry_data.segment.labeller import Labeller
from firesentry_data.segment.memo import Memo
from firesentry_data.segment.outlines import Outlines
from firesentry_data.segment.view import SteadyView
from firesentry_data.spec.options import Progress
from firesentry_data.spec.store import FIRE, NO_FIRE
from firesentry_data.steps.annotating.tasks import Task
from firesentry_data.store.writing import ArrayWriter

CHECKPOINT_EVERY_S = 5.0


def write_masks(
    task: Task, view: SteadyView, outlines: Outlines | None, scratch: Memo, out: ArrayWriter, progress: Progress
) -> np.ndarray:
    """Returns the confidence of each of the task's frames."""
    settings, frames = task.settings, task.frames
    labeller = Labeller(view, outlines, task.guidance, settings.accumulate, settings.causal)
    if settings.auto or task.guidance.has_automatic:
        labeller.accept_history()
    done, confidence = 0, np.zeros(len(frames), np.float32)
    if state := scratch.get("checkpoint"):
        done, confidence = int(state["done"]), state["confidence"]
        labeller.restore(state)
    saved_at = time.monotonic()
    for index in range(done, len(frames)):
        frame = frames[index]
        out[frame], confidence[index], removed = labeller(frame, first=index == 0)
        if removed is not None and removed.any():
            scratch.put(f"removed {frame}", frame, {"removed": removed})
        if time.monotonic() - saved_at >= CHECKPOINT_EVERY_S:
            out.flush()
            scratch.put("checkpoint", frame, labeller.state() | {"done": np.array(index + 1), "confidence": confidence})
            saved_at = time.monotonic()
        progress(f"Region {task.region.name}: masks", index + 1, len(frames))
    if outlines and not settings.causal:
        _carry_removals_back(task, view, outlines, scratch, out)
    return confidence


def _carry_removals_back(task: Task, view: SteadyView, outlines: Outlines, scratch: Memo, out: ArrayWriter) -> None:
    """Ground that a person calls unburned was unburned before, too, back to a frame on which they said otherwise."""
    unburned, prompted = np.zeros(view.shape, bool), task.guidance.frames
    for frame in reversed(task.frames):
        if frame in prompted and (claim := outlines.claim(frame)):
            unburned &= ~claim.stated
        if unburned.any() and frame not in task.guidance.complete:
            stored = out[frame]
            out[frame] = np.where((stored == FIRE) & view.from_steady(frame, unburned), NO_FIRE, stored)
        if frame in prompted and (kept := scratch.get(f"removed {frame}")):
            unburned |= kept["removed"]
