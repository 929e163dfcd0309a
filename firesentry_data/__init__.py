"""From drone footage of a fire to a Zarr store, SAM2 masks, quality scores and a forecast.

Each command of `firesentry-data` is one of these functions. They are imported on first use, which keeps `--help` quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from firesentry_data.spec import __version__
from firesentry_data.spec.errors import (
    DiskFullError,
    FireSentryError,
    InputError,
    ModelError,
    OutputExistsError,
    RemoteError,
    StoreError,
)

if TYPE_CHECKING:
    from firesentry_data.forecast.baselines.base import MaskPredictor
    from firesentry_data.forecast.dataset import WindowDataset
    from firesentry_data.forecast.forecaster import Forecast
    from firesentry_data.recipes.run import run_recipe
    from firesentry_data.spec.prompts import Prompt, Prompts
    from firesentry_data.spec.qa import ThresholdError
    from firesentry_data.steps.annotate import annotate
    from firesentry_data.steps.benchmark import benchmark
    from firesentry_data.steps.demo import demo
    from firesentry_data.steps.evaluate import evaluate_firediff
    from firesentry_data.steps.experiments import compare_benchmarks
    from firesentry_data.steps.export import export
    from firesentry_data.steps.info import info, verify
    from firesentry_data.steps.ingest import ingest
    from firesentry_data.steps.inspect import inspect_file
    from firesentry_data.steps.masks import export_masks, import_masks
    from firesentry_data.steps.predict import predict_firediff
    from firesentry_data.steps.publish import publish
    from firesentry_data.steps.qa_report import qa_report
    from firesentry_data.steps.review import review_pull, review_push, review_status
    from firesentry_data.steps.simulate import simulate_campaign, simulate_card
    from firesentry_data.steps.train import train_firediff
    from firesentry_data.viewer.launch import view

_MODULES = {
    "Forecast": "forecast.forecaster",
    "MaskPredictor": "forecast.baselines.base",
    "Prompt": "spec.prompts",
    "Prompts": "spec.prompts",
    "ThresholdError": "spec.qa",
    "WindowDataset": "forecast.dataset",
    "annotate": "steps.annotate",
    "benchmark": "steps.benchmark",
    "compare_benchmarks": "steps.experiments",
    "demo": "steps.demo",
    "evaluate_firediff": "steps.evaluate",
    "export": "steps.export",
    "export_masks": "steps.masks",
    "import_masks": "steps.masks",
    "info": "steps.info",
    "ingest": "steps.ingest",
    "inspect_file": "steps.inspect",
    "predict_firediff": "steps.predict",
    "publish": "steps.publish",
    "qa_report": "steps.qa_report",
    "review_pull": "steps.review",
    "review_push": "steps.review",
    "review_status": "steps.review",
    "run_recipe": "recipes.run",
    "simulate_campaign": "steps.simulate",
    "simulate_card": "steps.simulate",
    "train_firediff": "steps.train",
    "verify": "steps.info",
    "view": "viewer.launch",
}

__all__ = [
    "DiskFullError",
    "FireSentryError",
    "Forecast",
    "InputError",
    "MaskPredictor",
    "ModelError",
    "OutputExistsError",
    "Prompt",
    "Prompts",
    "RemoteError",
    "StoreError",
    "ThresholdError",
    "WindowDataset",
    "__version__",
    "annotate",
    "benchmark",
    "compare_benchmarks",
    "demo",
    "evaluate_firediff",
    "export",
    "export_masks",
    "import_masks",
    "info",
    "ingest",
    "inspect_file",
    "predict_firediff",
    "publish",
    "qa_report",
    "review_pull",
    "review_push",
    "review_status",
    "run_recipe",
    "simulate_campaign",
    "simulate_card",
    "train_firediff",
    "verify",
    "view",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
