"""FiReDiff and the baselines on the public release: the commands that the docs give, and their reports.

Models are kept in the work folder, so an interrupted training carries on. They train on one thread, since the weights
depend on the number of threads.
"""

from pathlib import Path
from statistics import median

from inputs import Folders, release_store
from measure import command, measure
from printing import header, row

from firesentry_data.forecast.folder import read_card

STEPS, HELD_OUT_STEPS, HELD_OUT = 6500, 2500, "AE"
ABLATIONS = ["--part", "validation", "--ablations", "--max-windows", 6, "--members", 2, "--lpips-windows", 0]
BASELINE_MINUTES = 5
REPEATS = 3


def trained(folders: Folders, name: str, *options: object) -> Path:
    model = folders.work / name
    command("firediff", "train", release_store(folders), "--layer", "release", "--out", model, *options, threads=1)
    return model


def main_model(folders: Folders) -> Path:
    return trained(folders, "model", "--steps", STEPS)


def print_training(model: Path) -> None:
    training = read_card(model).training
    minutes = training.checkpoints[-1].seconds / 60
    print(f"\n`{model.name}` trained for {minutes:.0f} minutes, and kept the weights of step {training.chosen_step}.")
    header("Step", "Validation losses")
    for each in training.checkpoints:
        row(each.step, ", ".join(f"{name} {loss:.4f}" for name, loss in each.validation.items()))


def evaluate(folders: Folders, model: Path, out: str, *options: object) -> None:
    store, out = release_store(folders), folders.scratch / out
    command("firediff", "evaluate", store, "--model", model, "--out", out, *options, show=True)


def seen_burns(folders: Folders) -> None:
    print_training(model := main_model(folders))
    evaluate(folders, model, "test")
    evaluate(folders, model, "ablations", *ABLATIONS)


def unseen_burns(folders: Folders) -> None:
    for name in HELD_OUT:
        model = trained(folders, f"without-{name}", "--step", 30, "--hold-out", name, "--steps", HELD_OUT_STEPS)
        print_training(model)
        evaluate(folders, model, name, "--region", name, "--lpips-windows", 0)


def conditioning(folders: Folders) -> None:
    """The docs' figures on weather and land are this test's bounds."""
    test = Path(__file__).parents[1] / "tests" / "forecast" / "test_conditioning.py"
    measure("-m", "pytest", test, "--verbose", "--capture=no", f"--basetemp={folders.scratch}", show=True, threads=1)


def baselines(folders: Folders) -> None:
    """Each model has so many minutes on one thread, so its scores depend on the machine's speed."""
    benchmark = ["benchmark", release_store(folders), "--layer", "release", "--out", folders.work / "baselines"]
    benchmark += ["--minutes", BASELINE_MINUTES, "--jobs", 2]
    command(*benchmark, "--part", "validation", "--max-windows", 8, "--lpips-windows", 0, show=True, threads=2)
    command(*benchmark, show=True, threads=2)


def speed(folders: Folders) -> None:
    """`firediff predict` beside the literal mode, which is trained for one step: its speed is the same with any."""
    store, model, literal = release_store(folders), main_model(folders), folders.scratch / "literal"
    alike = ["--layer", "release", "--region", "A", "--preset", read_card(model).training.preset]
    command("firediff", "train", store, "--literal", "--steps", 1, "--out", literal, *alike)
    predict = ["firediff", "predict", store, "--region", "A", "--at", 1040, "--out", folders.scratch / "forecast.zarr"]
    runs = [command(*predict, "--overwrite", "--model", model) for _ in range(REPEATS)]
    slow = command(*predict, "--overwrite", "--model", literal, "--members", 1)
    default_s = median(run.seconds for run in runs)
    header("`firediff predict`", "Seconds", "Peak MB")
    row(f"The default, 4 members; the median of {REPEATS} runs", f"{default_s:.1f}", f"{runs[0].peak_mb:,.0f}")
    longer = f"{slow.seconds:.1f}, or {slow.seconds / default_s:.0f}× as long"
    row("The literal mode, 1 member", longer, f"{slow.peak_mb:,.0f}")
