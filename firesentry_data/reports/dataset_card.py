"""A published store's README.md, with the front matter that Hugging Face reads."""

import re
from collections.abc import Iterable, Iterator, Sequence

import yaml

from firesentry_data.reports.tables.text import between, number
from firesentry_data.spec.publication import (
    CHECKSUMS,
    CROISSANT,
    FACTS,
    FRAMES_FOLDER,
    LICENSES,
    STORE_FOLDER,
    Card,
    Labels,
    frames_file,
)

_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")
_FOLDER = "masks outside this dataset"


def _text(text: str) -> str:
    """On one line, and never markup. An underscore inside a word is none."""
    return re.sub(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _code(text: str, language: str = "") -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}{language}\n{text}\n{fence}"


def summary(card: Card) -> str:
    count = len(card.regions)
    return (
        f"{sum(card.split_frames.values()):,} infrared frames of fire in {count:,} region{'s' * (count > 1)}, as one "
        "Zarr store. A region is one burn seen from one position."
    )


def _front_matter(card: Card) -> str:
    license_, digits = card.credits.license, len(str(sum(card.split_frames.values())))
    files = [{"split": part, "path": frames_file(part)} for part in card.split_frames]
    fields = {
        "pretty_name": card.credits.title,
        **({"license": LICENSES.get(license_, "other")} if license_ else {}),
        "task_categories": [*(["image-segmentation"] if card.labels else []), "time-series-forecasting"],
        "tags": ["fire", "infrared", "zarr"],
        "size_categories": [_SIZES[max(0, digits - 3)]],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    return f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)}---"


def _opening(card: Card) -> Iterator[str]:
    credits, first = card.credits, next(iter(card.regions))
    yield f"# {_text(credits.title)}"
    yield from map(_text, re.split(r"\n\s*\n", credits.description) if credits.description else ())
    yield summary(card)
    facts = {
        "Creators": "; ".join([*credits.creators, *credits.organizations]) or "not stated",
        "Licence": credits.license or "not stated",
        "Version": credits.version,
        "Published": credits.date and credits.date.isoformat(),
    }
    lines = [f"- **{label}:** {_text(fact)}" for label, fact in facts.items() if fact]
    yield "\n".join(lines + ([f"- **Home:** <{credits.url}>"] if credits.url else []))
    example = ["import xarray as xr", "", f"region = xr.open_zarr({STORE_FOLDER!r}, group={first!r})"]
    approved = {each.layer for each in card.labels if each.approved}
    # The best masks: approved ones, and last of all those that a forecaster made for itself.
    for layer in sorted(card.regions[first].layers, key=lambda n: (n not in approved, n.startswith("causal_")))[:1]:
        example.append(f"fire = region[{'mask_' + layer!r}] == 1  # NaN is unlabelled or out of view")
    yield _code("\n".join(example), "python")


def _regions(card: Card) -> Iterator[str]:
    yield "## Regions"
    rows = [
        [
            name,
            f"{region.frames:,}",
            f"{sum(region.flagged_frames.values()):,}",
            f"{region.width}×{region.height}",
            "n/a" if region.interval_s is None else f"{region.interval_s:.3g} s",
            f"{region.duration_s / 60:.1f} min",
            f"{region.start:%Y-%m-%d %H:%M}" if region.start else "unknown",
            "{:.3g}×{:.3g} m".format(*region.place.pixel_size_m) if region.place else "unknown",
        ]
        for name, region in card.regions.items()
    ]
    yield _table(["Region", "Frames", "Flags raised", "Grid", "Step", "Length", "Start (UTC)", "Pixel"], rows)
    if card.coordinates_withheld:
        yield "The regions' coordinates are withheld."
    made: dict[str, list[str]] = {}
    for name, how in card.footage.items():
        made.setdefault(how, []).append(name)
    yield "\n".join(f"- **{_text(', '.join(names))}:** from {_text(how)}." for how, names in made.items())


