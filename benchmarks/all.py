"""Reproduces the measured figures of README.md and docs/.

    python benchmarks/all.py WORK_FOLDER --data FOLDER
    python benchmarks/all.py WORK_FOLDER --only export --only viewer

Each result is printed, and kept as WORK_FOLDER/results/NAME.md. Delete that file to measure it again.
"""

import argparse
import io
import shutil
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

from inputs import FLAME3, MASK_PAIRS, RELEASE, Folders, emptied
from printing import header, row


@dataclass(frozen=True)
class Benchmark:
    function: str
    """It takes `Folders`, and prints Markdown."""
    page: str
    minutes: int
    """Roughly, on 2 cores."""
    data: Sequence[str] = ()
    program: str | None = None
    module: str | None = None

    def lacks(self, data: Path | None) -> str | None:
        if absent := [name for name in self.data if not (data and (data / name).is_dir())]:
            return f"--data names no folder that holds {absent[0]}/"
        if self.program and not shutil.which(self.program):
            return f"there is no `{self.program}` program"
        if self.module and not find_spec(self.module):
            return f'there is no `{self.module}` module: pip install --editable ".[dev,benchmarks]"'
        return None


BENCHMARKS = {
    "commands": Benchmark("commands:simulated", "benchmarks", 35),
    "commands-release": Benchmark("commands:release", "benchmarks", 5, [RELEASE]),
    "annotate": Benchmark("annotate:simulated", "benchmarks", 9),
    "annotate-release": Benchmark("annotate:release", "benchmarks", 19, [RELEASE, MASK_PAIRS]),
    "agreement": Benchmark("annotate:agreement", "benchmarks", 15, [RELEASE]),
    "ingest": Benchmark("ingest:beside_ffmpeg", "benchmarks", 10, program="ffmpeg", module="ffmpeg"),
    "alignment": Benchmark("alignment:simulated", "benchmarks", 1),
    "jumps": Benchmark("alignment:jumps", "benchmarks", 1, [RELEASE]),
    "heat": Benchmark("alignment:heat", "benchmarks", 1, [FLAME3]),
    "qa-report": Benchmark("qa_report:beside_scikit_learn", "benchmarks", 2, [MASK_PAIRS], module="sklearn"),
    "omission": Benchmark("qa_report:omission", "quality", 1, [MASK_PAIRS]),
    "viewer": Benchmark("viewer:response", "benchmarks", 2, program="chromium", module="playwright"),
    "export": Benchmark("export:simulated", "export", 2),
    "export-release": Benchmark("export:release", "export", 2, [RELEASE]),
    "windows": Benchmark("windows:beside_xarray", "benchmarks", 1, [RELEASE]),
    "forecast": Benchmark("forecast:seen_burns", "forecast-scores", 30, [RELEASE]),
    "held-out": Benchmark("forecast:unseen_burns", "forecast-scores", 22, [RELEASE]),
    "conditioning": Benchmark("forecast:conditioning", "forecast-scores", 1, module="pytest"),
    "predict": Benchmark("forecast:speed", "benchmarks", 6, [RELEASE]),
    "baselines": Benchmark("forecast:baselines", "baselines", 70, [RELEASE]),
}


class Tee(io.StringIO):
    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def run(name: str, work: Path, data: Path | None) -> str:
    """Returns what became of it."""
    benchmark, result = BENCHMARKS[name], work / "results" / f"{name}.md"
    if result.exists():
        print(f"\n{result.read_text()}", end="")
        return "Kept from an earlier run"
    if reason := benchmark.lacks(data):
        return f"Skipped: {reason}"
    print()
    began, folders = time.perf_counter(), Folders(work, emptied(work / "scratch" / name), data)
    try:
        with redirect_stdout(Tee()) as printed:
            print(f"## {name}, for docs/{benchmark.page}.md")
            resolve_name(benchmark.function)(folders)
    except Exception:  # the others may take hours, and nobody is watching
        traceback.print_exc()
        return "Failed"
    result.parent.mkdir(exist_ok=True)
    result.write_text(printed.getvalue())
    return f"Done in {(time.perf_counter() - began) / 60:.1f} minutes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK_FOLDER", help="needs about 30 GB for all")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="the real data; see README.md beside this script")
    parser.add_argument("--only", action="append", choices=BENCHMARKS, metavar="NAME", help="%(choices)s")
    parser.add_argument("--list", action="store_true", help="show what would run, and for how long")
    given = parser.parse_args()
    work, data, names = given.work.resolve(), given.data and given.data.resolve(), given.only or list(BENCHMARKS)

    header("Benchmark", "Page", "Minutes on 2 cores", "Cannot run, as")
    for name in names:
        row(name, f"docs/{BENCHMARKS[name].page}.md", BENCHMARKS[name].minutes, BENCHMARKS[name].lacks(data) or "")
    if given.list:
        return
    outcomes = {name: run(name, work, data) for name in names}
    header("Benchmark", "Outcome")
    for name, outcome in outcomes.items():
        row(name, outcome)
    sys.exit("Failed" in outcomes.values())


if __name__ == "__main__":
    main()
