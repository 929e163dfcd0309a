"""Importing a user's model, for as long as it is needed."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError
from firesentry_data.store.chunks import digest

_FROM_FILE = "firesentry_own_model"  # a name that cannot hide an installed module


@dataclass(frozen=True)
class OwnModel:
    folder: Path
    """Absolute. As when Python runs a script or a module, what lies in it can be imported."""
    place: str
    """A file in that folder, or a module's name."""
    name: str

    @classmethod
    def named(cls, reference: str) -> "OwnModel":
        """From `FILE.py:NAME` or `package.module:NAME`. Raises InputError."""
        place, _, name = reference.rpartition(":")
        if not place.endswith(".py"):
            return cls(Path.cwd(), place, name)
        require_file(Path(place))
        return cls(Path(place).resolve().parent, Path(place).resolve().name, name)

    @contextmanager
    def imported(self) -> Iterator[tuple[Any, str | None]]:
        """Yield the class or function, and a fingerprint of its file. Raises InputError.

        Afterwards the modules of `folder` are forgotten, so the next model meets neither their state nor their names.
        """
        before = set(sys.modules)
        if added := str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))
        importlib.invalidate_caches()
        try:
            try:
                module = self._load()
            except Exception as error:  # It is the user's code, and may raise anything.
                raise InputError(f"{self.place} could not be imported: {type(error).__name__}: {error}") from None
            if not callable(found := getattr(module, self.name, None)):
                raise InputError(f"{self.place} has no class or function {self.name!r}.")
            yield found, digest(Path(module.__file__).read_bytes()) if module.__file__ else None
        finally:
            if added:
                sys.path.remove(str(self.folder))
            own = {name for name in sys.modules.keys() - before if "." not in name and self._holds(name)}
            for name in [name for name in sys.modules if name.partition(".")[0] in own]:
                del sys.modules[name]

    def _load(self) -> ModuleType:
        if not self.place.endswith(".py"):
            return importlib.import_module(self.place)
        sys.modules[_FROM_FILE] = module = ModuleType(_FROM_FILE)
        module.__file__ = str(self.folder / self.place)
        # Not through the import system, whose cached bytecode misses an edit within the same second.
        exec(compile(Path(module.__file__).read_bytes(), module.__file__, "exec"), vars(module))
        return module

    def _holds(self, name: str) -> bool:
        """Whether a top-level module came from the folder itself, and not from an environment below it."""
        found = getattr(sys.modules[name], "__dict__", {})
        return any(Path(each).parent == self.folder for each in found.get("__path__") or [found.get("__file__") or ""])
