"""Filling a group's variables: a new group, or more rows and variables for one that is in the store."""

from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.spec.store import EM_PREFIX, KNOWN_KEY, LV_PREFIX, REGION_VARIABLES, Variable, variable
from firesentry_data.store.dataset import Group
from firesentry_data.store.writing import ArrayWriter


def coordinates(spec: Variable, contract: dict[str, Variable]) -> dict[str, str]:
    """The CF attribute that makes xarray attach `elapsed` and its like to a variable."""
    names = [n for n, each in contract.items() if each.coordinate and n not in each.dims and each.dims[0] in spec.dims]
    return {"coordinates": " ".join(names)} if names and not spec.coordinate else {}


class GroupWriter:
    def __init__(
        self,
        folder: Path,
        attrs: dict[str, Any],
        contract: dict[str, Variable] = REGION_VARIABLES,
        base: Group | None = None,
    ) -> None:
        """`attrs` go on every new variable. A variable that `base` has is carried on from its last row."""
        self.folder, self.attrs, self.contract, self.base = folder, attrs, contract, base
        self.arrays: dict[str, ArrayWriter] = {}

    def array(self, name: str, row_shape: tuple[int, ...] = ()) -> ArrayWriter:
        if name not in self.arrays:
            spec, old = variable(name, self.contract), self.base.arrays.get(name) if self.base else None
            assert spec, f"{name} is not in the contract"
            shape = (0, *row_shape) if old is None else old.shape
            attrs = self.attrs | coordinates(spec, self.contract) if old is None else dict(old.attrs)
            self.arrays[name] = ArrayWriter(self.folder / name, spec, shape, attrs, old, extends=True)
        return self.arrays[name]

    def append(self, **rows: Any) -> None:
        for name, row in rows.items():
            self.array(name, np.shape(row)).append(row)
            self._count_known(name, row)

    def extend(self, **columns: np.ndarray) -> None:
        for name, column in columns.items():
            self.array(name, column.shape[1:]).extend(column)
            self._count_known(name, column)

    def _count_known(self, name: str, added: Any) -> None:
        if name.startswith((EM_PREFIX, LV_PREFIX)):
            attrs = self.arrays[name].attrs
            attrs[KNOWN_KEY] = attrs.get(KNOWN_KEY, 0) + int(np.isfinite(added).sum())

    def pad(self, current: Group, dim: str, length: int) -> None:
        """Lengthen, with their fill value, the variables along `dim` that this writer has not touched."""
        self.base = current
        for name, array in current.arrays.items():
            if name not in self.arrays and array.attrs["_ARRAY_DIMENSIONS"][0] == dim:
                self.array(name).length = length
                self.arrays[name].close()

    def close(self) -> None:
        for array in self.arrays.values():
            array.close()
