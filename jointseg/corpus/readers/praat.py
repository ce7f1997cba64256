"""Praat's TextGrid files: long, short, chronological and binary.

In a text file Praat reads only the numbers, quoted strings and <flags> that stand on their own.
All else, such as `xmin =` or `item [3]:`, is a comment, as is the rest of a line from `!`.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from jointseg.corpus.readers.files import decode, read_bytes
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError

Interval = tuple[float, float, str]  # a point starts and ends at its time

INTERVALS, POINTS = "IntervalTier", "TextTier"

_BINARY = b"ooBinaryFile"
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
_VALUE = re.compile(r'(?:\s+|![^\n]*|[^\s"<+\-0-9][^\s=]*=?)*+("(?:[^"]|"")*+"|\S+)')


@dataclass
class Tier:
    kind: str
    name: str
    start: float
    end: float
    entries: list[Interval] = field(default_factory=list)


@dataclass
class TextGrid:
    start: float
    end: float
    tiers: list[Tier]


class _Text:
    def __init__(self, text: str) -> None:
        self._text, self._position = text, 0

    def place(self) -> str:
        return f"line {self._text.count(chr(10), 0, self._position) + 1}"

    def has_more(self) -> bool:
        return _VALUE.match(self._text, self._position) is not None

    def _value(self) -> str:
        if not (match := _VALUE.match(self._text, self._position)):
            raise ValueError("it is empty or cut short")
        self._position = match.end()
        return match[1]

    def string(self) -> str:
        if len(value := self._value()) < 2 or not value[0] == value[-1] == '"':
            raise ValueError(f"it has {value[:30]} where text in quotes should be")
        return value[1:-1].replace('""', '"')

    kind = string

    def number(self) -> float:
        value = self._value()
        try:
            return float(value)
        except ValueError:
            raise ValueError(f"it has {value[:30]} where a number should be") from None

    def count(self) -> int:
        if not (number := self.number()).is_integer() or number < 0:
            raise ValueError(f"it has {number:g} where a count should be")
        return int(number)

    def exists(self) -> bool:
        return self._value() == "<exists>"


class _Binary:
    def __init__(self, content: bytes) -> None:
        self._content, self._position = content, len(_BINARY)

    def place(self) -> str:
        return f"byte {self._position}"

    def has_more(self) -> bool:
        return self._position < len(self._content)

    def _bytes(self, size: int) -> bytes:
        self._position += size
        if self._position > len(self._content):
            raise ValueError("it is cut short")
        return self._content[self._position - size : self._position]

    def _integer(self, size: int) -> int:
        return int.from_bytes(self._bytes(size))

    def string(self) -> str:
        if (length := self._integer(2)) < 0xFFFF:
            return clean(self._bytes(length).decode("latin-1"))
        units = b""
        for _ in range(self._integer(2)):  # characters, of which some take two units
            units += (unit := self._bytes(2)) + self._bytes(2 * (0xD8 <= unit[0] <= 0xDB))
        return clean(units.decode("utf-16-be"))

    def kind(self) -> str:
        return self._bytes(self._integer(1)).decode("latin-1")

    def number(self) -> float:
        return struct.unpack(">d", self._bytes(8))[0]

    def count(self) -> int:
        return self._integer(4)

    def exists(self) -> bool:
        return bool(self._integer(1))


def read_textgrid(path: Path) -> TextGrid:
    content = read_bytes(path)
    values = _Binary(content) if content.startswith(_BINARY) else _Text(decode(content, path))
    try:
        return _textgrid(values)
    except ValueError as error:
        raise JointsegError(
            f"{path} cannot be read as a TextGrid ({values.place()}): {error}. "
            "Check that Praat opens it, and save it from there."
        ) from None


def _textgrid(values: _Text | _Binary) -> TextGrid:
    kind = values.kind()
    if kind.startswith("ooTextFile"):
        kind = values.kind()
    if kind not in ("TextGrid", _CHRONOLOGICAL):
        raise ValueError(f"it holds a {kind[:30]}")
    grid = TextGrid(values.number(), values.number(), [])
    for _ in range(values.count() if kind == _CHRONOLOGICAL or values.exists() else 0):
        tier = Tier(values.kind(), values.string(), values.number(), values.number())
        if tier.kind not in (INTERVALS, POINTS):
            raise ValueError(f"it has a tier of the class {tier.kind[:30]}")
        if kind != _CHRONOLOGICAL:
            tier.entries = [_entry(values, tier) for _ in range(values.count())]
        grid.tiers.append(tier)
    while kind == _CHRONOLOGICAL and values.has_more():
        if not 1 <= (number := values.count()) <= len(grid.tiers):
            raise ValueError(f"it has no tier {number}")
        grid.tiers[number - 1].entries.append(_entry(values, grid.tiers[number - 1]))
    if values.has_more():  # Praat would drop the rest
        raise ValueError("it goes on past the number of tiers or intervals that it states")
    return grid


def _entry(values: _Text | _Binary, tier: Tier) -> Interval:
    start = values.number()
    return start, values.number() if tier.kind == INTERVALS else start, values.string()


def as_text(grid: TextGrid) -> str:
    """In Praat's long form."""
    return "".join(f"{line}\n" for line in _lines(grid))


def _lines(grid: TextGrid) -> Iterator[str]:
    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "")
    yield from _fields(0, xmin=grid.start, xmax=grid.end)
    yield from ("tiers? <exists> ", f"size = {len(grid.tiers)} ", "item []: ")
    for number, tier in enumerate(grid.tiers, 1):
        yield f"    item [{number}]:"
        yield from _fields(
            2, **{"class": tier.kind}, name=tier.name, xmin=tier.start, xmax=tier.end
        )
        items = "intervals" if tier.kind == INTERVALS else "points"
        yield f"        {items}: size = {len(tier.entries)} "
        for index, (start, end, label) in enumerate(tier.entries, 1):
            yield f"        {items} [{index}]:"
            if tier.kind == INTERVALS:
                yield from _fields(3, xmin=start, xmax=end, text=label)
            else:
                yield from _fields(3, number=start, mark=label)


def _fields(depth: int, **values: str | float) -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, str):
            value = '"' + value.replace('"', '""') + '"'
        else:  # without an exponent, which some other readers refuse
            value = np.format_float_positional(value, trim="-")
        yield f"{'    ' * depth}{name} = {value} "
