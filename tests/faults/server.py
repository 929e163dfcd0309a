"""Runs in a process of its own, which forks a child for each command line, so that nothing is imported twice."""

import ctypes
import gc
import multiprocessing
import os
import resource
import signal
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from io import StringIO
from select import select

import cv2

from firesentry_data import cli
from firesentry_data.store import outputs

PATIENCE_S = 120


@dataclass(frozen=True)
class Fault:
    kind: str
    """"kill", "ctrl-c", "full" or "read-only"."""
    at: int = 0
    """It strikes just before this change to the file system, counting from 1."""
    on: str = ""
    """Only changes to paths that end so are counted."""
    after_s: float | None = None
    """Or, for a signal, at this time."""
    room: int = 0
    """The bytes that a file can hold once the disk is full."""


@dataclass(frozen=True)
class Outcome:
    status: int
    said: str
    """On both streams."""
    changes: int


def settle(scratch):
    """Threads do not survive a fork, and a GeoPackage would record the date."""
    os.environ.update(OMP_NUM_THREADS="1", TMPDIR=scratch, OGR_CURRENT_DATE="2025-01-01T00:00:00.000Z")
    cv2.setNumThreads(0)


def allow_swaps(allowed):
    """Without them, as on NFS, macOS and Windows, a folder is replaced in two moves. The system refuses flag 3."""
    outputs._RENAME_EXCHANGE = 2 if allowed else 3


def warm_up(folder, arguments):
    """Run a command here, which leaves its imports and caches to every later child."""
    sys.argv, said = ["firesentry-data", *arguments], StringIO()
    with chdir(folder), redirect_stdout(said), redirect_stderr(said):
        try:
            cli.main()
        except SystemExit as end:
            if end.code:
                raise RuntimeError(f"{arguments}: {end.code}\n{said.getvalue()}") from None
    gc.freeze()


def run(folder, commands, fault=None):
    """Start the commands all at once, and return their outcomes."""
    context, started = multiprocessing.get_context("fork"), []
    for arguments in commands:
        (reading, writing), changes = os.pipe(), context.RawValue("i")
        child = context.Process(target=_child, args=(folder, arguments, fault, writing, changes))
        child.start()
        os.close(writing)
        started.append((child, reading, changes))
    return [_outcome(*each, fault) for each in started]


def _outcome(child, reading, changes, fault):
    if fault and fault.after_s is not None:
        child.join(fault.after_s)
        if child.is_alive():
            with suppress(ProcessLookupError):  # It may not have made its group yet.
                _signal(child.pid, fault)
    said = b""
    # The pipe ends when the command and all its workers have.
    while not (hung := not select([reading], [], [], PATIENCE_S)[0]) and (more := os.read(reading, 2**16)):
        said += more
    if hung:
        os.killpg(child.pid, signal.SIGKILL)
    child.join()
    os.close(reading)
    assert not hung, f"It hung after {fault}:\n{said.decode()}"
    return Outcome(child.exitcode, said.decode(), changes.value)


def _child(folder, arguments, fault, writing, changes):
    def watch(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        is_change = writes or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir")
        if is_change and str(details[0]).endswith(fault.on if fault else ""):
            changes.value += 1
            if fault and changes.value == fault.at:
                _strike(fault)

    os.setsid()
    os.chdir(folder)
    os.dup2(writing, 1)
    os.dup2(writing, 2)
    sys.stdout = sys.stderr = os.fdopen(writing, "w", buffering=1, encoding="utf-8")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv, sys.dont_write_bytecode = ["firesentry-data", *arguments], True
    if fault and fault.kind == "read-only":
        _obey_permissions()
        cli.progress._LINE_EVERY_S = 0  # so that any work before the refusal shows
    sys.addaudithook(watch)
    cli.main()


def _strike(fault):
    if fault.kind == "full":  # Unlike a mock, this limit also fails the writes of GDAL, FFmpeg and SQLite.
        resource.setrlimit(resource.RLIMIT_FSIZE, (fault.room, fault.room))
    else:
        _signal(os.getpid(), fault)


def _signal(process, fault):
    """A terminal signals the whole group. A kill leaves the workers to notice."""
    if fault.kind == "ctrl-c":
        os.killpg(process, signal.SIGINT)
    else:
        os.kill(process, signal.SIGKILL)


def _obey_permissions():
    """Give up root's capabilities. Becoming another user could put Python's own files out of reach."""
    if os.geteuid() == 0:
        version_3, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(version_3, none) == 0
