"""A trained model's folder. Its card can be read without importing PyTorch."""

import json
from pathlib import Path

from firesentry_data.spec.documents import read_document
from firesentry_data.spec.errors import InputError, ModelError
from firesentry_data.spec.model import ModelCard
from firesentry_data.store.chunks import digest

CARD, WEIGHTS, LOSS_PLOT = "config.json", "model.safetensors", "loss.png"


def read_card(folder: Path) -> ModelCard:
    """Raises ModelError unless `folder` holds a FiReDiff model."""
    if not (folder / CARD).is_file() or not (folder / WEIGHTS).is_file():
        raise ModelError(f"{folder} is not a model's folder, with {CARD} and {WEIGHTS}. `firediff train` makes one.")
    try:
        return read_document(folder / CARD, ModelCard, "a FiReDiff model's configuration", json.loads)
    except InputError as error:
        raise ModelError(str(error)) from None


def identity(folder: Path) -> list[str]:
    """Changes whenever the model does."""
    return [digest((folder / name).read_bytes()) for name in (CARD, WEIGHTS)]


def write_card(card: ModelCard, folder: Path) -> None:
    (folder / CARD).write_text(card.model_dump_json(indent=2), encoding="utf-8")
