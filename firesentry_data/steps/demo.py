"""`firesentry-data demo`"""

import logging
from dataclasses import dataclass
from pathlib import Path

from firesentry_data.segment.weights import locate
from firesentry_data.spec.export import SpreadExport
from firesentry_data.spec.model import Forecasted, ModelCard
from firesentry_data.spec.options import SAM2_LAYER, SAM2_MODEL, PathLike, Progress, no_progress
from firesentry_data.spec.qa import QaReport
from firesentry_data.steps.annotate import annotate
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.export import export
from firesentry_data.steps.ingest import ingest
from firesentry_data.steps.masks import import_masks
from firesentry_data.steps.predict import predict_firediff
from firesentry_data.steps.qa_report import PAGE_FILE, qa_report
from firesentry_data.steps.simulate import simulate_card
from firesentry_data.steps.train import train_firediff
from firesentry_data.store.locations import local

log = logging.getLogger(__name__)

_REGION, _TRUTH = "simulated", "truth"
_FORECAST_AT = 229
_TRAINING_MINUTES = 0.6


@dataclass(frozen=True)
class DemoResult:
    store: Path
    contact_sheet: Path
    qa: QaReport
    qa_page: Path
    model: ModelCard
    forecast: Forecasted
    spread: SpreadExport


@checked
def demo(
    folder: PathLike = "demo",
    *,
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    progress: Progress = no_progress,
) -> DemoResult:
    """Simulate a burn, write it as a camera and a logger would, and run the pipeline on those files.

    Raises:
        ModelError, OutputExistsError
    """
    root = local(folder)
    field, store = root / "simulated-field-data", root / "burn.zarr"
    locate(str(sam2))
    log.info("This burn is simulated. The steps that run on it are the real ones.")
    log.info("1/7 Simulating the burn, the camera and the weather logger")
    simulate_card(field, progress=progress)
    log.info("2/7 Ingesting the card, the log and the maps, and the true masks to score against")
    log_file, maps = field / "weather.csv", sorted(field.glob("*.tif"))
    ingested = ingest(
        field / "card", store, regions=_REGION, timezone="+08:00", sensors=log_file, vegetation=maps, progress=progress
    )
    import_masks(store, field / "true-masks", region=_REGION, layer=_TRUTH, progress=progress)
    log.info("3/7 Labelling the fire with SAM2, without prompts, and causally as a forecaster needs it")
    annotate(store, causal=True, sam2=sam2, device=device, progress=progress)
    log.info("4/7 Scoring the labels against the truth")
    report = qa_report(store, pred=SAM2_LAYER, ref=_TRUTH, out=root / "qa")
    log.info("5/7 Training FiReDiff for %.0f seconds", _TRAINING_MINUTES * 60)
    card = train_firediff(store, root / "model", minutes=_TRAINING_MINUTES, sam2=sam2, device=device, progress=progress)
    log.info("6/7 Forecasting frames that the model has not seen")
    forecast = predict_firediff(
        store,
        root / "model",
        root / "forecast.zarr",
        region=_REGION,
        at=_FORECAST_AT,
        sam2=sam2,
        device=device,
    )
    log.info("7/7 Mapping how the labelled fire spread")
    spread = export(store, root / "spread", region=_REGION, layer=SAM2_LAYER, progress=progress)
    return DemoResult(store, ingested.contact_sheets[0], report, root / "qa" / PAGE_FILE, card, forecast, spread)
