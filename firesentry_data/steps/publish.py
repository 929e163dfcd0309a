"""`firesentry-data publish`"""

import datetime
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field

from firesentry_data.forecast.windows import split
from firesentry_data.reports import dataset_card
from firesentry_data.reports.croissant import croissant
from firesentry_data.reports.tables.text import as_csv
from firesentry_data.spec import publication as spec
from firesentry_data.spec.errors import InputError, OutputExistsError, StoreError
from firesentry_data.spec.model import Part
from firesentry_data.spec.options import PathLike, Progress, no_progress
from firesentry_data.spec.publication import Card, Credits, Published
from firesentry_data.spec.summaries import RegionInfo
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.info import info
from firesentry_data.steps.publishing import contents, privacy
from firesentry_data.store import metadata, outputs, provenance
from firesentry_data.store.copying import copy_store, sha256
from firesentry_data.store.dataset import Store, as_names, open_store
from firesentry_data.store.locations import Location, local

_SUFFIX = ".published"
_WRITTEN = (spec.FACTS, spec.README, spec.CROISSANT, spec.CHECKSUMS, spec.STORE_FOLDER, spec.FRAMES_FOLDER)


@checked
def publish(
    store: PathLike,
    out: PathLike | None = None,
    *,
    title: str | None = None,
    description: str | None = None,
    license: str | None = None,
    creators: Sequence[str] | str | None = None,
    organizations: Sequence[str] | str | None = None,
    citation: str | None = None,
    url: Annotated[str, Field(pattern=r"^https?://[^\s<>@/]+(/[^\s<>]*)?$")] | None = None,
    version: str | None = None,
    date: datetime.date | None = None,
    qa: Sequence[PathLike] | PathLike = (),
    hold_out: Sequence[str] | str | None = None,
    coordinates: bool = False,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Published:
    """Write a folder that is ready to upload: a copy of the store, a dataset card, Croissant metadata and checksums.

    The copy holds no local path and no review ledger, and so no reviewer's name. Nothing is uploaded.

    Args:
        out: By default `burn.published` beside `burn.zarr`. Other files in it are left alone.
        title: By default the store's name. The other credits are left out unless they are given.
        license: An SPDX name such as CC-BY-4.0, a URL, or any text.
        qa: Reports of `qa_report`, as their folders or JSON files. One whose layers have changed since is refused.
        hold_out: Regions that are all test, as in `train_firediff`.
        coordinates: Keep where on Earth each region lies.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    opened = open_store(store)
    folder = local(out) if out else outputs.beside(local(opened.path, "Name a folder with --out."), _SUFFIX)
    _require_apart(opened, folder)
    credits = Credits(
        title=title or _name(opened.path),
        description=description,
        license=license and _spdx(license),
        creators=as_names(creators),
        organizations=as_names(organizations),
        citation=citation,
        url=url,
        version=version,
        date=date,
    )
    entries = privacy.public(metadata.load(opened.path), coordinates)
    reports = [Path(each) for each in ([qa] if isinstance(qa, str | Path) else qa)]
    card = _card(opened, entries, credits, reports, as_names(hold_out), coordinates)
    with outputs.claim(folder / spec.FACTS):
        is_done = _is_done(folder, card, overwrite)
        if not is_done:
            with outputs.new_files(folder / spec.FACTS) as staged:
                _write(staged, opened, entries, card, progress)
    return Published(folder=folder, card=card, already_done=is_done, notes=list(_notes(card)))


def _require_apart(store: Store, folder: Path) -> None:
    if isinstance(store.path, Path):
        root, target = store.path.resolve(), folder.resolve()
        if target.is_relative_to(root) or any(root.is_relative_to(target / name) for name in _WRITTEN):
            raise InputError(f"Publishing into {folder} would change {store.path} itself. Choose another --out.")


def _name(root: Location) -> str:
    return (root.resolve() if isinstance(root, Path) else root).name.removesuffix(".zarr")


def _spdx(license: str) -> str:
    typed = "-".join(license.lower().split())
    return next((name for name, short in spec.LICENSES.items() if typed in (name.lower(), short)), license)


def _card(
    store: Store, entries: metadata.Metadata, credits: Credits, qa: list[Path], hold_out: list[str], coordinates: bool
) -> Card:
    from firesentry_data.steps.publishing import labels

    summary = info(store.path)
    if summary.damaged:
        raise StoreError(next(iter(summary.damaged.values())))
    if not summary.regions:
        raise InputError(f"{store.path} has no region yet. Add one with `firesentry-data ingest`.")
    held_out = {store.region(name).name for name in hold_out}
    splits = {name: split(region, name in held_out) for name, region in store.regions.items()}
    sizes = {part: sum(len(range(*getattr(each, part))) for each in splits.values()) for part in get_args(Part)}
    card = Card(
        credits=credits,
        regions={name: _public(region, coordinates) for name, region in summary.regions.items()},
        splits=splits,
        split_frames={part: size for part, size in sizes.items() if size},
        labels=list(labels.labels(store, entries)),
        agreement=[row for path in dict.fromkeys(qa) for row in labels.agreement(store, path)],
        variables=contents.variables(store),
        footage={name: contents.footage(region) for name, region in store.regions.items()},
        coordinates_withheld=not coordinates and any(region.place for region in summary.regions.values()),
        job="",
    )
    return card.model_copy(update={"job": provenance.fingerprint([card.model_dump(mode="json"), entries])})


def _public(region: RegionInfo, coordinates: bool) -> RegionInfo:
    """A local coordinate system is named after its place."""
    place = region.place and (region.place if coordinates else region.place.model_copy(update={"crs": "withheld"}))
    return region.model_copy(update={"notes": [], "place": place})


def _is_done(folder: Path, card: Card, overwrite: bool) -> bool:
    """Raises rather than let other work be replaced."""
    present = [folder / name for name in _WRITTEN if (folder / name).exists()]
    if not present:
        return False
    try:
        earlier: dict[str, Any] = json.loads((folder / spec.FACTS).read_bytes())
        job, _ = earlier["job"], earlier["split_frames"]
    except (OSError, KeyError, TypeError, ValueError):
        raise outputs.foreign(present[0], "a part of what `publish` wrote") from None
    if not overwrite and (job != card.job or len(present) < len(_WRITTEN)):
        raise OutputExistsError(folder)
    return not overwrite


def _write(folder: Path, store: Store, entries: metadata.Metadata, card: Card, progress: Progress) -> None:
    """The checksums cover the data, and leave the texts free to be edited."""
    (folder / spec.FRAMES_FOLDER).mkdir()
    sums = {}
    for part in card.split_frames:
        (folder / spec.frames_file(part)).write_bytes(table := as_csv(contents.frame_rows(store, card, part)))
        sums[spec.frames_file(part)] = sha256(table)
    with (folder / spec.CHECKSUMS).open("w", encoding="utf-8", newline="\n") as listed:
        listed.writelines(f"{checksum}  {name}\n" for name, checksum in sums.items())
        for file, checksum in copy_store(store, entries, folder / spec.STORE_FOLDER, progress):
            listed.write(f"{checksum}  {'/'.join(file.parts[len(folder.parts) :])}\n")
    sums[spec.CHECKSUMS] = sha256((folder / spec.CHECKSUMS).read_bytes())
    texts = {
        spec.README: dataset_card.dataset_card(card),
        spec.CROISSANT: json.dumps(croissant(card, dataset_card.summary(card), sums), indent=2) + "\n",
        spec.FACTS: card.model_dump_json(indent=2) + "\n",
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())


def _notes(card: Card) -> Iterator[str]:
    credits = card.credits
    stated = {
        "--license": credits.license,
        "--creator": credits.creators or credits.organizations,
        "--url": credits.url,
        "--date": credits.date,
    }
    if missing := [option for option, value in stated.items() if not value]:
        yield f"Croissant also asks for {', '.join(missing)}."
    if card.coordinates_withheld:
        yield "The regions' coordinates are withheld, and with them north. --coordinates keeps them."
    if card.labels and not card.agreement:
        yield "The card has no scores. Add the folder of a `qa-report` with --qa."
    for layer in dict.fromkeys(each.layer for each in card.labels if each.approved and not each.review):
        yield f"The review of layer {layer!r} is gone or ahead of it, so its rates are left out. See `review pull`."
