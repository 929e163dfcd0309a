"""Frames by where they were filmed, which stays true when a region is ingested anew and their numbers change."""

from firesentry_data.store import provenance
from firesentry_data.store.dataset import Region

Moment = tuple[str, int]
"""The fingerprint of a source file, since two cards may hold files of one name, and the milliseconds into it."""


def fingerprints_of(region: Region) -> list[str]:
    """In the order of the region's `sources`."""
    return [key for flight in provenance.records(region.attrs) for key in flight["files"]]


def moments_of(region: Region) -> list[Moment]:
    """Each frame's. Empty for a simulated region, which was made from no file."""
    keys = fingerprints_of(region)
    filmed = zip(region["source_index"].read().tolist(), region["source_time"].read().tolist(), strict=True)
    return [(keys[source], round(time_s * 1000)) for source, time_s in filmed] if keys else []


def numbers_of(region: Region) -> dict[Moment, int]:
    return {moment: number for number, moment in enumerate(moments_of(region))}
