"""The time and peak memory of every command, and the time inside its Python function, on inputs of four sizes.

    python benchmarks/commands.py WORK_FOLDER --data FOLDER
    python benchmarks/commands.py WORK_FOLDER --input 20000 --input 200000 --only info --only view --again

Each result is added to WORK_FOLDER/commands.jsonl at once, and the same command carries on from there. A job runs after
those that it needs, whether or not --only names them. The tables hold all that the file has for the chosen inputs.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from campaign import field_data
from inputs import RELEASE, Folders, emptied
from jobs import JOBS, Input, Job
from measure import BenchmarkError, command, measure
from printing import header, row

import firesentry_data as fs

INPUTS = ["demo", "release", "20000", "200000"]
CAMPAIGN_SIZE = 64
BY_NAME = {job.name: job for job in JOBS}


class Results:
    def __init__(self, work: Path) -> None:
        self._file = work / "commands.jsonl"
        lines = map(json.loads, self._file.read_text().splitlines() if self._file.exists() else [])
        self.costs = {(line["input"], line["job"]): line for line in lines}

    def add(self, name: str, job: Job, cost: dict[str, float]) -> None:
        self.costs[name, job.name] = line = {"input": name, "job": job.name} | cost
        with self._file.open("a") as file:
            print(json.dumps(line), file=file)

    def forget(self, name: str, job: Job) -> None:
        """Also the jobs that used what this one made."""
        for each in JOBS:
            if each.after == job.name:
                self.forget(name, each)
        if self.costs.pop((name, job.name), None):
            self._file.write_text("".join(json.dumps(line) + "\n" for line in self.costs.values()))


def described(name: str, work: Path, data: Path | None) -> Input:
    folder = work / "commands" / name
    if name == "release":
        return Input(folder, data / RELEASE, {"stabilize": False})
    if name == "demo":
        fs.simulate_card(field := work / "demo-burn")
        options = {"vegetation": sorted(field.glob("*.tif"))}
    else:
        field, options = field_data(work, int(name)), {"size": CAMPAIGN_SIZE}
    return Input(folder, field / "card", {"timezone": "+08:00", "sensors": field / "weather.csv"} | options)


def run(job: Job, name: str, given: Input, results: Results) -> None:
    """Unless it is done. Raises BenchmarkError."""
    if (name, job.name) in results.costs:
        return
    if job.after:
        run(BY_NAME[job.after], name, given, results)
    emptied(given.folder / job.name)
    if job.prepare:
        job.prepare(given)
    inside = given.folder / "seconds"
    inside.unlink(missing_ok=True)
    cost = measure(Path(__file__).with_name("timed.py"), job.function, inside, *job.words_for(given))
    results.add(name, job, asdict(cost) | {"function_seconds": float(inside.read_text())})
    print(f"{name}, {job.name}: {cost.seconds:.1f} s, {cost.peak_mb:.0f} MB", file=sys.stderr)


def run_all(jobs: list[Job], name: str, work: Path, data: Path | None, results: Results) -> list[str]:
    """Returns the jobs that failed, or came after one that did."""
    given, failed = described(name, work, data), []
    for job in (each for each in jobs if each.name != "demo" or name == "demo"):
        try:
            if job.after in failed:
                raise BenchmarkError(f"{job.name} needs {job.after}.")
            run(job, name, given, results)
        except BenchmarkError as error:
            print(error, file=sys.stderr)
            failed.append(job.name)
    return [f"{job} on {name}" for job in failed]


def print_tables(names: Sequence[str], results: Results) -> None:
    campaigns = sorted(filter(str.isdecimal, names), key=int)
    titles = [f"{int(name):,} frames" if name in campaigns else name.capitalize() for name in names]

    def table(title: str, cell: str, key: str) -> None:
        header(title, "On", *titles, *["Growth"] * (len(campaigns) > 1))
        for job in JOBS:
            costs = {name: results.costs.get((name, job.name)) for name in names}
            cells, ends = [cell.format(**each) if each else "" for each in costs.values()], [*map(costs.get, campaigns)]
            if len(ends) > 1:
                cells.append(f"{ends[-1][key] / ends[0][key]:.1f}×" if all(ends) else "")
            if any(cells):
                row(f"`{job.name}`", job.on, *cells)

    table("Seconds: the command (its function)", "{seconds:.1f} ({function_seconds:.1f})", "seconds")
    table("Peak MB", "{peak_mb:,.0f}", "peak_mb")
    header("The function's rate, with loading", "A second", *titles)
    for job in (each for each in JOBS if each.amount):
        costs = (results.costs.get((name, job.name)) for name in names)
        rates = (f"{job.amount[0] / each['function_seconds']:.1f}" if each else "" for each in costs)
        row(f"`{job.name}`", job.amount[1], *rates)


def print_slowest_help() -> None:
    """Each is the best of three runs."""
    pages = {job.command[:length] for job in JOBS for length in range(len(job.command) + 1)}
    times_s = {page: min(command(*page, "--help").seconds for _ in range(3)) for page in sorted(pages)}
    page = max(times_s, key=times_s.get)
    print(f"\nThe slowest of {len(pages)} pages of help is `{' '.join([*page, '--help'])}`: {times_s[page]:.2f} s.")


def report(work: Path, data: Path | None, names: Sequence[str], only: Sequence[str] = (), again: bool = False) -> None:
    """Raises BenchmarkError at the end, if a job failed."""
    work.mkdir(parents=True, exist_ok=True)
    results, jobs, failed = Results(work), [job for job in JOBS if not only or job.name in only], []
    for name in names:
        for job in jobs if again else ():
            results.forget(name, job if job.repeatable else BY_NAME[job.after])
        failed += run_all(jobs, name, work, data, results)
    print_tables(names, results)
    if not only or "help" in only:
        print_slowest_help()
    if failed:
        raise BenchmarkError(f"Failed: {', '.join(failed)}.")


def simulated(folders: Folders) -> None:
    report(folders.work, None, [name for name in INPUTS if name != "release"])


def release(folders: Folders) -> None:
    report(folders.work, folders.data, ["release"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK_FOLDER")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="the real data; see README.md beside this script")
    parser.add_argument("--input", action="append", help=f"demo, release or a number of frames ({', '.join(INPUTS)})")
    parser.add_argument("--only", action="append", choices=[*BY_NAME, "help"], metavar="JOB", help="%(choices)s")
    parser.add_argument("--again", action="store_true", help="run the chosen jobs even if they are done")
    parser.add_argument("--footage-only", action="store_true", help="simulate the inputs, and time nothing")
    given = parser.parse_args()
    work, names = given.work.resolve(), given.input or INPUTS
    if unknown := [name for name in names if name not in INPUTS and not (name.isdecimal() and int(name) >= 1000)]:
        parser.error(f"--input {unknown[0]} is not demo, release, or a number of frames from 1000 up")
    if "release" in names and not (given.data and (given.data / RELEASE).is_dir()):
        print(f"The release is skipped: --data names no folder that holds {RELEASE}/.", file=sys.stderr)
        names = [name for name in names if name != "release"]
    if given.footage_only:
        print(*(described(name, work, given.data).source for name in names), sep="\n")
        return
    try:
        report(work, given.data and given.data.resolve(), names, given.only or (), given.again)
    except BenchmarkError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
