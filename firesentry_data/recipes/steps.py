"""One step of a recipe, and the files that its arguments name."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from string import Template
from typing import Any

from pydantic import BaseModel

from firesentry_data.recipes.kinds import Kind, step_model
from firesentry_data.spec.documents import leaves
from firesentry_data.spec.paths import split_reference
from firesentry_data.store.dataset import as_names
from firesentry_data.store.locations import locate

EACH_REGION = "$region"

_REFERENCES = ("vegetation", "models")
"""Arguments written as `[NAME=]FILE[:PART]`."""
_NAME_OR_PATH = ("pred", "ref", "sam2", "models")
_LAYERS = ("layer", "prompt_layer", "truth", "pred", "ref")


@dataclass(frozen=True)
class Places:
    """What a recipe's paths start from. All are absolute, and the store may be a URL."""

    base: Path
    out: Path
    store: str

    def filled(self, text: str, region: str = EACH_REGION) -> str:
        return Template(text).safe_substitute(out=self.out, store=self.store, region=region)

    def absolute(self, path: str) -> str:
        found = locate(path)
        return os.path.normpath(self.base / found.expanduser()) if isinstance(found, Path) else path


@dataclass(frozen=True)
class Step:
    number: int
    kind: Kind
    written: BaseModel
    places: Places
    _arguments: dict[str, dict[str, Any]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __str__(self) -> str:
        return f"step {self.number} ({self.kind.name})"

    @property
    def regions(self) -> list[str]:
        """Those that it names."""
        return as_names(getattr(self.written, "region" if self.kind.each == "region" else "regions", None))

    @property
    def layers(self) -> list[str]:
        """Those that it names, and reads."""
        named = [(key, getattr(self.written, key, None)) for key in _LAYERS[self.kind.writes == "layer" :]]
        return [str(value) for key, value in named if value and not self._is_path(key, str(value))]

    def arguments(self, region: str = EACH_REGION) -> dict[str, Any]:
        """For the step's function, with every path absolute."""
        if region not in self._arguments:
            filled, absolute = partial(self.places.filled, region=region), self.places.absolute
            self._arguments[region] = self.with_paths(dict(self.written), lambda _, path: absolute(path), filled)
        return dict(self._arguments[region])

    def files(self, region: str = EACH_REGION) -> list[tuple[str, Path]]:
        """The files and folders that it reads besides the store, each with the key that names it."""
        found: list[tuple[str, Path]] = []

        def note(key: str, path: str) -> str:
            found.append((key, Path(path)))
            return path

        self.with_paths(self.arguments(region), note)
        return [(key, path) for key, path in found if key not in ("store", "out")]

    def with_paths(
        self, arguments: Mapping[str, Any], change: Callable[[str, str], str], first: Callable[[str], str] = str
    ) -> dict[str, Any]:
        """`arguments` with each path as `change(key, path)` gives it. `first` is applied to the text that holds it."""

        def visit(key: str, value: Any) -> Any:
            if isinstance(value, list):
                return [visit(key, each) for each in value]
            if isinstance(value, dict) and key != "prompts":
                return {label: visit(key, each) for label, each in value.items()}
            if not isinstance(value, str) or not self._is_path(key, value):
                return value
            if key not in _REFERENCES:
                return change(key, first(value))
            name, path, part = split_reference(first(value), self.places.base)
            return f"{f'{name}=' if name else ''}{change(key, str(path))}{f':{part}' if part else ''}"

        paths = _path_keys(self.kind)
        return {key: visit(key, value) if key in paths else value for key, value in arguments.items()}

    def _is_path(self, key: str, text: str) -> bool:
        if key not in _NAME_OR_PATH:
            return key not in _LAYERS
        if key == "sam2":  # A hub's name has a slash too.
            return Path(self.places.absolute(self.places.filled(text))).is_dir()
        return ".py:" in text if key == "models" else bool({"/", os.sep} & {*text})


@cache
def _path_keys(kind: Kind) -> set[str]:
    fields = step_model(kind).model_fields
    return {key for key, each in fields.items() if Path in leaves(each.annotation) or key in _REFERENCES}
