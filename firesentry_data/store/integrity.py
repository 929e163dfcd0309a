"""Checking a store against its contract and its checksums."""

import json
import zlib
from collections.abc import Iterator, Sequence

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.options import Progress, no_progress
from firesentry_data.spec.store import Variable, variable
from firesentry_data.store import metadata
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import Group
from firesentry_data.store.fetching import over_files
from firesentry_data.store.locations import Location

_REPORT_EVERY = 64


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


def metadata_problems(root: Location) -> Iterator[str]:
    """Each node's own metadata files, which GDAL and other plain readers use, against the consolidated copy."""

    def check(entry: tuple[str, object]) -> str | None:
        try:
            own = json.loads((root / entry[0]).read_bytes())
        except (OSError, ValueError) as error:
            return f"{root / entry[0]}: the file is {_fault(error)}"
        # As text, in which NaN equals itself.
        if own == entry[1] or json.dumps(own, sort_keys=True) == json.dumps(entry[1], sort_keys=True):
            return None
        return f"{root / entry[0]}: the file differs from its copy in {metadata.CONSOLIDATED}"

    return filter(None, over_files(check, metadata.load(root).items(), root))


def chunk_problems(arrays: Sequence[Array], root: Location, progress: Progress = no_progress) -> Iterator[str]:
    """Chunks that are missing or differ from what was committed."""
    manifests = list(over_files(_manifest, arrays, root))
    yield from (each for each in manifests if isinstance(each, str))
    known = [(array, each) for array, each in zip(arrays, manifests, strict=True) if isinstance(each, list)]
    chunks = ((array, index, checksum) for array, each in known for index, checksum in enumerate(each))
    total = sum(len(each) for _, each in known)
    for done, problem in enumerate(over_files(_chunk_problem, chunks, root), 1):
        if problem:
            yield problem
        if done % _REPORT_EVERY == 0 or done == total:
            progress("Verifying", done, total)


def _manifest(array: Array) -> list[int] | str:
    """The checksums, or what is wrong with them."""
    try:
        checksums = array.checksums()
    except StoreError as error:
        return str(error)
    if len(checksums) != array.chunk_count:
        return f"{array.path}: its shape needs {array.chunk_count} chunks, and {len(checksums)} were committed"
    return checksums


def _chunk_problem(chunk: tuple[Array, int, int]) -> str | None:
    array, index, checksum = chunk
    try:
        fault = None if zlib.crc32(array.file(index).read_bytes()) == checksum else "damaged"
    except OSError as error:
        fault = _fault(error)
    start, stop = index * array.chunk_shape[0], min((index + 1) * array.chunk_shape[0], len(array))
    return fault and f"{array.file(index)}: the chunk is {fault} (positions {start}:{stop})"


def _fault(error: Exception) -> str:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "missing"
    return f"unreadable: {error.strerror}" if isinstance(error, OSError) else "damaged"
