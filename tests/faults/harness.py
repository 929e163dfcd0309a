"""What every writing command must withstand. A test module gives a table of `Case`s and the files they start from.

`FIRESENTRY_FAULT_TRIALS=N` adds N trials to each test. Half of their signals then come at a random time, which unlike a
count of changes cannot be repeated exactly.
"""

import hashlib
import json
import os
import random
import re
import shlex
import shutil
import signal
import time
from dataclasses import dataclass
from fnmatch import fnmatch
from zipfile import ZipFile, is_zipfile

import pytest

import firesentry_data as fs
from tests.faults import server
from tests.faults.server import Fault

ODD = "12:30 火场 [一] 50%d #1 'a' \"b\"!"
"""All files lie in a folder of this name, in which glob, FFmpeg, GDAL, URLs and shells each see something."""

MORE_TRIALS = int(os.environ.get("FIRESENTRY_FAULT_TRIALS", "0"))
_TIMINGS = {"seconds", "training_s", "prediction_s", "time", "sha256"}
_TASK_TOKEN = re.compile(rb"_[0-9a-f]{8}\b")


@dataclass(frozen=True)
class Case:
    line: str
    """The command. `@` starts a path."""
    other: str | None = None
    """A command that makes something else in the same place."""
    whole: str = ""
    """A pattern of the files that change together."""
    remade: tuple[str, ...] = ()
    """Patterns of files that --overwrite may delete before it has their successors."""
    timed: tuple[str, ...] = ()
    """Patterns of files that show how long the work took."""
    trials: int = 1


def checks(cases):
    """Parametrises a test with the `name` of each case and each `check` that applies to it."""
    always = [Subject.check_a_first_run, Subject.check_a_read_only_folder]
    pairs = [
        pytest.param(name, check, id=f"{name}-{check.__name__.removeprefix('check_')}")
        for name, case in cases.items()
        for check in always + ([Subject.check_overwriting, Subject.check_rivals] if case.other else [])
    ]
    return pytest.mark.parametrize(("name", "check"), pairs)


def arguments(line):
    return [each.replace("@", f"{ODD}/") for each in shlex.split(line)]


class Site:
    """A copy of some files, in which commands are run."""

    def __init__(self, pool, folder):
        self.pool, self.folder, self.files = pool, folder, folder / ODD

    def reset(self, files):
        shutil.rmtree(self.files, ignore_errors=True)
        shutil.copytree(files, self.files)

    def keep(self, name):
        return shutil.copytree(self.files, self.folder / name)

    def warm_up(self, *lines):
        for line in lines:
            self.pool.submit(server.warm_up, self.folder, arguments(line)).result()

    def together(self, *lines, fault=None):
        return self.pool.submit(server.run, self.folder, [*map(arguments, lines)], fault).result()

    def run(self, line, fault=None):
        return self.together(line, fault=fault)[0]

    def read_only(self, *lines):
        paths = [self.files, *self.files.rglob("*")]
        for path in paths:
            path.chmod(0o555)
        try:
            return [self.run(line, Fault("read-only")) for line in lines]
        finally:
            for path in paths:
                path.chmod(0o755)


def contents(files, timed=()):
    """A hash of each file but the locks, without its timings and the random ends of the names of review tasks."""

    def untimed(pairs):
        return {key: value for key, value in pairs if key not in _TIMINGS}

    def content(path, name):
        data = path.read_bytes()
        if any(fnmatch(name, pattern) for pattern in timed):
            return data[-8:]
        if path.suffix in (".zip", ".npz") and is_zipfile(path):
            with ZipFile(path) as archive:
                return b"".join(each.encode() + archive.read(each) for each in archive.namelist())
        try:
            return json.dumps(json.loads(data, object_pairs_hook=untimed)).encode() if path.suffix == ".json" else data
        except ValueError:
            return data

    def plain(data):
        return _TASK_TOKEN.sub(b"", data)

    named = {path: path.relative_to(files).as_posix() for path in files.rglob("*") if path.suffix != ".lock"}
    return {
        plain(name.encode()).decode(): hashlib.sha1(plain(content(path, name))).hexdigest()
        for path, name in named.items()
        if path.is_file()
    }


def differences(ours, theirs):
    return sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name))


