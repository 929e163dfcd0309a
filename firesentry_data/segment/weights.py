"""Finding and loading a SAM 2.1 checkpoint."""

import logging
from pathlib import Path
from typing import Any

from firesentry_data.spec.errors import ModelError
from firesentry_data.spec.options import SAM2_MODEL
from firesentry_data.store.chunks import digest

log = logging.getLogger(__name__)

_SIZES = ("tiny", "small", "base-plus", "large")
_FILES = ["*.json", "*.safetensors"]
_SAMPLED_EVERY = 2**16  # bytes


def _is_checkpoint(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _in_full(model: str) -> str:
    return f"facebook/sam2.1-hiera-{model}" if model in _SIZES and not Path(model).is_dir() else model


def identity(model: str) -> str:
    """Tells models apart without loading one. A folder counts by its weights, since it may be trained again."""
    if not _is_checkpoint(Path(model)):
        return _in_full(model).removeprefix("facebook/")
    samples = []
    for path in sorted(Path(model).glob("*.safetensors")):
        with path.open("rb", buffering=0) as file:
            for start in range(0, path.stat().st_size, _SAMPLED_EVERY):
                file.seek(start)
                samples.append(file.read(16))
    return f"weights {digest(b''.join(samples))}"


def locate(model: str) -> Path:
    """The folder of a model given as a folder or a hub name. The hub is asked only for what is not in its cache."""
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

    model = _in_full(model)
    if Path(model).exists():
        if not _is_checkpoint(Path(model)):
            raise ModelError(f"{model} is not a SAM2 model: that is a folder with config.json and model.safetensors.")
        return Path(model)
    try:
        cached = Path(snapshot_download(model, allow_patterns=_FILES, local_files_only=True))
        if _is_checkpoint(cached):
            return cached
    except HFValidationError:
        raise ModelError(f"The SAM2 model {model!r} is neither a folder nor a hub name like {SAM2_MODEL}.") from None
    except LocalEntryNotFoundError:
        pass
    if not constants.HF_HUB_OFFLINE:
        log.info("Downloading %s; later runs use the saved copy", model)
    try:
        downloaded = Path(snapshot_download(model, allow_patterns=_FILES))
        if _is_checkpoint(downloaded):
            return downloaded
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it is built on.
        log.debug("Download failed", exc_info=error)
    raise ModelError(
        f"The SAM2 model {model!r} is not on this computer and could not be downloaded from huggingface.co.\n"
        "Check the name and run this once online, or copy the model's folder here and pass it with --sam2."
    )


def load(model: str) -> Any:
    """transformers' `Sam2VideoModel` in evaluation mode. Raises ModelError."""
    folder = locate(model)
    import transformers  # Takes seconds, so a missing model is reported first.
    from safetensors import SafetensorError

    verbosity, bars = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network, report = transformers.Sam2VideoModel.from_pretrained(
            folder, dtype="float32", use_safetensors=True, output_loading_info=True
        )
    except (OSError, RuntimeError, ValueError, SafetensorError) as error:
        raise ModelError(f"{model} cannot be loaded as a SAM2 model: {str(error).splitlines()[0]}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)
        if bars:
            transformers.logging.enable_progress_bar()
    if report["missing_keys"]:
        raise ModelError(f"{model} lacks weights that SAM2 needs for video. Use a model such as {SAM2_MODEL}.")
    return network.eval().requires_grad_(False)
