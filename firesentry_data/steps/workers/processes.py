"""Jobs in processes on this machine. One that is killed takes no other with it, and none outlives its parent."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from queue import SimpleQueue
from typing import Any

import loky.backend  # Unlike multiprocessing, it does not run the user's script again in each process.

from firesentry_data.spec.errors import FireSentryError
from firesentry_data.spec.options import Progress
from firesentry_data.steps.workers.jobs import Outcome, Work, attempt_apart

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_PROGRESS_EVERY_S = 0.2
_DIED = "Its process died. If memory ran out, lower --jobs."


def cores() -> int:
    """Those that this process may use, which in a container or under a batch system are not all."""
    return loky.cpu_count()


def in_processes(works: Mapping[str, Work], count: int, progress: Progress) -> Iterator[tuple[str, Outcome]]:
    """Begin the works in order, `count` at a time, and yield each label with its outcome as it ends."""
    environment = dict.fromkeys(_THREAD_SETTINGS, str(max(1, cores() // count)))
    waiting, processes = list(works), []
    idle: list[Any] = []
    busy: dict[Any, str] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                if not idle:
                    ours, theirs = Pipe()
                    process = loky.backend.get_context("loky").Process(target=_serve, args=(theirs,), env=environment)
                    process.start()
                    theirs.close()
                    processes.append(process)
                    idle.append(ours)
                line, label = idle.pop(), waiting.pop(0)
                busy[line] = label
                with suppress(OSError):  # A dead process shows when its answer is awaited.
                    line.send_bytes(pickle.dumps(works[label]))
            ready: list[Any] = wait(list(busy))
            for line in ready:
                try:
                    message = line.recv()
                except (EOFError, OSError):
                    yield busy.pop(line), Outcome(error=FireSentryError(_DIED))
                    continue
                if isinstance(message, Outcome):
                    idle.append(line)
                    yield busy.pop(line), message
                else:
                    progress(*message)
    finally:
        for line in (*idle, *busy):
            line.close()
        for process in processes:
            process.join()


def _serve(line: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then closes the line.
    orders: SimpleQueue[bytes] = SimpleQueue()
    sending, last_told = threading.Lock(), 0.0

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                orders.put(line.recv_bytes())
        os._exit(0)

    def send(message: object) -> None:
        with sending, suppress(OSError):
            line.send(message)

    def progress(task: str, done: float, total: float) -> None:
        nonlocal last_told
        if done >= total or time.monotonic() - last_told >= _PROGRESS_EVERY_S:
            last_told = time.monotonic()
            send((task, done, total))

    threading.Thread(target=listen, daemon=True).start()
    while True:
        send(attempt_apart(pickle.loads(orders.get()), progress))
