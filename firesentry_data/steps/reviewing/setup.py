"""A review's settings, and the way to its people."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from firesentry_data.footage import names
from firesentry_data.review.events import Settings
from firesentry_data.review.ledger import Ledger
from firesentry_data.spec import review_options as options
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning, PathLike
from firesentry_data.store import ledger as journals
from firesentry_data.store.dataset import listing
from firesentry_data.store.locations import Location
from firesentry_data.store.outputs import relative_to, require_writable

if TYPE_CHECKING:
    from firesentry_data.review.channel import Channel
    from firesentry_data.review.cvat.session import Session

_WITHOUT_ACCOUNT = "me"


def review_named(root: Location, into: str | None) -> str:
    """The store's only review, unless one is named. Raises InputError."""
    found = journals.names(root)
    if not found:
        raise InputError(f"{root} has no review yet. Start one with `firesentry-data review push`.")
    if into is None and len(found) > 1:
        raise InputError(f"{root} has several reviews. Choose one with --into: {', '.join(found)}.")
    if into is not None and into not in found:
        raise InputError(f"{root} has no review into {into!r}. {listing('reviews', found)}")
    return into or found[0]


@dataclass(frozen=True)
class Route:
    """A server, or else a folder. It is never taken from the ledger, which may have come from someone else."""

    server: str | None
    org: str | None
    folder: Path | None
    timeout_s: float
    any_version: bool

    @classmethod
    def of(
        cls, url: str | None, org: str | None, files: PathLike | None, timeout_s: float, any_version: bool
    ) -> "Route":
        if files is not None:
            if url or org:
                raise InputError("Give either --files, or --url and --org.")
            require_writable(Path(files))
            return cls(None, None, Path(files), timeout_s, any_version)
        if not (url := url or os.environ.get(options.URL_VARIABLE)):
            raise InputError(f"Name a CVAT server with --url or {options.URL_VARIABLE}, or a folder with --files.")
        from firesentry_data.review.cvat.session import server_url

        return cls(server_url(url), org or os.environ.get(options.ORG_VARIABLE) or None, None, timeout_s, any_version)

    def org_for(self, settings: Settings | None) -> str | None:
        """The organisation need be named only once."""
        return self.org or (settings.org if settings and settings.server == self.server else None)

    def departs_from(self, settings: Settings) -> bool:
        return (self.server, self.org_for(settings)) != (settings.server, settings.org)

    def refusal(self, settings: Settings) -> InputError:
        place = f"--url {settings.server}" if settings.server else "--files"
        return InputError(
            f"This review runs through {place}{f' --org {settings.org}' if settings.org else ''}.\n"
            "To move it, pull there first, then run `review push --overwrite` here: unfinished tasks are sent again."
        )

    @contextmanager
    def signed_in(self, settings: Settings | None) -> Iterator["Session | None"]:
        if self.server is None:
            yield None
            return
        from firesentry_data.review.cvat.session import signed_in

        with signed_in(self.server, self.org_for(settings), self.timeout_s, self.any_version) as session:
            yield session

    def channel(self, session: "Session | None", meaning: Meaning, resend: bool = False) -> "Channel":
        if session is None:
            from firesentry_data.review.folders import Folders

            return Folders(self.folder or Path(), meaning, names.below, resend)
        from firesentry_data.review.cvat.server import Server

        return Server(session)


def remembered_footage(root: Path, settings: Settings | None, named: PathLike | None) -> list[str]:
    """Where the camera's files may be."""
    if named is not None and not Path(named).exists():
        raise InputError(f"{named} does not exist.")
    new = [] if named is None else [relative_to(root, Path(named))]
    return list(dict.fromkeys([*(settings.footage if settings else ()), *new]))


def footage_paths(root: Path, settings: Settings) -> list[Path]:
    return [(root.resolve() / each).resolve() for each in settings.footage]


@dataclass(frozen=True)
class Team:
    """What a push asks for. What it leaves out stays as it was."""

    annotators: list[str]
    reviewers: list[str]
    approvals: int | None

    def settled(self, ledger: Ledger, session: "Session | None", overwrite: bool) -> "Team":
        """With nothing left out. Raises InputError unless these people can get a frame accepted."""
        old = None if ledger.is_new else ledger.settings
        approvals = self.approvals if self.approvals is not None else old.approvals if old else options.APPROVALS
        if old and approvals != old.approvals and not overwrite:
            raise InputError(
                f"The review into {ledger.name!r} needs {old.approvals} approvals, and another number changes which "
                "frames are accepted. Pass --overwrite for that, or choose another --into."
            )
        me = session.username if session else _WITHOUT_ACCOUNT
        annotators = self.annotators or (old.annotators if old else [me])
        reviewers = self.reviewers or (old.reviewers if old else []) or (annotators if approvals == 1 else [])
        people = list(dict.fromkeys([*annotators, *reviewers]))
        for name in people:
            if not re.fullmatch(r"[\w.@+-]{1,150}", name):
                raise InputError(f"{name!r} is not a CVAT user name, which has letters, digits and @ . + - _ only.")
        known = {*people, *(task.plan.person for task in ledger.tasks.values())}
        if len({name.casefold() for name in known}) < len(known):
            raise InputError(f"Two of these names differ only in case: {', '.join(sorted(known))}.")
        for annotator in annotators:
            if len(set(reviewers) - {annotator}) < approvals and not (approvals == len(people) == 1):
                raise InputError(
                    f"A mask drawn by {annotator} needs {approvals} approvals from other people. Name each with "
                    "--reviewer or, working alone, pass --approvals 1 or 0."
                )
        if session:
            for name in people:
                session.user_id(name)
        return Team(annotators, reviewers, approvals)
