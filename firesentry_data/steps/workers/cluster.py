"""Jobs on dask.distributed, whose workers share a file system with this machine."""

import logging
import threading
from collections.abc import Collection, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import NamedTemporaryFile
from typing import Any

from firesentry_data.spec import __version__
from firesentry_data.spec.errors import FireSentryError, InputError
from firesentry_data.spec.options import no_progress
from firesentry_data.steps.workers.jobs import Outcome, Work, attempt_apart

log = logging.getLogger(__name__)

_CONNECT_S, _LOOK_EVERY_S, _SILENT_S = 10, 2, 300
_ONE_AT_A_TIME = threading.Lock()


def on_cluster(works: Mapping[str, Work], address: str, shared: Path) -> Iterator[tuple[str, Outcome]]:
    """Yield each label with its outcome as it ends. The scheduler gives a dead worker's job to another.

    Args:
        shared: A folder that the workers must see under the same path.

    Raises:
        InputError: The scheduler cannot be reached, or is lost.
    """
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install this package with its `cluster` extra.")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. `dask scheduler` prints its address.") from None
    with client, NamedTemporaryFile(dir=shared, prefix=".shared-") as sign:
        labels = {
            client.submit(_work_here, work, Path(sign.name), __version__, pure=False, priority=-place): label
            for place, (label, work) in enumerate(works.items())
        }
        for future in _as_they_end(client, labels, address):
            if future is None or future.cancelled():
                raise InputError(f"The scheduler at {address} was lost. Finished work is kept: run this again.")
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Outcome(error=FireSentryError("Every worker that took it died. They may need more memory."))
            except Exception as error:
                outcome = Outcome(error=FireSentryError(f"A worker could not take it: {error!r}"))
            yield labels[future], outcome


def _as_they_end(client: Any, futures: Collection[Any], address: str) -> Iterator[Any]:
    """Yields None if the scheduler stops answering. Says so whenever it is left without a worker."""
    ended: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    left, had_workers = len(futures), True
    while left:
        try:
            yield ended.get(timeout=_LOOK_EVERY_S)
            left -= 1
        except Empty:
            try:
                has_workers = bool(client.sync(client.scheduler.ncores, callback_timeout=_SILENT_S))
            except Exception:  # Dask has several ways to say that it is not connected.
                yield None
                return
            if had_workers and not has_workers:
                log.info("Waiting for a worker. Start one with `dask worker %s --nthreads 1`", address)
            had_workers = has_workers


def _work_here(work: Work, sign: Path, version: str) -> Outcome:
    if version != __version__:
        return Outcome(error=FireSentryError(f"A worker has version {__version__}, and this machine {version}."))
    # Listing the folder gets past a network file system's memory of what was in it.
    if not sign.parent.is_dir() or sign not in sign.parent.iterdir():
        return Outcome(error=FireSentryError(f"A worker cannot see {sign.parent}. Mount it at that path everywhere."))
    with _ONE_AT_A_TIME:  # PyTorch's seed belongs to the process, so jobs in two threads would disturb each other.
        return attempt_apart(work, no_progress)
