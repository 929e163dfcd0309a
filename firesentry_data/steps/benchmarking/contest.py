"""What every model of one run is given, and where its files go."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from firesentry_data.segment import weights
from firesentry_data.spec.benchmark import Calibration, Result, Terms
from firesentry_data.spec.documents import read_document
from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.options import Quality, no_progress
from firesentry_data.steps.benchmarking.entries import Entry
from firesentry_data.steps.evaluating.perception import Perception
from firesentry_data.steps.evaluating.plan import Plan
from firesentry_data.steps.input_masks import Labeller
from firesentry_data.steps.portable import Portable
from firesentry_data.steps.training.material import Material
from firesentry_data.steps.training.request import Request, existing_model
from firesentry_data.store import provenance

M = TypeVar("M", bound=BaseModel)

TERMS = ".terms.json"


def kept(path: Path, kind: type[M]) -> M | None:
    """What an earlier run wrote there, if it did. Raises InputError."""
    return read_document(path, kind, "a file of this benchmark", json.loads) if path.exists() else None


@dataclass(frozen=True)
class Contest(Portable):
    """It can be sent to a process with another working folder, on a machine with other devices."""

    out: Path
    material: Material
    request: Request
    labeller: Labeller
    plan: Plan
    perception: Perception
    members: int
    quality: Quality

    def __post_init__(self) -> None:
        sam2 = Path(self.labeller.sam2).absolute() if Path(self.labeller.sam2).exists() else self.labeller.sam2
        object.__setattr__(self, "labeller", replace(self.labeller, sam2=sam2, progress=no_progress))
        object.__setattr__(self, "out", self.out.absolute())

    @property
    def name(self) -> str:
        """Of the report's files. Reports of other parts and steps share the folder, and with it the models."""
        return f"{self.plan.part}" + ("" if self.plan.step_s == self.material.step_s else f"-{self.plan.step_s:g}s")

    @property
    def scores(self) -> Path:
        return self.out / "scores" / self.name

    @cached_property
    def job(self) -> provenance.Record:
        """All that decides a score, but for the model."""
        training = self.request.job(self.material, self.labeller)
        shared = {name: training["settings"][name] for name in ("minutes", "steps", "preset", "without", "seed")}
        scoring = {"members": self.members, "quality": self.quality, "sam2": weights.identity(str(self.labeller.sam2))}
        shared["data"] = [training["job"], self.plan.fingerprint]
        return provenance.record("benchmark", shared | scoring | self.perception.settings)

    def request_for(self, entry: Entry) -> Request:
        return replace(self.request, backbone=entry.backbone or "own", masks_only=entry.masks_only, code=entry.code)

    def training_job(self, entry: Entry) -> provenance.Record:
        return self.request_for(entry).job(self.material, self.labeller)

    def model_path(self, entry: Entry) -> Path:
        return self.out / "models" / (entry.name + ".json" * (entry.family == "physical"))

    def model(self, entry: Entry) -> ModelCard | Calibration | None:
        """As it was last trained, on these terms or others. Raises InputError."""
        path = self.model_path(entry)
        return kept(path, Calibration) if entry.family == "physical" else existing_model(path)

    def is_trained(self, entry: Entry) -> bool:
        return bool((model := self.model(entry)) and model.provenance["job"] == self.training_job(entry)["job"])

    def result_path(self, name: str) -> Path:
        return self.scores / f"{name}.json"

    def pictures_path(self, name: str) -> Path:
        return self.scores / f"{name}.npz"

    def result(self, entry: Entry) -> Result | None:
        return kept(self.result_path(entry.name), Result)

    def terms(self) -> Terms | None:
        return kept(self.scores / TERMS, Terms)