def _splits(card: Card) -> Iterator[str]:
    yield "## Splits"
    yield (
        "For forecasting, each region is split 8:1:1 by time, and a held-out region is all test. `A:B` runs from frame "
        "A to the one before B. A forecast's window must not cross a split, a break or a flagged frame. Neighbouring "
        "frames are nearly alike, so a random split overstates any score."
    )
    parts = list(card.split_frames)
    rows = [
        [name, *(f"{a}:{b}" if b > a else "none" for a, b in (getattr(split, part) for part in parts))]
        for name, split in card.splits.items()
    ]
    yield _table(["Region", *parts], [*rows, ["Frames", *(f"{count:,}" for count in card.split_frames.values())]])


def _review_row(labels: Labels) -> list[str]:
    if (review := labels.review) is None:
        return [labels.layer, labels.region, *["unknown"] * 5]
    return [
        labels.layer,
        labels.region,
        ", ".join(review.picked_by),
        ", ".join(f"layer {each}" for each in review.started_from) or "nothing",
        str(review.approvals_required),
        f"{number(review.agreement_rate, 2)} of {review.verdict_pairs:,} pairs",
        f"{number(review.rework_rate, 2)} of {review.judged_frames:,} frames",
    ]


def _labels(card: Card) -> Iterator[str]:
    yield "## Labels"
    if not card.labels:
        yield "There are no masks."
        return
    yield (
        "`active` masks show what looks on fire in a frame, and `affected` ones what is burning or has burned. Only a "
        "causal layer is known to owe nothing to later frames. Approved means accepted in a recorded review."
    )
    alike: dict[tuple[str, ...], list[Labels]] = {}
    for each in sorted(card.labels, key=lambda each: each.layer):
        layer = card.regions[each.region].layers[each.layer]
        answers = ("yes" if answer else "no" for answer in (layer.causal, each.approved))
        alike.setdefault((each.layer, layer.meaning, *answers, each.origin), []).append(each)
    rows = [
        [layer, ", ".join(each.region for each in found), f"{sum(each.frames for each in found):,}", *rest]
        for (layer, *rest), found in alike.items()
    ]
    yield _table(["Layer", "Regions", "Frames", "Meaning", "Causal", "Approved", "Origin"], rows)
    if reviewed := [_review_row(each) for each in card.labels if each.approved]:
        header = ["Layer", "Region", "Frames picked", "Drawn over", "Approvals", "Reviewers agree", "Reworked"]
        yield _table(header, reviewed)


def _quality(card: Card) -> Iterator[str]:
    yield "## Quality"
    if not card.agreement:
        yield "No scores are published for these masks."
        return
    yield (
        "Agreement with a reference, from pixel counts pooled over the frames that both label. It is no truer than "
        "the reference, whose origin is above. Intervals are 95%, from a bootstrap over blocks of time."
    )
    rows = [
        [
            each.pred or _FOLDER,
            each.ref or _FOLDER,
            each.region or "together",
            f"{each.frames:,}",
            number(each.iou, 3),
            between(each.iou_interval),
            *(number(score, 3) for score in (each.miou, each.accuracy, each.commission, each.omission)),
        ]
        for each in card.agreement
    ]
    scores = ["Fire IoU", "Its interval", "mIoU", "Accuracy", "Commission", "Omission"]
    yield _table(["Masks", "Reference", "Region", "Frames", *scores], rows)
    if warnings := dict.fromkeys(warning for each in card.agreement for warning in each.warnings):
        yield "\n".join(f"- {_text(warning)}" for warning in warnings)


def _files(card: Card) -> Iterator[str]:
    yield "## Variables"
    yield "Each one's `provenance` attribute records the step, version and settings that made it."
    yield _table(["Variable", "Dimensions", "Meaning", "Units"], ([name, *row] for name, row in card.variables.items()))
    yield "## Files"
    yield (
        f"`{STORE_FOLDER}` is Zarr format 2. `{FRAMES_FOLDER}/` has a row for each frame, `{CROISSANT}` the Croissant "
        f"metadata, and `{FACTS}` this card's facts. Check a download with `sha256sum -c --quiet {CHECKSUMS}`."
    )
    if card.credits.citation:
        yield from ("## Citation", _code(card.credits.citation))


def dataset_card(card: Card) -> str:
    sections = _opening, _regions, _splits, _labels, _quality, _files
    return "\n\n".join([_front_matter(card), *(block for section in sections for block in section(card))]) + "\n"
