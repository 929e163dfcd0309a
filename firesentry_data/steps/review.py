"""`firesentry-data review`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from firesentry_data.review import events
from firesentry_data.review.ledger import Ledger
from firesentry_data.spec import review_options as options
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning, PathLike, Progress, no_progress
from firesentry_data.spec.review import ReviewStatus
from firesentry_data.steps.arguments import Positive, Seed, checked, frame_span
from firesentry_data.steps.reviewing import results, setup
from firesentry_data.steps.reviewing.frames import Located
from firesentry_data.steps.reviewing.status import status_of
from firesentry_data.store import ledger as journals
from firesentry_data.store.dataset import as_names, open_store, open_to_write
from firesentry_data.store.locations import local
from firesentry_data.store.outputs import require_writable

Names = Sequence[str] | str | None
Count = Annotated[int, Field(ge=1)]
Timeout = Annotated[Positive, Field(le=86400)]


@checked
def review_push(
    store: PathLike,
    *,
    layer: str | None = None,
    into: str = options.REVIEWED_LAYER,
    regions: Names = None,
    frames: str | slice | None = None,
    every: Count | None = None,
    random: Count | None = None,
    lowest_confidence: Count | None = None,
    seed: Seed = 0,
    blind: bool = False,
    as_is: bool = False,
    meaning: Meaning | None = None,
    annotators: Names = None,
    reviewers: Names = None,
    approvals: Annotated[int, Field(ge=0)] | None = None,
    footage: PathLike | None = None,
    url: str | None = None,
    org: str | None = None,
    files: PathLike | None = None,
    offline: bool = False,
    timeout: Timeout = options.TIMEOUT_S,
    any_version: bool = False,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> ReviewStatus:
    """Take frames into a review, and send their tasks. Called again, it sends only what is new or was cut off.

    Args:
        layer: Its masks are the pre-annotations, and only its labelled frames are picked.
        into: The layer for the accepted masks, which also names the review.
        every, random, lowest_confidence: Every Nth frame (by default every 30th), or N frames of each region.
        blind: Send no pre-annotations.
        as_is: Freeze the layer's masks as they are and go straight to the reviewers.
        annotators: Who draws and reworks; by default the account that pushes. Several share the frames.
        approvals: How many reviewers must approve a mask; by default 2.
        footage: What was ingested, if it has moved and the store has no clips beside it.
        url, org, files: A CVAT server (by default `CVAT_URL`) and organisation, or else a folder for the tasks.
        offline: Send nothing, and use neither: the verdicts are to be given in `view`.
        timeout: Seconds that any one request, or any wait for the server, may take.
        overwrite: Allow another number of approvals, or another server.

    Raises:
        InputError, OutputExistsError, StoreError, and FireSentryError for a fault of the server
    """
    from firesentry_data.steps.reviewing import picking
    from firesentry_data.steps.reviewing.pictures import Camera
    from firesentry_data.steps.reviewing.rounds import Round

    opened, pick = open_to_write(store), picking.chosen_pick(every, random, lowest_confidence, seed)
    root, entry = local(store), picking.Entry(pick, None if blind else layer, as_is)
    if as_is and not entry.layer:
        raise InputError("--as-is reviews the masks of a --layer, so it needs one, and cannot be --blind.")
    selected = opened.with_layer(layer, regions) if layer else opened.select(regions)
    picked = [(region, picking.pick_frames(region, frame_span(frames, region), pick, layer)) for region in selected]
    if not any(numbers for _, numbers in picked):
        raise InputError("No frame can be picked: those asked for are unlabelled, blank or in transit.")
    picking.check_target(into, selected, journals.names(root))
    route = setup.Route(None, None, None, timeout, any_version)
    route = route if offline else setup.Route.of(url, org, files, timeout, any_version)

    with Ledger.writing(root, into) as ledger:
        old = None if ledger.is_new else ledger.settings
        moved = old is not None and route.departs_from(old)
        if old and moved and not overwrite:
            raise route.refusal(old)
        meaning = picking.common_meaning(meaning, old, selected, layer, blind)
        sources = setup.remembered_footage(root, old, footage)
        with route.signed_in(old) as session:
            team = setup.Team(as_names(annotators), as_names(reviewers), approvals).settled(ledger, session, overwrite)
            settings = events.Settings(
                **vars(team), meaning=meaning, server=route.server, org=route.org_for(old), footage=sources
            )
            news: list[events.Event] = [settings] if settings != old else []
            news += [events.Withdrawn(task=name) for name, task in ledger.tasks.items() if moved and not task.withdrawn]
            paths = setup.footage_paths(root, settings)
            for region, numbers in picked:
                news += entry.events(ledger, Camera(region, paths), numbers, team.annotators)
            ledger.record(news)
            located = Located(open_store(root), ledger)
            results.write_layers(located, False, progress)
            done = Round(located, route.channel(session, meaning), paths, progress)
            if not offline:
                done.dispatch()
    return _status_after(root, ledger, done.sent, done.notes, done.problems)


@checked
def review_pull(
    store: PathLike,
    *,
    into: str | None = None,
    prompts: PathLike | None = None,
    footage: PathLike | None = None,
    url: str | None = None,
    org: str | None = None,
    files: PathLike | None = None,
    resend: bool = False,
    offline: bool = False,
    timeout: Timeout = options.TIMEOUT_S,
    any_version: bool = False,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> ReviewStatus:
    """Record finished masks and verdicts, write the accepted masks to the layer, and send the tasks that follow.

    Work that cannot be used is returned among the `problems`, and holds up nothing else.

    Args:
        into: The review, when the store has several.
        prompts: Write the points that people placed to this file, for `annotate`.
        resend: With `files`, make a task again if its folder is gone.
        offline: Only write the layer and the prompts from the ledger.
        overwrite: Replace a prompts file, or frames that something else wrote to the layer.

    The other arguments, and the errors, are those of `review_push`.
    """
    root = local(open_to_write(store).path)
    if prompts:
        require_writable(Path(prompts).parent)
    with Ledger.writing(root, setup.review_named(root, into)) as ledger:
        located, sent, notes, problems = Located(open_store(root), ledger), [], [], []
        if offline:
            results.write_layers(located, overwrite, progress)
        else:
            from firesentry_data.steps.reviewing.rounds import Round

            route, old = setup.Route.of(url, org, files, timeout, any_version), ledger.settings
            if route.departs_from(old):
                raise route.refusal(old)
            if route.folder and not route.folder.is_dir() and not resend:
                raise InputError(f"{route.folder} is not a folder. Name the one that `review push --files` wrote.")
            settings = old.model_copy(update={"footage": setup.remembered_footage(root, old, footage)})
            ledger.record([settings] if settings != old else [])
            with route.signed_in(old) as session:
                channel = route.channel(session, old.meaning, resend)
                done = Round(located, channel, setup.footage_paths(root, settings), progress)
                try:
                    done.collect()
                finally:  # the layer must not keep a frame that the ledger no longer accepts
                    results.write_layers(located, overwrite, progress)
                done.dispatch()
            sent, notes, problems = done.sent, done.notes, done.problems
        written, remarks = results.write_prompts(located, Path(prompts), overwrite) if prompts else (None, [])
    return _status_after(root, ledger, sent, notes + remarks, problems).model_copy(update={"prompts": written})


@checked
def review_status(store: PathLike, *, into: str | None = None) -> ReviewStatus:
    """What waits on whom, as of the last pull. It reads only the ledger. Raises InputError, StoreError."""
    opened = open_store(store)
    return status_of(Located(opened, Ledger.read(opened.path, setup.review_named(opened.path, into))))


def _status_after(root: Path, ledger: Ledger, sent: list[str], notes: list[str], problems: list[str]) -> ReviewStatus:
    status = status_of(Located(open_store(root), ledger))
    return status.model_copy(update={"sent": sent, "notes": notes + status.notes, "problems": problems})
