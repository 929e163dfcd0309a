"""What a reader must know before trusting an evaluation's figures."""

from collections.abc import Iterator

from firesentry_data.forecast.evaluation.parts import is_trained_on
from firesentry_data.forecast.masks import is_taken_as_given
from firesentry_data.spec.evaluation import SMOOTHED, Scoreboard
from firesentry_data.spec.model import Task
from firesentry_data.steps.evaluating.plan import Plan


def notes(plan: Plan, card: Task | None, board: Scoreboard) -> list[str]:
    return [*(_on_the_model(plan, card) if card else ()), *_on_the_windows(plan, board), *_on_the_masks(plan, board)]


def _on_the_model(plan: Plan, card: Task) -> Iterator[str]:
    if not is_trained_on(card, plan.store):
        yield (
            "This store is not the one that the model was trained on, so its regions were split afresh. If they show "
            "other burns, --part all scores all of them."
        )
    else:
        learned = sum(each.future[0] < plan.splits[each.region.name].train[1] for each in plan.windows)
        chosen = sum(each.future[0] < plan.splits[each.region.name].test[0] for each in plan.windows) - learned
        if learned:
            yield f"The model was trained on the frames of {learned:,} of the windows, which flatters it."
        if chosen:
            yield f"{chosen:,} of the windows are validation data, on which the checkpoint and baselines were chosen."
    if plan.step_s != card.step_s:
        yield f"The model was trained on steps of {card.step_s:g} s, and is run on steps of {plan.step_s:g} s."


def _on_the_windows(plan: Plan, board: Scoreboard) -> Iterator[str]:
    if plan.stored:
        yield "Nothing is known of what the stored forecasts' model was trained on, or of what it was shown."
    if board.windows < plan.candidates:
        yield f"{board.windows:,} of {plan.candidates:,} windows were scored, evenly spaced. --max-windows sets that."
    if plan.too_short:
        yield f"Too short or too broken for a window, and not scored: region {', '.join(plan.too_short)}."
    if plan.tuned_on != "validation":
        instead = "the training parts" if plan.tuned_on else "the scored windows, which favours them"
        yield f"No validation part holds a window to tune the baselines on, so they were tuned on {instead}."
    if not any(
        each[SMOOTHED].overall.mse_skill.interval or each[SMOOTHED].overall.brier_skill.interval
        for each in board.skill.values()
    ):
        yield "The windows span too little time for confidence intervals."


def _on_the_masks(plan: Plan, board: Scoreboard) -> Iterator[str]:
    given, truth = plan.layers.given, plan.layers.truth
    if any(is_taken_as_given(each, given) for each in plan.store.select(list(board.at))):
        yield f"Layer {given!r} is taken as given: nothing shows that its masks were made without later frames."
    if given != truth:
        yield f"The forecasters and baselines started from layer {given!r}."
    if board.windows_with_masks < board.windows:
        yield f"Masks were scored on the {board.windows_with_masks:,} windows that have an observed and a true one."
    yield f"Mask scores are agreement with layer {truth!r}. If SAM2 made it, that favours forecasts that use SAM2."
