"""The state of an unfinished training run, as one safetensors file."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from firesentry_data.spec.errors import ModelError
from firesentry_data.spec.model import Checkpoint
from firesentry_data.store.outputs import write_file


class Record(BaseModel):
    """How far a run has come."""

    job: str
    step: int = 0
    seconds: float = 0.0
    checkpoints: list[Checkpoint] = []
    chosen_step: int = 0
    loss_totals: dict[str, float] = {}
    """Since the last checkpoint."""

    def note(self, losses: dict[str, float]) -> None:
        self.loss_totals = {name: self.loss_totals.get(name, 0) + loss for name, loss in losses.items()}

    def take_losses(self) -> dict[str, float]:
        """The means since the last checkpoint."""
        totals, self.loss_totals = self.loss_totals, {}
        steps = self.step - (self.checkpoints[-1].step if self.checkpoints else 0)
        return {name: total / steps for name, total in totals.items()}


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is damaged, so training cannot resume. Delete it to start again.")


def read_record(path: Path) -> Record:
    """Raises ModelError."""
    try:
        with safe_open(path, "pt") as file:
            return Record.model_validate_json(file.metadata()["record"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        raise _damaged(path) from None


@dataclass
class Run:
    model: nn.Module
    average: AveragedModel
    optimizer: torch.optim.Optimizer
    record: Record
    best: dict[str, Tensor] = field(default_factory=dict)

    def keep_average(self) -> None:
        """Choose this step's averaged weights."""
        self.best = {name: tensor.clone() for name, tensor in self.average.module.state_dict().items()}
        self.record.chosen_step = self.record.step

    def save(self, path: Path) -> None:
        groups = {"model": self.model.state_dict(), "average": self.average.state_dict(), "best": self.best}
        groups |= {str(number): state for number, state in self.optimizer.state_dict()["state"].items()}
        tensors = {f"{group}/{k}": v.cpu().contiguous() for group, state in groups.items() for k, v in state.items()}
        write_file(path, safetensors.torch.save(tensors, {"record": self.record.model_dump_json()}))

    def load(self, path: Path) -> None:
        """Raises ModelError."""
        self.record = read_record(path)
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in safetensors.torch.load(path.read_bytes()).items():
            group, _, name = key.partition("/")
            groups[group][name] = tensor
        try:
            self.model.load_state_dict(groups.pop("model", {}))
            self.average.load_state_dict(groups.pop("average", {}))
        except RuntimeError:
            raise _damaged(path) from None
        self.best = groups.pop("best", {})
        moments = {int(number): state for number, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
