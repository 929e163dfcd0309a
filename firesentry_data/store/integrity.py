"""Checking a store against its contract and its checksums."""

import zlib
from collections.abc import Iterator

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.store import Variable, variable
from firesentry_data.store.chunks import Array, chunk_name
from firesentry_data.store.dataset import Group


def contract_problems(group: Group, contract: dict[str, Variable]) -> Iterator[str]:
    """Missing variables, wrong types, and variables that disagree on the length of a dimension."""
    for name, required in contract.items():
        if required.required and name not in group.arrays:
            yield f"{group.path / name}: the variable is missing"
    sizes: dict[str, tuple[int, str]] = {}
    for name, array in group.arrays.items():
        dims, spec = tuple(array.attrs.get("_ARRAY_DIMENSIONS", ())), variable(name, contract)
        if spec and (dims, array.dtype.str) != (spec.dims, spec.dtype):
            yield f"{array.path}: is {array.dtype.str} on {dims}, and should be {spec.dtype} on {spec.dims}"
        for dim, size in zip(dims, array.shape, strict=False):
            expected, other = sizes.setdefault(dim, (size, name))
            if size != expected:
                yield f"{array.path}: has {size} along {dim}, where {other} has {expected}"


def chunk_problems(array: Array) -> Iterator[str]:
    """Chunks that are missing or differ from what was committed."""
    try:
        checksums = array.checksums()
    except StoreError as error:
        yield str(error)
        return
    if len(checksums) != array.chunk_count:
        yield f"{array.path}: its shape needs {array.chunk_count} chunks, and {len(checksums)} were committed"
    rows = array.chunk_shape[0]
    for index, expected in enumerate(checksums):
        file = array.path / chunk_name(index, len(array.shape))
        if not file.is_file() or zlib.crc32(file.read_bytes()) != expected:
            fault = "damaged" if file.is_file() else "missing"
            yield f"{file}: the chunk is {fault} (positions {index * rows}:{min((index + 1) * rows, len(array))})"
