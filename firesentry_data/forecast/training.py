"""The training loop for any backbone, on one device or several. It can be stopped at any moment and resumed."""

import itertools
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import send_to_device
from torch import Tensor
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader

from firesentry_data.forecast.backbone import Backbone
from firesentry_data.forecast.crops import Crops
from firesentry_data.forecast.optimizer import Muon
from firesentry_data.forecast.presets import Preset
from firesentry_data.forecast.resuming import Record, Run
from firesentry_data.spec.errors import ModelError
from firesentry_data.spec.model import Checkpoint
from firesentry_data.spec.options import Progress

log = logging.getLogger(__name__)

_WARM_UP_STEPS, _COOL_DOWN = 30, 0.7
_AVERAGE_DECAY = 0.998
_CHECKPOINTS = 10
_SAVE_EVERY_S = 30.0
_STEPS_PER_VALIDATION_BATCH, _SECONDS_PER_VALIDATION_BATCH, _MOST_VALIDATION_BATCHES = 60, 8, 64


@dataclass(frozen=True)
class Budget:
    """Training stops at whichever limit comes first."""

    seconds: float | None
    steps: int | None

    @classmethod
    def of(cls, minutes: float | None, steps: int | None) -> "Budget":
        return cls(minutes and minutes * 60, steps)

    def used(self, record: Record) -> float:
        return min(1.0, max(record.seconds / (self.seconds or math.inf), record.step / (self.steps or math.inf)))

    @property
    def validation_batches(self) -> int:
        """As many as take about a twentieth of the budget."""
        by_steps = (self.steps or math.inf) / _STEPS_PER_VALIDATION_BATCH
        by_time = (self.seconds or math.inf) / _SECONDS_PER_VALIDATION_BATCH
        return math.ceil(min(by_steps, by_time, _MOST_VALIDATION_BATCHES))


@contextmanager
def joined(device: torch.device) -> Iterator[tuple[Accelerator, torch.device]]:
    """Join the other processes if a launcher started several, and pick this one's device. A GPU mixes precisions."""
    precision = "no" if device.type != "cuda" else "bf16" if torch.cuda.is_bf16_supported(False) else "fp16"
    # accelerate keeps a process's first device and precision and refuses others. transformers' Trainer does this too.
    AcceleratorState._reset_state(reset_partial_state=True)
    try:
        accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision=precision, device_placement=False)
        yield accelerator, accelerator.device if accelerator.num_processes > 1 else device
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


def _averaging(averaged: Iterable[Tensor], current: Iterable[Tensor], count: Tensor | int) -> None:
    """A moving average whose memory grows with the run, so that a short run is not held back by its start."""
    rate = max(1 - _AVERAGE_DECAY, 10 / (10 + int(count)))
    for old, new in zip(averaged, current, strict=True):
        old.lerp_(new, rate)


def _means(losses: Iterable[dict[str, Tensor]]) -> dict[str, float]:
    columns = defaultdict(list)
    for each in losses:
        for name, loss in each.items():
            columns[name].append(loss.item())
    return {name: math.fsum(column) / len(column) for name, column in columns.items()}


@torch.no_grad()
def _validate(model: torch.nn.Module, crops: Crops | None, batches: int, device: torch.device) -> dict[str, float]:
    """On the same crops and the same noise each time."""
    torch.manual_seed(0)
    return _means(model(*send_to_device(crops[index], device)) for index in range(batches)) if crops else {}


def fit(
    model: Backbone,
    training: Crops,
    validation: Crops | None,
    preset: Preset,
    budget: Budget,
    accelerator: Accelerator,
    saved: Path,
    job: str,
    progress: Progress,
) -> Record:
    """Train `model` and leave it with the chosen checkpoint's weights. Resumes from the file `saved`, if it exists.

    Raises:
        ModelError: The loss is no longer finite, or `saved` is damaged.
    """
    device, processes, rank = next(model.parameters()).device, accelerator.num_processes, accelerator.process_index
    optimizer = Muon(model.named_parameters(), preset.weight_decay)
    run = Run(model, AveragedModel(model, multi_avg_fn=_averaging).eval(), optimizer, Record(job=job))
    if saved.exists():
        run.load(saved)
        log.info("Resuming from step %d", run.record.step)
    record, (wrapped, stepper) = run.record, accelerator.prepare(model, optimizer)
    numbers = range(record.step * processes + rank, 2**62, processes)
    batches = iter(DataLoader(training, batch_size=None, sampler=numbers, num_workers=preset.workers))
    began, saved_at, used = time.monotonic() - record.seconds, record.seconds, budget.used(record)

    while used < 1:
        batch = send_to_device(next(batches), device)
        torch.manual_seed(training.seed + 1_000_003 * (record.step * processes + rank))
        record.step += 1
        for group in optimizer.param_groups:
            group["lr"] = preset.learning_rate * min(1, record.step / _WARM_UP_STEPS, (1 - used) / _COOL_DOWN)
        model.budget_used = used
        losses = wrapped(*batch)
        stepper.zero_grad()
        accelerator.backward(sum(losses.values()))
        accelerator.unscale_gradients(stepper)
        for part in (each for each in model.children() if list(each.parameters())):
            torch.nn.utils.clip_grad_norm_(part.parameters(), 1.0)
        stepper.step()
        run.average.update_parameters(model)
        record.note(_means([losses]))

        # Every process must stop, and validate, at the same step.
        record.seconds = accelerator.reduce(torch.tensor(time.monotonic() - began, device=device), "mean").item()
        before, used = used, budget.used(record)
        if int(used * _CHECKPOINTS) > int(before * _CHECKPOINTS):
            _checkpoint(run, _validate(run.average.module, validation, budget.validation_batches, device))
        if accelerator.is_main_process and (record.seconds - saved_at >= _SAVE_EVERY_S or used == 1):
            run.save(saved)
            saved_at = record.seconds
        progress("Training", used, 1)
    accelerator.unwrap_model(wrapped, keep_fp32_wrapper=False)
    accelerator.free_memory()
    model.load_state_dict(run.best)
    model.eval()
    return record


def _checkpoint(run: Run, validation: dict[str, float]) -> None:
    record, training = run.record, run.record.take_losses()
    if not all(map(math.isfinite, itertools.chain(training.values(), validation.values()))):
        raise ModelError(f"Training diverged by step {record.step}. Try another --seed, with --overwrite.")
    loss = sum(validation.values())
    if all(loss <= sum(each.validation.values()) for each in record.checkpoints):
        run.keep_average()
    record.checkpoints.append(
        Checkpoint(step=record.step, seconds=record.seconds, training=training, validation=validation)
    )
    scored = f", {loss:.4f} on validation data" if validation else ""
    log.info("Step %d: loss %.4f%s", record.step, sum(training.values()), scored)
