import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
import xarray as xr
from accelerate.state import AcceleratorState

import firesentry_data as fs
from firesentry_data.forecast import presets, training
from firesentry_data.forecast.fast import FastModel
from firesentry_data.forecast.masks import labelled
from firesentry_data.spec.model import Architecture
from firesentry_data.steps.input_masks import Labeller, is_derived
from firesentry_data.store.dataset import open_store
from firesentry_data.synthetic.trials import Trial, write_trials
from tests.making import write_masks, write_video


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("trials") / "s.zarr", np.random.default_rng(0)
    write_trials(path, [Trial.random(rng) for _ in range(2)])
    return path


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    small = Architecture(widths=(8, 8), residual_widths=(8, 8))
    monkeypatch.setitem(presets.PRESETS, "laptop", replace(presets.PRESETS["laptop"], architecture=small, batch=2))


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def test_an_interrupted_run_resumes_to_the_same_weights(shared_burn, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_SAVE_EVERY_S", 0)
    job, steps = {"steps": 8, "device": "cpu"}, []

    def interrupting(task, done, total):
        if task == "Training":
            steps.append(done * 8)
            if steps == [1, 2, 3]:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fs.train_firediff(shared_burn, tmp_path / "resumed", progress=interrupting, **job)
    with pytest.raises(fs.OutputExistsError, match="unfinished run with other inputs"):
        fs.train_firediff(shared_burn, tmp_path / "resumed", seed=1, **job)
    fs.train_firediff(shared_burn, tmp_path / "resumed", progress=interrupting, **job)
    fs.train_firediff(shared_burn, tmp_path / "whole", **job)
    fs.train_firediff(shared_burn, tmp_path / "other", seed=1, **job)
    assert steps == list(range(1, 9))
    assert weights(tmp_path / "resumed") == weights(tmp_path / "whole") != weights(tmp_path / "other")
    assert {path.name for path in tmp_path.iterdir()} == {"resumed", "whole", "other"}


def test_the_checkpoint_with_the_least_validation_loss_is_kept(trials, tmp_path, monkeypatch):
    losses, seen = iter([3.0, 1.0, 2.0]), []

    def scripted(model, *_):
        seen.append({name: tensor.clone() for name, tensor in model.state_dict().items()})
        return dict.fromkeys(["infrared", "mask", "camera", "diffusion"], next(losses))

    monkeypatch.setattr(training, "_validate", scripted)
    assert fs.train_firediff(trials, tmp_path / "model", steps=3, device="cpu").training.chosen_step == 2
    kept = safetensors.torch.load(weights(tmp_path / "model"))
    assert [all(torch.equal(kept[name], each[name]) for name in kept) for each in seen] == [False, True, False]


def test_another_seed_with_overwrite_starts_again_after_a_run_that_diverged(trials, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(training, "_SAVE_EVERY_S", 0)
        patch.setattr(FastModel, "forward", lambda self, *_: {"mask": next(self.parameters()).sum() * np.nan})
        with pytest.raises(fs.ModelError, match="diverged"):
            fs.train_firediff(trials, tmp_path / "model", steps=20, device="cpu")
    fs.train_firediff(trials, tmp_path / "model", steps=1, seed=1, device="cpu", overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_process_that_mixed_precisions_before_can_train_on_the_cpu():
    AcceleratorState._reset_state(reset_partial_state=True)
    training.Accelerator(cpu=True, mixed_precision="bf16")
    with training.joined(torch.device("cpu")) as (accelerator, _):
        assert accelerator.mixed_precision == "no"
    assert not AcceleratorState._shared_state


def test_a_held_out_region_is_all_test_and_time_ends_training(trials, tmp_path):
    card = fs.train_firediff(trials, tmp_path / "m", hold_out="1", minutes=0.002, without=["lv"], device="cpu")
    assert (card.held_out, card.splits["1"].train, card.splits["1"].test) == (["1"], (0, 0), (0, 26))
    assert (card.training.windows, card.normalisation.land) == (10, {})
    with pytest.raises(fs.InputError, match="no region to train on"):
        fs.train_firediff(trials, tmp_path / "n", hold_out=["0", "1"])


def test_two_processes_train_one_model(trials, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(spare.getsockname()[1]), "WORLD_SIZE": "2"}
    command = [sys.executable, "-m", "firesentry_data", "firediff", "train", trials, "--out", tmp_path / "model"]
    processes = [
        subprocess.Popen(
            [*command, "--minutes", "0.01", "--device", "cpu", "--json"],
            env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank, "OMP_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    try:
        printed = [process.communicate(timeout=180)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0]
    assert (json.loads(printed[0])["training"]["processes"], printed[1]) == (2, b"")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_store_without_masks_is_labelled_first_and_once(shared_burn, tmp_path, monkeypatch):
    pictures = xr.open_zarr(shared_burn, group="A").ir[100:120].values
    pictures[-1] = 0  # a blank frame gets no mask
    for name, frames in {"A": pictures, "B": pictures[:3]}.items():
        fs.ingest(write_video(tmp_path / f"{name}.mp4", frames, rate=1), tmp_path / "s.zarr", regions=name, size=64)
    job = {"steps": 1, "method": "threshold", "hold_out": "B", "device": "cpu"}
    card = fs.train_firediff(tmp_path / "s.zarr", tmp_path / "model", **job)
    assert (card.layer, card.input_layer, card.inputs_taken_as_given) == ("causal_affected", "causal_affected", False)
    assert is_derived(open_store(tmp_path / "s.zarr").region("A").layer(card.layer))
    assert fs.train_firediff(tmp_path / "s.zarr", tmp_path / "model", **job) == card
    monkeypatch.setattr("firesentry_data.steps.annotate.annotate", None)
    fs.train_firediff(tmp_path / "s.zarr", tmp_path / "other", seed=1, **job)


def test_a_long_store_gets_causal_masks_only_where_they_are_used(burn, tmp_path, monkeypatch):
    def made():
        return np.flatnonzero(labelled(open_store(burn).region("A"), "causal_affected")).tolist()

    monkeypatch.setattr("firesentry_data.steps.training.request._LABELLED_A_MINUTE", 30)
    monkeypatch.setattr("firesentry_data.steps.input_masks._BRIDGED_FRAMES", 0)
    fs.annotate(burn, method="threshold")
    card = fs.train_firediff(burn, tmp_path / "m", layer="sam2", steps=1, method="threshold", device="cpu")
    # 20 frames of lead-in, before 26 in the middle of the training part and one window of the validation part.
    assert made() == [*range(63, 109), *range(157, 197)]
    assert card.validation.windows == card.validation.windows_with_masks > 0

    scoring = {"method": "threshold", "lpips_windows": 0, "max_windows": 1, "members": 1, "out": tmp_path / "scores"}
    report = fs.evaluate_firediff(burn, tmp_path / "m", **scoring)
    assert (report.at, report.input_layer, made()[-1], report.windows_with_masks) == (
        {"A": [208]},
        card.input_layer,
        208,
        1,
    )
    # Masks that are added elsewhere leave the model and its scores finished, which is told without PyTorch.
    Labeller("threshold").label(open_store(burn).region("A"), "affected", [range(10)])
    again = (
        f"import firesentry_data as fs, sys; store, model = {str(burn)!r}, {str(tmp_path / 'm')!r};"
        "fs.train_firediff(store, model, layer='sam2', steps=1, method='threshold');"
        f"fs.evaluate_firediff(store, model, **{scoring | {'out': str(scoring['out'])}});"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", again], check=True)


def test_a_users_layer_and_files_are_never_replaced(burn, tmp_path):
    fs.train_firediff(burn, tmp_path / "model", steps=1, device="cpu")
    (tmp_path / "model" / "notes.txt").write_text("mine")
    before = weights(tmp_path / "model")
    fs.train_firediff(burn, tmp_path / "model", steps=1, seed=1, device="cpu", overwrite=True)
    assert ((tmp_path / "model" / "notes.txt").read_text(), weights(tmp_path / "model") != before) == ("mine", True)

    fs.import_masks(burn, write_masks(tmp_path / "m", {5: np.ones((9, 9), bool)}), region="A", layer="causal_affected")
    with pytest.raises(fs.InputError, match="holds your own masks"):
        Labeller("threshold").label(open_store(burn).region("A"), "affected", [range(10)])


def test_the_literal_mode_samples_every_level_and_runs_stock_sam2(trials, tmp_path, monkeypatch):
    from firesentry_data.segment import follow

    qualities = []

    def follower(self, last, mask, futures):
        qualities.append(self.quality)
        return np.zeros(futures.shape[:-1], np.float32)

    monkeypatch.setattr(follow.MaskFollower, "__call__", follower)
    monkeypatch.setattr("firesentry_data.steps.forecasters.load_sam2", lambda *_: None)
    card = fs.train_firediff(trials, tmp_path / "model", steps=2, literal=True, device="cpu")
    assert list(card.training.checkpoints[0].training) == ["noise"]
    made = fs.predict_firediff(trials, tmp_path / "model", tmp_path / "f.zarr", region="0", at=9, members=1)
    assert qualities == ["reference"]
    assert made.fire_pixels == [(open_store(trials).region("0").layer("truth")[9] == 1).sum()] * 10


def test_too_little_footage_to_train_on(store, tmp_path):
    with pytest.raises(fs.InputError, match="11 frames 30 s apart"):
        fs.train_firediff(store, tmp_path / "model", step=30)
    with pytest.raises(fs.InputError, match="no layer 'sam2'"):
        fs.train_firediff(store, tmp_path / "model", layer="sam2")
    assert not (tmp_path / "model").exists()
