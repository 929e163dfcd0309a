"""The folder that `masks export` writes."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from firesentry_data.review.channel import encoded
from firesentry_data.review.formats import coco, cvat_xml
from firesentry_data.review.planning import picture_name
from firesentry_data.spec.documents import Document, read_document
from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.options import Meaning, Progress
from firesentry_data.spec.review_options import MaskFormat
from firesentry_data.spec.store import UNLABELLED
from firesentry_data.steps.masking.views import View
from firesentry_data.steps.reviewing.history import History
from firesentry_data.store import layers
from firesentry_data.store.dataset import Region
from firesentry_data.store.outputs import new_folder

MANIFEST = ".firesentry-export.json"
_IMAGES = "images"
_DOCUMENTS = {"coco": coco.NAME, "cvat": cvat_xml.NAME}


@dataclass(frozen=True)
class Request:
    layer: str
    format: MaskFormat
    camera_size: bool
    images: bool
    footage: list[Path]


class Manifest(Document):
    job: str
    format: MaskFormat
    images: bool
    meanings: dict[str, Meaning]
    """By region. With more than one, each has a folder of its own."""
    frames: dict[str, list[list[int]]]
    """By region, as [start, stop) pairs."""

    def files(self) -> Iterator[str]:
        for region, spans in self.frames.items():
            own = f"{region}/" if len(self.frames) > 1 else ""
            names = [picture_name(frame) for start, stop in spans for frame in range(start, stop)]
            yield from (own + name for name in (names if self.format == "png" else [_DOCUMENTS[self.format]]))
            yield from (f"{own}{_IMAGES}/{name}" for name in names if self.images)


def manifest_of(folder: Path) -> Manifest | None:
    path = folder / MANIFEST
    return read_document(path, Manifest, "an export's manifest", json.loads) if path.is_file() else None


def exported_part(path: Path, region: str) -> tuple[Path, Meaning | None]:
    """Where a region's masks are if `masks export` wrote `path`, and what they mean. Raises InputError."""
    for folder in (path, *path.resolve().parents[:3]):
        if manifest := manifest_of(folder):
            if len(manifest.meanings) == 1:
                return path, next(iter(manifest.meanings.values()))
            if folder != path:
                return path, manifest.meanings.get(path.resolve().relative_to(folder).parts[0])
            if region not in manifest.meanings:
                raise InputError(f"{path} holds the regions {', '.join(manifest.meanings)}. Name one's folder.")
            return path / region, manifest.meanings[region]
    return path, None


def finished(folder: Path, job: str, overwrite: bool) -> Manifest | None:
    """The manifest, if this very export is in `folder`. Raises unless the folder is free or may be replaced."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return None
    foreign = InputError(f"{folder} holds files that `masks export` did not write. Choose another folder.")
    if not (manifest := manifest_of(folder)):
        raise foreign
    missing, others = {MANIFEST, *manifest.files()}, False
    for parent, _, files in os.walk(folder):
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found = {prefix + name for name in files if name != ".DS_Store"}
        others = others or not found <= missing
        missing -= found
    if manifest.job == job and not missing and not overwrite:
        return manifest
    if others:
        raise foreign
    if not overwrite:
        raise OutputExistsError(folder)
    return None


def write(
    folder: Path, job: str, history: History, regions: list[Region], request: Request, progress: Progress
) -> Manifest:
    with new_folder(folder) as partial:
        places = {region.name: partial / region.name if len(regions) > 1 else partial for region in regions}
        frames = {each.name: _write_region(places[each.name], history, each, request, progress) for each in regions}
        meanings = {region.name: region.layer(request.layer).attrs["meaning"] for region in regions}
        manifest = Manifest(job=job, format=request.format, images=request.images, meanings=meanings, frames=frames)
        (partial / MANIFEST).write_text(manifest.model_dump_json(), "utf-8")
    return manifest


def _write_region(
    folder: Path, history: History, region: Region, request: Request, progress: Progress
) -> list[list[int]]:
    """Write a region's labelled frames, and return them as spans. One that was drawn at that size goes out as drawn."""
    stored, drawn = region.layer(request.layer), history.drawn_masks(region, request.layer)
    height, width = region.attrs["camera_shape"] if request.camera_size else region.grid_shape
    frames, written, size = sorted(layers.labelled_frames(stored)), list[int](), (height, width)

    def masks() -> Iterator[tuple[str, np.ndarray]]:
        for done, frame in enumerate(frames, 1):
            if (stored[frame] != UNLABELLED).any():
                written.append(frame)
                mask = drawn.get(frame)
                if mask is None or mask.shape != size:
                    mask = View.of_camera(region, frame, size).mask(stored[frame])
                yield picture_name(frame), mask
            progress(f"Exporting region {region.name}", done, len(frames))

    folder.mkdir(exist_ok=True)
    if request.format == "png":
        for name, mask in masks():
            Image.fromarray(mask * np.uint8(255)).save(folder / name, compress_level=3)
    else:
        path = folder / _DOCUMENTS[request.format]
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            file.writelines((coco if request.format == "coco" else cvat_xml).write(masks()))
    if request.images:
        _write_images(folder / _IMAGES, region, written, size, request.footage, progress)
    return layers.spans(written)


def _write_images(
    folder: Path, region: Region, frames: list[int], size: tuple[int, int], footage: list[Path], progress: Progress
) -> None:
    """The infrared pictures that the masks lie on."""
    from firesentry_data.steps.reviewing.pictures import Camera

    folder.mkdir()
    views = (View.of_camera(region, frame, size) for frame in frames)
    for done, (frame, rgb) in enumerate(zip(frames, Camera(region, footage).infrared(views), strict=True), 1):
        (folder / picture_name(frame)).write_bytes(encoded(rgb, ".png"))
        progress(f"Pictures of region {region.name}", done, len(frames))
