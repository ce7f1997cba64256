"""Utterance ids at the start of a transcript's lines, as in Kaldi's `text` files."""

import re
import warnings
from collections import Counter
from collections.abc import Callable

from jointseg.corpus.phones.alphabets import ARPABET
from jointseg.errors import JointsegError

_SAMPLE = 50_000  # characters
# Up to a space, or up to a bar or comma, as in LJ001-0001|...
_FIRST_ITEM = re.compile(r"^[^\S\n]*([^\s|,]*)[|,]?[^\S\n]*", re.MULTILINE)
_LABEL = re.compile(r"\*?[A-Z]{3}:|[A-Za-z]{3,}_[A-Za-z_]+")
_DIGITS = re.compile(r"[0-9]+")
_COMPOUND = re.compile(r"[0-9A-Za-z][-_/.][0-9A-Za-z]|[0-9]{4}|[A-Za-z]0[0-9]{2}")


def split_ids(text: str, place: Callable[[int], str]) -> tuple[list[str] | None, str]:
    """Each line's id, if lines have them, and the text without them."""
    if not _has_ids(text[:_SAMPLE]):
        return None, text
    parts = _FIRST_ITEM.split(text)
    ids = parts[1::2]
    seen = set()
    for line, name in enumerate(ids):
        if name and (name in seen or not _may_be_id(name)):
            raise JointsegError(
                f"{place(line)}: other lines start with an utterance id, but '{name[:40]}' is "
                f"{'there twice' if name in seen else 'none'}. Give every line an id of its own, "
                "with a digit in it, or remove the ids."
            )
        seen.add(name)
    return ids, "".join(parts[::2])


def warn_of_labels(text: str, place: Callable[[int], str]) -> None:
    """A speaker's name or an id with no digit, which `text` would cut into phones."""
    lines = _items_by_line(text[:_SAMPLE])
    labels = [items[0] for items in lines if _LABEL.fullmatch(items[0])]
    if len(labels) > 0.8 * len(lines):
        line = text.count("\n", 0, text.find(labels[0]))
        warnings.warn(
            f"{place(line)}: most lines start with a label such as '{labels[0][:40]}', which is "
            "read as phones. Remove the labels, or list them in corpus.ignore.",
            stacklevel=2,
        )


def _items_by_line(sample: str) -> list[list[str]]:
    lines = _FIRST_ITEM.sub(r"\1 ", sample).split("\n")
    return [items for items in map(str.split, lines) if items]


def _has_ids(sample: str) -> bool:
    """Ids have digits, differ from line to line, and are shaped like nothing else in the text."""
    lines = _items_by_line(sample)
    firsts = {items[0] for items in lines if _may_be_id(items[0])}
    most = 0.8 * len(lines)
    if len(firsts) <= most or sum(len(items) > 1 for items in lines) <= len(lines) / 2:
        return False
    if len(lines) >= 3 and firsts >= set(map(str, range(1, len(lines)))):  # numbered lines
        return True
    others = {_shape(item) for items in lines for item in items[1:]}
    shapes = Counter(shape for shape in map(_shape, firsts) if shape not in others)
    compounds = sum(_shape(name) in shapes for name in firsts if _COMPOUND.search(name))
    # In a few lines with tone digits, the first words can share a shape by chance.
    has_tones = any(re.search(r"[^\W\dA-Z]0$", shape) for shape in others)
    return compounds > most or max(shapes.values(), default=0) > max(most, 8 if has_tones else 1)


def _may_be_id(item: str) -> bool:
    return bool(_DIGITS.search(item)) and not (ARPABET.is_vowel(item) and len(item) <= 4)


def _shape(item: str) -> str:
    return _DIGITS.sub("0", item)
