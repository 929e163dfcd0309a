"""Running a command in its own process, and measuring it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def measure(*words: object) -> Cost:
    """The wall time and peak resident memory of `python WORDS...`. Needs Linux or macOS."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {words}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def command(*words: object) -> Cost:
    """Measure `firesentry-data WORDS...`."""
    return measure("-m", "firesentry_data", *words)
