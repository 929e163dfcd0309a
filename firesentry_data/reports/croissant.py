"""A published store's metadata in MLCommons' Croissant 1.0."""

from collections.abc import Mapping
from typing import Any

from firesentry_data.spec.publication import CHECKSUMS, FRAMES_FOLDER, LICENSES, STORE_FOLDER, Card

COLUMNS = {
    "region": ("sc:Text", f"The group of {STORE_FOLDER} that holds the frame."),
    "split": ("sc:Text", "The part of the region that the frame is in."),
    "frame": ("sc:Integer", "Its position along `time` in that group, from 0."),
    "time": ("sc:Text", "When it was captured, in ISO 8601. Empty when the clock is unknown or unsure."),
    "elapsed_s": ("sc:Float", "Seconds since the region's first frame."),
    "run_index": ("sc:Integer", "Rises at each break in the recording."),
    "flags": ("sc:Integer", "The frame's anomalies as bits, 0 when it is good."),
}

_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source "
    "subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_SPLITS = {"train": "cr:TrainingSplit", "validation": "cr:ValidationSplit", "test": "cr:TestSplit"}
_LABELS = {"layer": "sc:Text", "region": "sc:Text", "frames": "sc:Integer", "origin": "sc:Text"}
_LABELS |= {"approved": "sc:Boolean"}
_SCORES = {"pred": "sc:Text", "ref": "sc:Text", "region": "sc:Text", "frames": "sc:Integer"}
_SCORES |= dict.fromkeys(("iou", "miou", "accuracy", "commission", "omission"), "sc:Float")


def _node(kind: str, name: str, **properties: Any) -> dict[str, Any]:
    return {"@type": kind, "@id": name, "name": name, **properties}


def _inline(name: str, about: str, types: dict[str, str], rows: list[dict[str, Any]]) -> dict[str, Any]:
    fields = [_node("cr:Field", f"{name}/{column}", dataType=kind) for column, kind in types.items()]
    data = [{f"{name}/{column}": row[column] for column in types} for row in rows]
    return _node("cr:RecordSet", name, description=about, field=fields, data=data)


def _record_sets(card: Card) -> list[dict[str, Any]]:
    parts = [{"name": part, "url": _SPLITS[part]} for part in card.split_frames]
    splits = _inline("splits", "The parts used in forecasting.", {"name": "sc:Text", "url": "sc:URL"}, parts)
    fields = [
        _node(
            "cr:Field",
            f"frames/{column}",
            description=about,
            dataType=kind,
            source={"fileSet": {"@id": "frame-files"}, "extract": {"column": column}},
            **({"references": {"field": {"@id": "splits/name"}}} if column == "split" else {}),
        )
        for column, (kind, about) in COLUMNS.items()
    ]
    labels, scores = ([each.model_dump() for each in rows] for rows in (card.labels, card.agreement))
    about_scores = "Pooled agreement between two sets of masks. A null side was a folder, and a null region is all."
    return [
        splits | {"dataType": "cr:Split", "key": {"@id": "splits/name"}},
        _node("cr:RecordSet", "frames", description=f"Each frame. Its pixels are in {STORE_FOLDER}.", field=fields),
        *([_inline("labels", "How each layer's masks were made.", _LABELS, labels)] if labels else []),
        *([_inline("scores", about_scores, _SCORES, scores)] if scores else []),
    ]


def croissant(card: Card, summary: str, checksums: Mapping[str, str]) -> dict[str, Any]:
    """`checksums` has the SHA-256 of the frames' files and of the list of all checksums."""
    credits = card.credits
    files = [
        _node(
            "cr:FileObject",
            name,
            contentUrl=name,
            encodingFormat="text/plain" if name == CHECKSUMS else "text/csv",
            sha256=checksum,
        )
        for name, checksum in checksums.items()
    ]
    sets = [
        _node("cr:FileSet", "frame-files", encodingFormat="text/csv", includes=f"{FRAMES_FOLDER}/*.csv"),
        _node(
            "cr:FileSet",
            "store",
            description=f"The pictures, masks and readings, as Zarr format 2. {CHECKSUMS} has each file's SHA-256.",
            encodingFormat="application/vnd+zarr",
            includes=f"{STORE_FOLDER}/**",
        ),
    ]
    makers = {"sc:Person": credits.creators, "sc:Organization": credits.organizations}
    stated = {
        "license": f"https://spdx.org/licenses/{credits.license}" if credits.license in LICENSES else credits.license,
        "creator": [{"@type": kind, "name": name} for kind, names in makers.items() for name in names],
        "citeAs": credits.citation,
        "url": credits.url,
        "version": credits.version,
        "datePublished": credits.date and credits.date.isoformat(),
    }
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": credits.title,
        "description": "\n\n".join(filter(None, [credits.description, summary])),
        **{key: value for key, value in stated.items() if value},
        "distribution": files + sets,
        "recordSet": _record_sets(card),
    }
