"""`firesentry-data masks import` and `masks export`"""

from pathlib import Path

from firesentry_data.footage.parallel import threaded_map
from firesentry_data.spec.options import Meaning, Numbering, PathLike, Progress, no_progress
from firesentry_data.spec.review import Exported
from firesentry_data.spec.review_options import FIRE_LABEL, MaskFormat
from firesentry_data.spec.summaries import Labelled
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.masking import exports
from firesentry_data.steps.masking.sources import read_source
from firesentry_data.steps.masking.views import onto_grid
from firesentry_data.steps.reviewing.history import History
from firesentry_data.store import layers, provenance
from firesentry_data.store.dataset import open_store, open_to_write
from firesentry_data.store.outputs import claim


@checked
def import_masks(
    store: PathLike,
    source: PathLike,
    *,
    region: str,
    layer: str,
    meaning: Meaning | None = None,
    numbering: Numbering = "store",
    label: str = FIRE_LABEL,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Labelled:
    """Add masks drawn on the camera's frames, at any resolution, to a layer. Other frames stay as they were.

    Args:
        source: A folder of pictures, each with its number last in its name; a video, whose frames count from 0; an
            export of CVAT; or whatever `export_masks` wrote.
        numbering: What the numbers count: the store's frames, the camera's, or seconds of `elapsed`.
        meaning: "active" for what looks on fire in the frame, "affected" for burning plus burned ground. By default
            what `export_masks` recorded, or else "affected".
        label: The label that is fire, in a CVAT or COCO file.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    target = open_to_write(store).region(region)
    path, recorded = exports.exported_part(Path(source), region)
    found, meaning = read_source(path, target, numbering, label), meaning or recorded or "affected"
    settings = {"files": found.fingerprint, "meaning": meaning, "numbering": numbering}
    record = provenance.record("masks import", settings, frames=layers.spans(found.frames), causal=False)
    with layers.write_layer(target, layers.LayerUpdate(layer, meaning, record, overwrite)) as opened:
        if opened:
            placed = threaded_map(lambda pair: (pair[0], onto_grid(target, pair[0], pair[1]())), found.masks)
            for done, (frame, mask) in enumerate(placed, 1):
                opened[0][frame] = mask
                progress("Importing masks", done, len(found.frames))
    return Labelled(region=region, layer=layer, frames=len(found.frames), already_done=opened is None)


@checked
def export_masks(
    store: PathLike,
    out: PathLike,
    *,
    layer: str,
    format: MaskFormat = "png",
    regions: list[str] | str | None = None,
    camera_size: bool = False,
    images: bool = False,
    footage: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Exported:
    """Write a layer's labelled frames as the camera saw them, with stabilisation undone.

    Args:
        out: The folder. When several regions have the layer, each gets a folder inside it.
        camera_size: At the camera's resolution instead of the grid's.
        images: Also write the infrared pictures, in `images/`.
        footage: What was ingested, if it has moved and the store has no clips beside it.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    opened, folder = open_store(store), Path(out)
    selected = opened.with_layer(layer, regions)
    # A layer's attributes hold its checksum, and its provenance, which also shows an edit finer than the grid.
    made_from = {each.name: [each.layer(layer).attrs, each["ir"].checksum] for each in selected}
    job = provenance.fingerprint([made_from, format, camera_size, images, images and footage is not None])
    with claim(folder):
        done = manifest = exports.finished(folder, job, overwrite)
        if manifest is None:
            request = exports.Request(layer, format, camera_size, images, [Path(footage)] if footage else [])
            manifest = exports.write(folder, job, History(opened), selected, request, progress)
    frames = {name: sum(stop - start for start, stop in spans) for name, spans in manifest.frames.items()}
    return Exported(layer=layer, format=format, folder=folder, frames=frames, already_done=done is not None)
