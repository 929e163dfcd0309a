"""Deciding what a source adds to a store: which flights are done, which regions they join, and what they replace."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from firesentry_data.align import clock
from firesentry_data.footage.flight import Flight, Footage
from firesentry_data.footage.recordings import Recording
from firesentry_data.spec.errors import OutputExistsError
from firesentry_data.spec.store import REGION_VARIABLES, check_name
from firesentry_data.steps.ingesting.flights import Destination
from firesentry_data.steps.ingesting.regions import origin_of
from firesentry_data.store import integrity, provenance
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Region
from firesentry_data.store.outputs import relative_to

_SAME_BURN_S = 12 * 3600
_CLOCK_SLACK_S = 2.0

_parsed = lru_cache(1024)(json.loads)  # A plan asks for each region's records once for each flight.


def flights_in(region: Region) -> list[provenance.Record]:
    return _parsed(region.attrs.get(provenance.KEY, "[]"))


def _records(region: Region, flight: Flight) -> list[provenance.Record]:
    """The region's records of any of the flight's files."""
    keys = set(flight.keys)
    return [record for record in flights_in(region) if not keys.isdisjoint(record["files"])]


def _subtitles(flight: Flight) -> dict[str, str]:
    """A fingerprint of each video's SRT file, if it has one, by the video's key."""
    takes = flight.frames.takes if isinstance(flight.frames, Recording) else []
    files = {
        take.key: file for take in takes for end in (".srt", ".SRT") if (file := take.path.with_suffix(end)).is_file()
    }
    return {key: digest(file.read_bytes()) for key, file in files.items()}


def _wait_s(region: Region, flight: Flight) -> float | None:
    """From the region's last frame to the flight's first."""
    since_s = clock.seconds_between(origin_of(region), flight.start)
    return None if since_s is None else since_s - float(region["elapsed"][-1])


@dataclass(frozen=True)
class Plan:
    root: Path
    footage: Footage
    names: list[str]
    job: provenance.Record
    roams: bool
    overwrite: bool
    """Whether any region's frames may be replaced."""
    replaceable: Collection[str] = ()
    """Regions that may be replaced even so, by a new reading of the files that they came from."""

    def _family(self, stored: dict[str, Region]) -> list[Region]:
        """The regions that this footage may be in: the named ones and their numbered siblings, or else any."""
        own = (each for each in stored.values() if each.name in self.names or each.attrs["family"] in self.names[:1])
        return list(own if self.names else stored.values())

    def _holds(self, region: Region) -> bool:
        return any(_records(region, flight) for flight in self.footage.flights)

    def _is_done(self, flight: Flight, regions: list[Region]) -> bool:
        records = [record for region in regions for record in _records(region, flight)]
        return set(flight.keys) <= {key for record in records for key in record["files"]}

    def narrowed(self, stored: dict[str, Region]) -> "Plan":
        """To name a region that holds some of the footage is to select it. The other regions keep their flights."""
        family = self._family(stored)
        if not any(map(self._holds, family)):
            return self
        own = [
            flight
            for flight in self.footage.flights
            if any(_records(region, flight) for region in family) or not self._is_done(flight, [*stored.values()])
        ]
        return replace(self, footage=replace(self.footage, flights=own))

    def _own(self, stored: dict[str, Region]) -> list[Region]:
        return [region for region in self._family(stored) if self._holds(region) or region.name in self.names]

    def check(self, stored: dict[str, Region]) -> bool:
        """Whether the footage's regions must be replaced. Raises OutputExistsError when that was not asked for."""
        for name in self.names:
            check_name(name, "region", list(stored))
        family = self._own(stored)
        pending = [flight for flight in self.footage.flights if not self._is_done(flight, family)]
        for region in family:
            if error := self._conflict(region, pending):
                if not self.overwrite and not all(map(self._can_remake, family)):
                    raise error
                return True
        return False

    def replaced(self, stored: dict[str, Region]) -> list[str]:
        """The regions that go: after `check`, or because they are damaged and may be overwritten."""
        family = self._own(stored)
        must_go = self.check(stored) or (self.overwrite and any(map(_is_damaged, family)))
        return [each.name for each in family] if must_go else []

    def _can_remake(self, region: Region) -> bool:
        """Whether this footage has all the region's files, or new versions of them."""
        if region.name not in self.replaceable:
            return False
        keys = {key for flight in self.footage.flights for key in flight.keys}
        if all(keys.issuperset(record["files"]) for record in flights_in(region)):
            return True
        # Cameras give the same names to the files on different cards.
        paths = [path for flight in self.footage.flights for path in flight.sources]
        folders = {relative_to(self.root, folder) for folder in {path.parent for path in paths}}
        names = {path.name for path in paths}
        # All new files on a disk of their own are more likely the next card in the slot than corrections.
        if not self._holds(region) and paths[0].stat().st_dev != self.root.stat().st_dev:
            return False
        return names.issuperset(region.attrs["sources"]) and folders.issuperset(region.attrs["source_folders"])

    def record(self, flight: Flight) -> provenance.Record:
        """What a region keeps of how a flight was ingested."""
        return self.job | {"subtitles": _subtitles(flight)}

    def _has_new_subtitles(self, region: Region) -> bool:
        """The frames' poses, and with them the region's place, come from those."""
        for flight in self.footage.flights:
            for record in _records(region, flight):
                found = {key: each for key, each in _subtitles(flight).items() if key in record["files"]}
                if not found.items() <= record.get("subtitles", found).items():
                    return True
        return False

    def _conflict(self, region: Region, pending: list[Flight]) -> OutputExistsError | None:
        """Why the region cannot be kept and added to, if it cannot."""
        exists = OutputExistsError(f"Region {region.name} of {self.root}")
        if not provenance.made_by(region.attrs, self.job) or any(_records(region, flight) for flight in pending):
            return exists
        if self._has_new_subtitles(region):
            return OutputExistsError(f"Region {region.name} of {self.root}", "was made from other SRT files")
        if pending and not self._holds(region) and (self.overwrite or _wait_s(region, pending[0]) is None):
            return exists
        if pending and (_wait_s(region, pending[0]) or 0) < -_CLOCK_SLACK_S:
            return OutputExistsError(
                pending[0].sources[0],
                f"starts before region {region.name} ends: only later flights can be added",
                "Choose another --region, or ingest all the flights together with --overwrite.",
            )
        return None

    def destination(self, flight: Flight, stored: dict[str, Region], replaced: list[str]) -> Destination | None:
        """None when the flight is in the store already."""
        kept = [region for region in self._family(stored) if region.name not in replaced]
        if self._is_done(flight, kept):
            return None

        def is_open(region: Region) -> bool:
            if self._holds(region) or region.name in self.names:
                return True
            wait_s = _wait_s(region, flight)
            soon_after = wait_s is not None and -_CLOCK_SLACK_S <= wait_s <= _SAME_BURN_S
            return self.roams and soon_after and provenance.made_by(region.attrs, self.job)

        candidates = sorted(filter(is_open, kept), key=lambda region: _wait_s(region, flight) or 0)
        roams = self.roams and not self.footage.region
        return Destination(stored, [region.name for region in candidates], replaced, self.names, roams)

    def regions(self, stored: dict[str, Region]) -> list[tuple[Region, datetime | None]]:
        """The regions that hold this footage, earliest first, each with the time of its first frame by this clock."""
        found: dict[str, tuple[tuple[int, float], Region, datetime | None]] = {}
        for number, flight in enumerate(self.footage.flights):
            for region in self._family(stored):
                for record in _records(region, flight):
                    first = record == flights_in(region)[0] and record["files"][0] == flight.keys[0]
                    origin = flight.start - timedelta(seconds=record["offset_s"]) if flight.start and first else None
                    found.setdefault(region.name, ((number, -record["offset_s"]), region, origin))
        return [(region, origin) for _, region, origin in sorted(found.values(), key=lambda each: each[0])]


def _is_damaged(region: Region) -> bool:
    chunks = integrity.chunk_problems(list(region.arrays.values()), region.path.parent)
    return any(integrity.contract_problems(region, REGION_VARIABLES)) or any(chunks)
