"""Following prompted objects from frame to frame, in constant memory."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from firesentry_data.segment.cues import Cue
from firesentry_data.segment.network import ABSENT, STOCK_SIZE, Features, Network, Outline, stretch
from firesentry_data.spec.options import Quality


@dataclass(frozen=True)
class Effort:
    """What tracking may cost. Clicks are always read at 1024 pixels: a small input hurts them most."""

    size: int
    recent_frames: int
    prompted_frames: int
    half_precision_on_gpu: bool = True


EFFORTS: dict[Quality, Effort] = {
    "fast": Effort(size=320, recent_frames=2, prompted_frames=2),
    "balanced": Effort(size=448, recent_frames=2, prompted_frames=2),
    "reference": Effort(size=STOCK_SIZE, recent_frames=6, prompted_frames=16, half_precision_on_gpu=False),
}
_RECENT_POINTERS = 15


@dataclass
class _Track:
    """What is remembered of one object, each item under the step at which it was made."""

    prompt_memories: dict[int, Tensor] = field(default_factory=dict)
    prompt_pointers: dict[int, Tensor] = field(default_factory=dict)
    memories: dict[int, Tensor] = field(default_factory=dict)
    pointers: dict[int, Tensor] = field(default_factory=dict)

    def remember(self, step: int, memory: Tensor, pointer: Tensor, prompted: bool, effort: Effort) -> None:
        (self.prompt_memories if prompted else self.memories)[step] = memory
        (self.prompt_pointers if prompted else self.pointers)[step] = pointer
        for kept in (self.prompt_memories, self.prompt_pointers):
            for old in sorted(kept)[: -effort.prompted_frames]:
                del kept[old]
        for kept, span in ((self.memories, effort.recent_frames), (self.pointers, _RECENT_POINTERS)):
            for old in [each for each in kept if each <= step - span]:
                del kept[old]


def _without_clicked_patches(logits: Tensor, points: np.ndarray) -> Tensor:
    """Remove the outlying patches that a negative click lies on. SAM2 tends to trust its memory over one click."""
    _, patches = cv2.connectedComponents((logits[0, 0] > 0).byte().cpu().numpy())
    x, y = np.minimum(points * patches.shape[::-1], np.array(patches.shape[::-1]) - 1).astype(int).T
    largest = 1 + np.bincount(patches.ravel(), minlength=2)[1:].argmax()
    unwanted = np.isin(patches, list(set(patches[y, x]) - {0, largest}))
    return logits.masked_fill(torch.from_numpy(unwanted).to(logits.device), -10.0)


class Tracker:
    """Feed it frames in the order of tracking, forward or backward in time."""

    def __init__(self, network: Network, effort: Effort, forget_absent: bool = False) -> None:
        """With `forget_absent`, an object that disappears is not looked for again."""
        self.network, self.effort, self.forget_absent = network, effort, forget_absent
        self._tracks: dict[int, _Track] = defaultdict(_Track)
        self._step = 0

    @torch.inference_mode()
    def step(self, rgb: np.ndarray, cues: Mapping[int, Cue]) -> np.ndarray:
        """The frame's fire as float32 (y, x) logits, positive where any object is."""
        union = torch.full((1, 1, *rgb.shape[:2]), ABSENT, device=self.network.device)
        numbers = sorted({*self._tracks, *cues})
        half = self.effort.half_precision_on_gpu and self.network.device.type == "cuda"
        with torch.autocast("cuda", torch.bfloat16, enabled=half and torch.cuda.is_bf16_supported(False)):
            sizes = {self.effort.size, *(STOCK_SIZE for cue in cues.values() if cue.mask is None)} if numbers else ()
            encoded = {size: self.network.encode(rgb, size) for size in sizes}
            for number in numbers:
                track, cue = self._tracks[number], cues.get(number)
                outline = self._outline(track, cue, encoded, rgb.shape[:2])
                if cue is not None and cue.only_excludes:
                    # The older memories hold the mistake, and would bring it back on the next frame.
                    track = self._tracks[number] = _Track()
                memory = self.network.memorize(encoded[self.effort.size], outline, prompted=cue is not None)
                track.remember(self._step, memory, outline.pointer, cue is not None, self.effort)
                union = torch.maximum(union, stretch(outline.logits, rgb.shape[:2]))
                if self.forget_absent and not outline.present:
                    del self._tracks[number]
        self._step += 1
        return union[0, 0].cpu().numpy()

    def _outline(self, track: _Track, cue: Cue | None, encoded: dict[int, Features], shape: tuple[int, ...]) -> Outline:
        network, features = self.network, encoded[self.effort.size]
        if cue is None:
            return network.decode(features, self._recall(track, features))
        if cue.mask is not None:
            return network.adopt(features, cue.mask)
        points = (np.array(cue.points) + 0.5) / shape[::-1]
        if cue.only_excludes:
            recalled = self._recall(track, features)
            corrected = network.decode(features, recalled, points, cue.labels)
            return replace(corrected, logits=_without_clicked_patches(corrected.logits, points))
        return network.decode(encoded[STOCK_SIZE], network.unconditioned(encoded[STOCK_SIZE]), points, cue.labels)

    def _recall(self, track: _Track, features: Features) -> Tensor:
        memories = [(0, memory) for _, memory in sorted(track.prompt_memories.items())]
        memories += [(self._step - step, memory) for step, memory in sorted(track.memories.items())]
        pointers = sorted((track.prompt_pointers | track.pointers).items())
        return self.network.recall(features, memories, [(self._step - step, pointer) for step, pointer in pointers])

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to carry on from here with the same results."""
        return {"step": torch.tensor(self._step)} | {
            f"{number}/{kind}/{step}": tensor.cpu().clone()
            for number, track in self._tracks.items()
            for kind, kept in vars(track).items()
            for step, tensor in kept.items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._step, self._tracks = int(state["step"]), defaultdict(_Track)
        for key in state.keys() - {"step"}:
            number, kind, step = key.split("/")
            vars(self._tracks[int(number)])[kind][int(step)] = state[key].to(self.network.device)