class Subject:
    """A case, with the files at its `start`, once it is `done`, and once its other command has `replaced` it."""

    def __init__(self, site, case, files):
        self.site, self.case = site, case
        site.reset(files)
        self.start = site.keep("start")
        site.warm_up(case.line)
        self.done = site.keep("done")
        if not case.other:
            site.reset(self.start)
        began, outcome = time.monotonic(), site.run(f"{case.other} --overwrite" if case.other else case.line)
        assert outcome.status == 0, outcome.said
        self.changes, self.duration_s = outcome.changes, time.monotonic() - began
        self.replaced = site.keep("replaced")

    def _contents(self, files=None):
        return contents(files or self.site.files, self.case.timed)

    def _trials(self, line, old, new):
        """Each strikes with up to three faults in turn, and leaves the files for a last run that must give `new`."""
        before, after = self._contents(old), self._contents(new)
        for trial in range(self.case.trials + MORE_TRIALS):
            rng = random.Random(f"{line} {trial}")
            timely = trial >= self.case.trials and trial % 2
            self.site.reset(old)
            faults, moments = [], sorted(rng.randint(1, self.changes) for _ in range(3))
            for kind, at in zip(rng.sample(["kill", "ctrl-c", "full"], 3), moments, strict=True):
                if timely and kind != "full":
                    faults.append(Fault(kind, after_s=rng.uniform(0.02, self.duration_s)))
                else:
                    faults.append(Fault(kind, at, room=rng.choice([0, 10, 100, 1000, 10000])))
                self._check_end(self.site.run(line, faults[-1]), faults)
                self._check_nothing_is_lost(before, after, faults)
                if after.items() <= self._contents().items():  # To --overwrite again would be to begin new work.
                    break
            yield faults
            assert not differences(self._contents(), after), (faults, differences(self._contents(), after))

    def _check_end(self, outcome, faults):
        fault = faults[-1]
        expected = {"kill": -signal.SIGKILL, "ctrl-c": 130, "full": 1}[fault.kind]
        struck = fault.kind != "full" and 0 < fault.at <= outcome.changes
        assert outcome.status in ([expected] if struck else [0, expected]), (faults, outcome)
        assert not re.search("Traceback|Exception|ERROR|Errno|_tiff", outcome.said), (faults, outcome)
        if outcome.status == 1:
            # SQLite reports a limit on a file's size as a fault of the disk.
            assert re.search(r"(?i)free\s+some\s+space|disk.*full|Input/output", outcome.said), (faults, outcome)
            assert outcome.said.count("Error: ") == 1, (faults, outcome)

    def _check_nothing_is_lost(self, before, after, faults):
        for store in self.site.files.glob("*.zarr"):
            assert fs.verify(store).ok, faults
        now = self._contents()
        for name in before.keys() & after.keys():
            if not any(fnmatch(name, pattern) for pattern in ("*/.zmetadata", "*/.zattrs", *self.case.remade)):
                assert now.get(name) in (before[name], after[name]), (faults, name)

        def whole(found):
            return {name: each for name, each in found.items() if fnmatch(name, self.case.whole)}

        # What is `ready` is complete, and the next run moves the rest of it into place.
        is_moving = faults[-1].kind == "kill" and any(self.site.files.rglob(".*.ready"))
        assert is_moving or whole(now) in (whole(before), whole(after)), (faults, differences(now, after))

    def check_a_first_run(self):
        """After the faults, two copies are started at once."""
        for faults in self._trials(self.case.line, self.start, self.done):
            outcomes = self.site.together(self.case.line, self.case.line)
            assert [each.status for each in outcomes] == [0, 0], (faults, outcomes)

    def check_overwriting(self):
        """After the faults, the command is given --overwrite only if it asks for that, as in a recipe."""
        for faults in self._trials(overwriting := f"{self.case.other} --overwrite", self.done, self.replaced):
            if (outcome := self.site.run(self.case.other)).status and "--overwrite" in outcome.said:
                outcome = self.site.run(overwriting)
            assert outcome.status == 0, (faults, outcome)

    def check_rivals(self):
        """Of two commands that want one place at once, one has it and the other is refused."""
        self.site.reset(self.start)
        first, second = self.site.together(self.case.line, self.case.other)
        assert {first.status, second.status} == {0, 1}, (first, second)
        assert "--overwrite" in (first if first.status else second).said.splitlines()[-1]
        assert not differences(self._contents(), self._contents(self.replaced if first.status else self.done))

    def check_a_read_only_folder(self):
        self.site.reset(self.start)
        (outcome,) = self.site.read_only(self.case.line)
        (said,) = outcome.said.splitlines()
        assert (outcome.status, ODD in said, "read-only" in said) == (1, True, True), outcome
