"""Recognising which of CVAT's formats an export is in."""

import errno
import posixpath
import re
import zlib
from pathlib import Path
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from PIL.Image import DecompressionBombError

from firesentry_data.review.formats import bundles, coco, cvat_xml, segmentation
from firesentry_data.review.formats.export import Export
from firesentry_data.spec.errors import InputError

FORMATS = "CVAT for images, CVAT for video, Segmentation mask or COCO"
_USUAL = re.compile(r"(^|/)(labelmap\.txt|annotations\.xml|instances_[^/]*\.json)$")
_UNREADABLE = (AttributeError, TypeError, ValueError, LookupError, OverflowError, RuntimeError, EOFError)
_DAMAGED = (ExpatError, BadZipFile, zlib.error, DecompressionBombError)
_MOST_LABELS_NAMED = 20


def _read(bundle: bundles.Bundle, label: str) -> Export:
    found = [name for name in bundle.sizes if _USUAL.search(name)]
    found = found or [name for name in bundle.sizes if name.lower().endswith((".xml", ".json"))]
    if len(found) > 1:
        raise ValueError(f"it holds both {found[0]} and {found[1]}")
    if not found:
        inner = next((name for name in bundle.sizes if name.lower().endswith(".zip")), None)
        raise ValueError(
            f"it holds the archive {inner}; name that itself" if inner else f"export the task as {FORMATS}"
        )
    if posixpath.basename(found[0]) == segmentation.LABEL_MAP:
        folder = found[0].removesuffix(segmentation.LABEL_MAP)
        below = [name.removeprefix(folder) for name in bundle.sizes if name.startswith(folder)]
        return segmentation.read(below, lambda name: bundle.read(folder + name), label)
    with bundle.open(found[0]) as file:
        return cvat_xml.read(file) if found[0].lower().endswith(".xml") else coco.read(file)


def read_export(path: Path, label: str, walk: bundles.Walk) -> Export:
    """Read any of CVAT's exports, which must know the label `label`. Raises InputError."""
    try:
        with bundles.opened(path, walk) as bundle:
            export = _read(bundle, label)
    except KeyError as error:
        raise InputError(f"{path} is not a CVAT or COCO export: {error} is missing.") from None
    except OSError as error:
        if error.errno == errno.ENOSPC:  # where the shapes wait, which is no fault of the export
            raise
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    except (*_UNREADABLE, *_DAMAGED) as error:
        raise InputError(f"{path} is not a CVAT or COCO export: {' '.join(str(error)[:300].split())}.") from None
    if export.labels and label.casefold() not in map(str.casefold, export.labels):  # all would read as "no fire"
        present = ", ".join(repr(each[:60]) for each in sorted(export.labels)[:_MOST_LABELS_NAMED])
        raise InputError(f"{path} has no label {label!r}. Its labels are: {present}.")
    if not export.names and not export.frames:
        raise InputError(f"{path} lists no frames.")
    return export
