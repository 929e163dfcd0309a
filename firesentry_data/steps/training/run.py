"""From material to a model's folder, in every process that a launcher started. Only the first one writes."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

import torch
from accelerate import Accelerator

from firesentry_data.forecast import folder, normalisation, scoring, training
from firesentry_data.forecast.backbone import Backbone
from firesentry_data.forecast.crops import Cropping, Crops
from firesentry_data.forecast.evaluation.parts import with_masks
from firesentry_data.forecast.firediff import FiReDiff
from firesentry_data.forecast.masks import is_taken_as_given
from firesentry_data.forecast.presets import preset_for
from firesentry_data.forecast.resuming import Record, read_record
from firesentry_data.forecast.weights import new_model, save_weights
from firesentry_data.forecast.windows import Windows, evenly
from firesentry_data.reports.forecast_plots import loss_plot
from firesentry_data.spec.errors import ModelError, OutputExistsError
from firesentry_data.spec.forecast_options import BACKBONE_LABELS
from firesentry_data.spec.model import ModelCard, Training, Validation
from firesentry_data.spec.options import Progress
from firesentry_data.steps.input_masks import Labeller
from firesentry_data.steps.models import pick_device
from firesentry_data.steps.training.material import Material
from firesentry_data.steps.training.request import Request, unfinished_file
from firesentry_data.store import outputs, provenance

log = logging.getLogger(__name__)

_WINDOWS_PER_VALIDATION_BATCH = 3
_VALIDATION_MEMBERS = 2


def _unfinished(path: Path, job: provenance.Record, overwrite: bool) -> Path:
    """Where the state of the run is kept. Another run's state is dropped only with `overwrite`."""
    saved = unfinished_file(path)
    try:
        if saved.exists() and read_record(saved).job != job["job"]:
            cause = "holds an unfinished run with other inputs or settings"
            raise OutputExistsError(saved, cause, "Repeat that command to finish it, or pass --overwrite.")
    except (ModelError, OutputExistsError):  # A run that diverged leaves a record that cannot be read.
        if not overwrite:
            raise
        saved.unlink()
    return saved


def run(
    material: Material,
    request: Request,
    labeller: Labeller,
    path: Path,
    job: provenance.Record,
    progress: Progress,
    own: type[Backbone] | None = None,
) -> ModelCard:
    """`own` is the class of a user's model. Raises InputError, ModelError or StoreError."""
    with training.joined(pick_device(request.device)) as (accelerator, device):
        with accelerator.main_process_first():
            saved = _unfinished(path, job, request.overwrite)
            # Opened afresh, a launcher's other processes find the masks that the first has made.
            material = replace(material).with_inputs(labeller, request.most_labelled)
        model, record = _fit(material, request, accelerator, device, saved, job["job"], progress, own)
        if accelerator.is_main_process:
            card = ModelCard(
                **dict(material.task(model.architecture)),
                firesentry_model_version=1,
                normalisation=model.normalisation,
                input_layer=material.layers.given,
                inputs_taken_as_given=any(is_taken_as_given(each, material.layers.given) for each in material.regions),
                training=Training(
                    preset=request.preset,
                    device=device.type,
                    processes=accelerator.num_processes,
                    threads=torch.get_num_threads(),
                    windows=len(material.training),
                    checkpoints=record.checkpoints,
                    chosen_step=record.chosen_step,
                ),
                validation=_validation(model, material, training.Budget.of(request.minutes, request.steps), progress),
                provenance=job,
            )
            _write(path, model, card)
            saved.unlink()
        accelerator.wait_for_everyone()
    return folder.read_card(path)


def _fit(
    material: Material,
    request: Request,
    accelerator: Accelerator,
    device: torch.device,
    saved: Path,
    job: str,
    progress: Progress,
    own: type[Backbone] | None,
) -> tuple[Backbone, Record]:
    preset = preset_for(request.preset, request.backbone, literal=request.literal, masks_only=request.masks_only)
    windows, validation, layers = material.training, _validation_windows(material), material.layers
    scales, budget = normalisation.measure(windows, request.without), training.Budget.of(request.minutes, request.steps)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(request.seed)
        model = new_model(preset.architecture, scales, own).to(device)
        cropping = Cropping(layers, scales, preset.architecture.leads, preset.crop_px, preset.batch, model.registers)
        crops = Crops(windows, cropping, request.seed, augment=True)
        checks = Crops(validation, cropping, 0, augment=False) if validation else None
        for private in filter(None, [checks, None if preset.workers else crops]):
            private.cache.unlink()
        log.info("Training on %d windows, %d with masks, on %s", len(windows), crops.with_masks, device)
        if not crops.with_masks:
            log.warning(
                "No window in the first 80%% has both an observed and a later mask in layer %r, so the forecast masks "
                "will not move",
                material.layer,
            )
        return model, training.fit(model, crops, checks, preset, budget, accelerator, saved, job, progress)


def _validation_windows(material: Material) -> Windows:
    """A long store has causal masks only in stretches."""
    return with_masks(material.validation, material.layers) if material.makes_inputs else material.validation


def _validation(model: Backbone, material: Material, budget: training.Budget, progress: Progress) -> Validation:
    """A model that needs SAM2 has its validation loss alone, and one that may have to sample sees fewer windows."""
    architecture, batches = model.architecture, budget.validation_batches
    if architecture.needs_sam2:
        return Validation()
    if architecture.is_default:
        members, most = None, _WINDOWS_PER_VALIDATION_BATCH * batches
    else:
        members, most = _VALIDATION_MEMBERS, -(-batches // _VALIDATION_MEMBERS)
    label, windows = BACKBONE_LABELS[architecture.backbone], evenly(_validation_windows(material), most)
    return scoring.validate(label, FiReDiff(model, members), windows, material.layers, progress)


def _write(path: Path, model: Backbone, card: ModelCard) -> None:
    """Whatever else a user has put into an earlier model's folder stays."""
    with outputs.new_folder(path) as staged:
        replaced = {path / name for name in (folder.WEIGHTS, folder.CARD, folder.LOSS_PLOT)}
        for entry in sorted(set(path.rglob("*")) - replaced):  # `copytree` would hide a full disk in a list of errors.
            if entry.is_dir() and not entry.is_symlink():
                (staged / entry.relative_to(path)).mkdir()
            else:
                shutil.copy2(entry, staged / entry.relative_to(path), follow_symlinks=False)
        save_weights(model, staged)
        folder.write_card(card, staged)
        (staged / folder.LOSS_PLOT).write_bytes(loss_plot(card.training))
