"""Running a command in its own process, and measuring it. Needs Linux or macOS."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

# A process's peak memory starts at its parent's, so this small one stands between a benchmark and what it measures.
LAUNCHER = """import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[2:]], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss, file=file)
sys.exit(status != 0)"""
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A measured command failed, or two results that must be equal are not."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Resident memory, of the largest process if there are several."""


def measure(*words: object, show: bool = False, threads: int | None = None) -> Cost:
    """The cost of `python WORDS...`. With `show`, its standard output is printed. Raises BenchmarkError."""
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    with NamedTemporaryFile() as report:
        launch = [sys.executable, "-S", "-c", LAUNCHER, report.name, *map(str, words)]
        done = subprocess.run(launch, stdout=subprocess.PIPE, text=True, env=environment)
        if show:
            print(f"\n```\n{done.stdout.rstrip()}\n```")
        if done.returncode:
            raise BenchmarkError(f"This failed: python {' '.join(map(str, words))}")
        seconds, cpu_seconds, peak = map(float, Path(report.name).read_text().split())
    return Cost(seconds, cpu_seconds, peak * MAXRSS_BYTES / 1e6)


def command(*words: object, **options) -> Cost:
    """Measure `firesentry-data WORDS...`."""
    return measure("-m", "firesentry_data", *words, **options)
