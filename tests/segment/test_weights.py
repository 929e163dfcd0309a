import shutil

import pytest
import safetensors.torch
import torch

import firesentry_data as fs
from firesentry_data.segment import weights
from firesentry_data.spec.options import SAM2_MODEL


def test_a_local_folder_is_used_as_it_is():
    folder = weights.locate(SAM2_MODEL)
    assert weights.locate(str(folder)) == folder


def test_a_model_is_known_by_its_weights_and_not_by_its_spelling(tmp_path):
    assert weights.identity("tiny") == weights.identity(SAM2_MODEL) != weights.identity("small")
    (tmp_path / "config.json").write_text("{}")
    seen = set()
    for decoder in (b"1", b"2"):
        (tmp_path / "model.safetensors").write_bytes(bytes(2**21) + decoder * 2**17)
        seen.add(weights.identity(str(tmp_path)))
    assert len(seen) == 2


def test_what_is_not_a_sam2_model_is_refused(tmp_path):
    with pytest.raises(fs.ModelError, match="neither a folder nor a hub name"):
        weights.load(str(tmp_path / "absent"))
    with pytest.raises(fs.ModelError, match="not a SAM2 model"):
        weights.load(str(tmp_path))
    shutil.copy(weights.locate(SAM2_MODEL) / "config.json", tmp_path)
    (tmp_path / "model.safetensors").write_text("cut short")
    with pytest.raises(fs.ModelError, match="cannot be loaded"):
        weights.load(str(tmp_path))
    safetensors.torch.save_file({"other": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(fs.ModelError, match="lacks weights"):
        weights.load(str(tmp_path))
