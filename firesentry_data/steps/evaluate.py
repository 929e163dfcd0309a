"""`firesentry-data firediff evaluate`"""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from firesentry_data.forecast import folder
from firesentry_data.forecast.evaluation.scoring import Contender, score
from firesentry_data.segment import weights
from firesentry_data.spec import evaluation_options as defaults
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.evaluation import Evaluation
from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.options import MEMBERS, SAM2_MODEL, Method, PathLike, Progress, no_progress
from firesentry_data.steps.arguments import Seed, checked
from firesentry_data.steps.evaluating import report
from firesentry_data.steps.evaluating.arguments import Count, Leads, Members, Step, Windows
from firesentry_data.steps.evaluating.perception import Perception
from firesentry_data.steps.evaluating.plan import Request, make_plan
from firesentry_data.steps.forecasters import (
    ABLATIONS,
    DEFAULT,
    NETWORK,
    NETWORK_WITH_SAM2,
    SAM2_ALONE,
    WITH_SAM2,
    load_forecasters,
)
from firesentry_data.steps.input_masks import Labeller
from firesentry_data.store import outputs, provenance
from firesentry_data.store.dataset import as_names
from firesentry_data.store.locations import local, locate

log = logging.getLogger(__name__)

STORED = "stored forecast"

_ADDITIONS = {"diffusion": DEFAULT, "SAM2": NETWORK_WITH_SAM2, "diffusion and SAM2": WITH_SAM2}


@checked
def evaluate_firediff(
    store: PathLike,
    model: PathLike | None = None,
    *,
    forecasts: Sequence[PathLike] | PathLike | None = None,
    regions: Sequence[str] | str | None = None,
    part: defaults.ScoredPart | None = None,
    at: int | None = None,
    step: Step | None = None,
    leads: Leads | None = None,
    max_windows: Count | None = None,
    layer: str | None = None,
    truth: str | None = None,
    ablations: bool = False,
    members: Members = MEMBERS,
    seed: Seed = 0,
    lpips_windows: Windows = defaults.LPIPS_WINDOWS,
    lpips_leads: Count = defaults.LPIPS_LEADS,
    vgg: PathLike | None = None,
    i3d: PathLike | None = None,
    method: Method = "sam2",
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score a model, stored forecasts or both, beside persistence, smoothed persistence and a grown mask.

    Args:
        forecasts: Forecast stores of any one model, or folders of them. They decide the windows, also for `model`.
        part: Of each region. By default "test", which is the whole of a region that was left out of training.
        at: The last observed frame of a stored forecast that does not record it.
        step, leads: The seconds between frames, and how many to forecast. By default the model's, or the forecasts'.
        max_windows: Score so many, evenly spaced. By default 96, 16 if SAM2 runs, or every stored forecast.
        layer: The masks that the forecasters start from. By default the model's.
        truth: The masks taken as true. By default `layer`.
        ablations: Also score the variants that run SAM2, which take seconds for each window.
        lpips_windows, lpips_leads: How many windows of each region LPIPS sees, 0 for none, and how many of their leads.
        vgg, i3d: The weights for LPIPS and for FVD. By default VGG-16 is downloaded, and FVD is not computed.
        method: How a causal layer is made, should `layer` have used later frames.
        out: A folder in which to write `evaluation.json` and `evaluation.html`.

    Raises:
        InputError, ModelError, OutputExistsError, StoreError
    """
    stores = [locate(each) for each in ([forecasts] if isinstance(forecasts, str | Path) else forecasts or ())]
    if ablations and model is None:
        raise InputError("--ablations compares the parts of a model. Name one with --model.")
    if out is not None and local(out).is_file():
        raise InputError(f"--out {out} is a file. Name a folder for the report.")
    perception = Perception(vgg, i3d, lpips_windows, lpips_leads)
    card = None if model is None else folder.read_card(Path(model))
    slow = ablations or (card and card.architecture.needs_sam2)
    max_windows = max_windows or (defaults.MAX_SLOW_WINDOWS if slow else None if stores else defaults.MAX_WINDOWS)
    request = Request(stores, as_names(regions), part, at, step, leads, max_windows, layer, truth)
    names = _variants(card, ablations) if card else []

    with nullcontext() if out is None else outputs.claim(Path(out) / report.JSON_FILE):
        plan = make_plan(store, card, request, Labeller(method, sam2, device, progress))
        data = provenance.fingerprint([plan.fingerprint, model and folder.identity(Path(model))])
        settings = {"forecasters": names, "members": members, "seed": seed, "part": plan.part, "data": data}
        settings |= perception.settings | {"sam2": weights.identity(str(sam2)) if slow else None}
        job = provenance.record("firediff evaluate", settings)
        if out is not None and not overwrite and (finished := report.finished(Path(out), job)):
            return finished

        networks = perception.load(device)
        contenders: dict[str, Contender] = {} if plan.stored is None else {STORED: plan.stored}
        if model is not None:
            contenders |= load_forecasters(Path(model), names, members=members, seed=seed, sam2=sam2, device=device)
        log.info("Scoring %d of %d windows", len(plan.windows), plan.candidates)
        tuning = plan.tune(progress)
        additions = {added: (name, NETWORK) for added, name in _ADDITIONS.items() if {name, NETWORK} <= set(names)}
        board = score(contenders, plan.windows, plan.step_s, plan.layers, tuning, networks, additions, progress)
        evaluation = report.evaluation(plan, card, board, job)
        if out is not None:
            report.write(Path(out), evaluation)
    return evaluation


def _variants(card: ModelCard, ablations: bool) -> list[str]:
    if card.architecture.needs_sam2:  # It has no deterministic network, and its masks are SAM2's already.
        return [DEFAULT, SAM2_ALONE] if ablations else [DEFAULT]
    return [DEFAULT, *ABLATIONS] if ablations else [DEFAULT, NETWORK]
