"""The first half of a task: SAM2's outlines, and the prompts that were chosen for them."""

from itertools import chain

from firesentry_data.segment.cues import as_prompts
from firesentry_data.segment.memo import Memo, open_memo
from firesentry_data.segment.network import Network
from firesentry_data.segment.outlines import Outlines
from firesentry_data.segment.propagate import Propagation, regular_looks
from firesentry_data.segment.tracker import EFFORTS
from firesentry_data.segment.view import SteadyView
from firesentry_data.spec.options import Progress
from firesentry_data.steps.annotating import prompts
from firesentry_data.steps.annotating.tasks import Task


def track(task: Task, view: SteadyView, network: Network, scratch: Memo, progress: Progress) -> Outlines:
    """`scratch` lasts for one task. What is worth keeping for the next, a correction say, lies beside the store."""
    region, settings, layer = task.region, task.settings, task.update.layer
    effort = EFFORTS[settings.quality]
    regular = regular_looks(view, task.frames, effort, settings.accumulate, settings.causal)
    outlines = Outlines(scratch, view, sorted(regular | task.guidance.frames), settings.causal)
    if scratch.get("tracked") is not None:
        return outlines

    with open_memo(prompts.saved_tracks(region, layer)) as memo:
        propagation = Propagation(network, effort, memo, view, task.guidance, regular)
        earlier = [] if settings.causal else propagation.frames_before_prompts(task.frames)
        visits = chain(
            propagation.backward(outlines, earlier),
            propagation.forward(outlines, task.frames, settings.auto, settings.causal),
        )
        for done, _ in enumerate(visits, 1):
            progress(f"Region {region.name}: tracking", done, len(earlier) + len(task.frames))
        memo.forget_unused(task.frames[0], task.frames[-1])
    if task.prompts_itself:
        new = [*task.unsaved, *as_prompts(propagation.chosen, region.name)]
        prompts.save(region, layer, task.span, task.prompts, new)
    else:
        prompts.anchor_edits(region, layer)
    scratch.put("tracked", 0, {})
    return outlines
