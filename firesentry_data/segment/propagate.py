"""From a few prompted frames to all that SAM2 looks at: backward from each object's first prompt, then forward."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from firesentry_data.segment import patches
from firesentry_data.segment.cues import Cue, Cues, Guidance
from firesentry_data.segment.memo import Memo
from firesentry_data.segment.network import Network
from firesentry_data.segment.outlines import Claim, Outlines
from firesentry_data.segment.prompter import Heat, Prompter
from firesentry_data.segment.track import Picture
from firesentry_data.segment.tracker import Effort, Tracker
from firesentry_data.segment.view import SteadyView


def regular_looks(view: SteadyView, frames: Sequence[int], effort: Effort, accumulate: bool, causal: bool) -> set[int]:
    """The frames on which every object is tracked: evenly spaced ones, and those at the ends of each unbroken run."""
    region = view.region
    # Where heat times the front and a fire is labelled from before its prompt, half as many looks do as well.
    interval_s = effort.interval_s * (2 if accumulate and not causal and view.has_heat else 1)
    stride = max(1, round(interval_s / max(region.interval_s or 1, 1)))
    runs, numbers = region["run_index"].read()[frames], np.array(frames)
    breaks = (np.diff(runs) != 0) | (np.diff(numbers) != 1)
    ends = np.r_[True, breaks] | (np.r_[breaks, True] & (not causal))
    return set(numbers[ends | (numbers % stride == 0)].tolist())


class Propagation:
    """Fills `outlines`. Its two passes yield each frame as they finish with it."""

    def __init__(
        self, network: Network, effort: Effort, memo: Memo, view: SteadyView, guidance: Guidance, regular: set[int]
    ) -> None:
        self._tracker = partial(Tracker, network, effort, memo)
        self._view, self._guidance, self._regular = view, guidance, regular
        self.chosen: Cues = {}
        """The automatic prompts of the forward pass."""

    def _look(self, tracker: Tracker, frame: int, cues: Mapping[int, Cue]) -> None:
        # A prompt between two regular looks must not change the course of other objects.
        tracker.advance(Picture(self._view.region["ir"][frame], frame), None if frame in self._regular else cues)
        tracker.prompt(cues)

    def frames_before_prompts(self, frames: Sequence[int]) -> list[int]:
        """Those that the backward pass goes through, latest first."""
        latest = max(self._guidance.firsts(), default=0)
        return [frame for frame in reversed(frames) if frame <= latest] if latest > frames[0] else []

    def backward(self, outlines: Outlines, frames: Sequence[int]) -> Iterator[int]:
        # Going back in time, a fire that has vanished has not been lit yet.
        tracker, firsts = self._tracker(forget_absent=True), self._guidance.firsts()
        for frame in frames:
            if outlines.is_looked_at(frame):
                self._look(tracker, frame, firsts.get(frame, {}))
                if frame not in self._guidance.complete:
                    outlines.add(frame, tracker.logits())
            yield frame

    def forward(self, outlines: Outlines, frames: Sequence[int], auto: bool, causal: bool) -> Iterator[int]:
        tracker, view, guidance = self._tracker(), self._view, self._guidance
        prompter, watch = Prompter(guidance.last_number + 1), view.watch()
        denied = np.zeros(view.shape, bool)
        for frame in () if causal else guidance.cues:
            denied |= self._denied(frame)
        for frame in frames:
            if auto:
                view.show(watch, frame)
            if outlines.is_looked_at(frame):
                cues = guidance.at(frame)
                if frame in guidance.complete:
                    tracker.restore({})
                self._look(tracker, frame, cues)
                denied |= self._denied(frame)
                prompter.note(cues if auto else {})
                if auto and not cues and frame not in guidance.complete and view.is_sound(frame):
                    onto_frame = partial(view.from_steady, frame)
                    automatic = {number for number, track in tracker.tracks.items() if track.automatic}
                    if cues := prompter(Heat.of(watch, onto_frame), tracker.masks(), automatic, onto_frame(denied)):
                        self.chosen[frame] = cues
                        tracker.prompt(cues)
                outlines.add(frame, tracker.logits())
                if cues or frame in guidance.complete:
                    outlines.add_claim(frame, Claim.of(cues, tracker.masks(), view, frame))
            yield frame

    def _denied(self, frame: int) -> np.ndarray:
        cues = self._guidance.cues.get(frame, {}).values()
        points = [point for cue in cues if not cue.automatic for point in cue.off_fire]
        return self._view.to_steady(frame, patches.marked(points, self._view.region.grid_shape))
