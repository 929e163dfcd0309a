"""From a few prompted frames to every frame of a range: backward from each object's first prompt, then forward."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from firesentry_data.segment.cues import Cue, Cues, first_cues
from firesentry_data.segment.network import Network
from firesentry_data.segment.tracker import Effort, Tracker


@dataclass(frozen=True)
class Visit:
    frame: int
    cues: Mapping[int, Cue]
    backward: bool


def plan(frames: Sequence[int], cues: Cues, backward: bool) -> list[Visit]:
    """The order in which to look at `frames`, which rise and include every prompted one."""
    firsts = {at: cue for at, cue in first_cues(cues).items() if backward and at > frames[0]}
    earlier = [frame for frame in frames if frame <= max(firsts)] if firsts else []
    return [Visit(frame, firsts.get(frame, {}), backward=True) for frame in reversed(earlier)] + [
        Visit(frame, cues.get(frame, {}), backward=False) for frame in frames if frame >= min(cues)
    ]


class Propagation:
    """Carries out a `plan`. A frame may be visited twice; its fire is the union."""

    def __init__(self, network: Network, effort: Effort, visits: list[Visit]) -> None:
        self.visits, self.done = visits, 0
        # Going back in time, a fire that has vanished has not been lit yet.
        self._trackers = {backward: Tracker(network, effort, forget_absent=backward) for backward in (True, False)}

    def run(self, picture: Callable[[int], np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each remaining visit's frame and boolean mask."""
        for visit in self.visits[self.done :]:
            logits = self._trackers[visit.backward].step(picture(visit.frame), visit.cues)
            self.done += 1
            yield visit.frame, logits > 0

    def state(self) -> dict[str, Tensor]:
        return self._last_used().state() | {"done": torch.tensor(self.done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.done = int(state.pop("done"))
        self._last_used().restore(state)

    def _last_used(self) -> Tracker:
        return self._trackers[self.visits[self.done - 1].backward]
