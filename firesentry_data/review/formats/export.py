"""What each of CVAT's export formats is read into."""

import pickle
import re
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

from firesentry_data.geometry.grid import Shape as Size
from firesentry_data.review.shapes import Drawing, Shape

MAX_FRAMES = 1_000_000
MAX_ITEM_BYTES = 2**26
"""Of what is read at once: an XML element, a JSON value, a picture or a list of names."""

_FILE_NAME = re.compile(r"[^\x00-\x1f\ud800-\udfff]{1,1024}")
_IN_MEMORY_BYTES = 2**23


@dataclass(frozen=True)
class Export:
    labels: set[str]
    """Those that it declares, and those that its shapes have."""
    names: Sequence[str]
    """Of every picture that it lists, with or without shapes. Empty when it has `frames`."""
    drawing: Callable[[int], Drawing]
    """By position among `names` or `frames`."""
    frames: range | None = None
    """The pictures' positions in their task, when the format keeps no file names."""
    of_images: bool = False
    """Whether those positions count uploaded pictures, not a video's frames."""


class Spool:
    """Collects an export's drawings. Shapes wait in a temporary file, so that memory does not grow with them."""

    def __init__(self) -> None:
        self.labels, self.names = set[str](), list[str]()
        self._sizes: list[Size | None] = []
        self._offsets: list[Sequence[int]] = []
        self._file, self._lock = SpooledTemporaryFile(_IN_MEMORY_BYTES), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, shapes: list[Shape]) -> int:
        """Returns where they are, for `add`."""
        self.labels.update(shape.label for shape in shapes)
        offset = self._file.tell()
        self._file.write(pickle.dumps(shapes))
        return offset

    def add(self, name: str, size: Size | None, offsets: Sequence[int]) -> None:
        """List the next picture. Raises ValueError."""
        if not _FILE_NAME.fullmatch(name):
            raise ValueError(f"{name[:60]!r} is no file's name")
        check_count(len(self.names) + 1)
        self.names.append(name)
        self._sizes.append(size)
        self._offsets.append(tuple(offsets))

    def _drawing(self, position: int) -> Drawing:
        drawing = Drawing(self.names[position], self._sizes[position])
        with self._lock:
            for offset in self._offsets[position]:
                self._file.seek(offset)
                drawing.shapes += pickle.load(self._file)
        return drawing

    def export(self) -> Export:
        """Nothing more may be kept after this."""
        return Export(self.labels, self.names, self._drawing)


def check_count(frames: int) -> None:
    if frames > MAX_FRAMES:
        raise ValueError(f"it has more than {MAX_FRAMES:,} frames")
