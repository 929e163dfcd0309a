"""Runs in a child process: a step that is killed just before its nth change to the file system."""

import os
import signal
import sys

import firesentry_data as fs


def die_at(nth, step, args, kwargs):
    changes = 0

    def watch(event, details):
        nonlocal changes
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir"):
            changes += 1
            if changes == nth:
                os.kill(os.getpid(), signal.SIGKILL)

    function = getattr(fs, step)
    sys.addaudithook(watch)
    function(*args, **kwargs)
