"""XML and JSON documents a piece at a time, since the masks of a long flight do not fit in memory."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from firesentry_data.review.formats.export import MAX_ITEM_BYTES

MAX_XML_DEPTH = 32
_CHUNK = 2**16
_TOO_LARGE = f"one of its items is damaged, or larger than {MAX_ITEM_BYTES >> 20} MiB"
_MAX_ELEMENTS = 2**20
_VALUE_START = re.compile(r"[^ \t\r\n]")


def xml_parts(file: IO[bytes], split: str) -> Iterator[tuple[Element, Element]]:
    """Each child of the root as it ends, after its parent. The children of `split` elements come singly too.

    What is yielded is removed from its parent. Raises ExpatError or ValueError.
    """
    builder, parser = TreeBuilder(), expat.ParserCreate()
    within, ended = list[Element](), list[tuple[Element, Element]]()
    held_bytes = held_elements = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal held_elements
        within.append(builder.start(tag, attributes))
        if len(within) > MAX_XML_DEPTH:
            raise ValueError(f"it is nested more than {MAX_XML_DEPTH} deep")
        if (held_elements := held_elements + 1) > _MAX_ELEMENTS:
            raise ValueError(f"one of its items has more than {_MAX_ELEMENTS:,} elements")

    def end(tag: str) -> None:
        nonlocal held_bytes, held_elements
        builder.end(tag)
        element = within.pop()
        if len(within) == 1 or (len(within) == 2 and within[1].tag == split):
            del within[-1][-1]
            ended.append((within[-1], element))
            held_bytes = held_elements = 0

    def doctype(*_: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without end or read other files")

    parser.buffer_text, parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = True, builder.data, doctype
    parser.StartElementHandler, parser.EndElementHandler = start, end
    # Expat scans an unfinished tag again with each chunk, so the chunks grow with it.
    while chunk := file.read(min(max(_CHUNK, held_bytes), MAX_ITEM_BYTES + 1 - held_bytes)):
        held_bytes += len(chunk)
        parser.Parse(chunk, False)
        if held_bytes > MAX_ITEM_BYTES:
            raise ValueError(_TOO_LARGE)
        yield from ended
        ended.clear()
    parser.Parse(b"", True)
    yield from ended


class _JsonText:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._decoder = io.TextIOWrapper(file, "utf-8-sig"), json.JSONDecoder()
        self._text, self._at = "", 0

    def _more(self) -> bool:
        rest = self._text[self._at :]
        if len(rest) > MAX_ITEM_BYTES:
            raise ValueError(_TOO_LARGE)
        self._text, self._at = rest + self._file.read(max(_CHUNK, len(rest))), 0
        return len(self._text) > len(rest)

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while not (found := _VALUE_START.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._more():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, allowed: str) -> str:
        if not (found := self.peek()) or found not in allowed:
            raise ValueError(f"its JSON has {found!r} in place of {allowed[0]!r}" if found else "it is cut short")
        self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        if len(self._text) - self._at < _CHUNK // 2:  # a number that was cut in two would still parse
            self._more()
        while True:
            try:
                value, self._at = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._more():
                    raise ValueError(f"its JSON is damaged or cut short ({error.msg})") from None
            except RecursionError:
                raise ValueError("it is nested too deeply") from None
            else:
                return value

    def members(self, brackets: str) -> Iterator[None]:
        """Stops before each member of a list or an object, for the caller to read it."""
        self.take(brackets[0])
        mark = self.take(brackets[1]) if self.peek() == brackets[1] else ","
        while mark == ",":
            yield
            mark = self.take("," + brackets[1])


def json_lists(file: IO[bytes], keys: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """The items of the lists that a JSON object has under `keys`, each after its key. Raises KeyError or ValueError."""
    text, missing = _JsonText(file), list(keys)
    for _ in text.members("{}"):
        key = text.value()
        text.take(":")
        if key in missing:
            missing.remove(key)
            yield from ((key, text.value()) for _ in text.members("[]"))
        elif key in keys:
            raise ValueError(f"it has {key!r} twice")
        else:
            text.value()
    if text.peek():
        raise ValueError("more follows its JSON")
    if missing:
        raise KeyError(missing[0])
