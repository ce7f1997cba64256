"""Forced choices: a table whose `target` and `foil` are written as the corpus writes its phones."""

import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from jointseg.corpus.data import ITEM_SIDES, Corpus, Items
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.phones.matching import spelt_as
from jointseg.corpus.readers.artificial import spoken
from jointseg.corpus.readers.sheet import Sheet
from jointseg.corpus.readers.transcripts import (
    MARKS,
    SYLLABLE_MARK,
    TEXT,
    cut_into_phones,
    spaced_phones,
)
from jointseg.errors import JointsegError

_LONGEST = 200  # phones; the work on an item grows with the cube of its length
_LONGEST_SYMBOL = 12  # characters; a longer one must stand between spaces
_READING = ("unit", "stress", "ignore")
_SLASHED = re.compile(r"/(.+)/")  # as our own tables write words


def read_items(
    table: str | PathLike[str] | pd.DataFrame,
    symbols: Collection[str],
    source: Mapping[str, Any],
    corpus: Corpus | None = None,
) -> Items:
    """For a model that knows `symbols`, in the notation of a corpus with the options `source`.

    Without the corpus, phones are taken to be spaced unless each symbol is one letter.
    """
    if isinstance(table, pd.DataFrame):
        sheet = Sheet(table, "The table of items", "row")
    elif isinstance(table, str | PathLike):
        sheet = Sheet.read(fspath(table), ITEM_SIDES)
    else:
        raise JointsegError(f"items must be a file's path or a DataFrame, not {table!r:.60}.")
    cells = np.column_stack([sheet.text(sheet.require(side)) for side in ITEM_SIDES]).ravel()

    def place(line: int) -> str:
        return f"{sheet.place(line // 2)}, {ITEM_SIDES[line % 2]}"

    if (is_empty := cells == "").any():
        raise JointsegError(f"{place(int(is_empty.argmax()))}: the cell is empty.")
    lines = [" ".join(_bare(cell).split()) for cell in cells]
    options = CorpusOptions(**{key: source[key] for key in _READING if key in source})
    # A few short items can mislead the readers' guess at an alphabet. Known symbols cannot.
    spelling = {symbol.replace(" ", ""): symbol for symbol in symbols if symbol}
    strings = [_in_symbols(line, spelling, options) for line in lines]
    if not all(strings):
        is_spaced = corpus.notation.between_phones if corpus else any(s[1:] for s in symbols)
        is_spaced = bool(is_spaced or (corpus and corpus.lattices))
        read = spelt_as(_parsed(lines, is_spaced, sheet.source, options, place), symbols)
        phones = np.split(np.array(read.symbols, dtype=object)[read.phones], read.offsets[1:-1])
        for number, each in zip(read.ids, phones, strict=True):
            strings[int(number) - 1] = strings[int(number) - 1] or each.tolist()
    if [] in strings:
        raise JointsegError(f"{place(line := strings.index([]))}: '{cells[line]}' has no phones.")
    stimuli = replace(spoken(strings, 1), gold_word_end=None)
    if corpus is not None and corpus.measurements is not None and corpus.simulation is not None:
        # Simulating formants gives some vowels another's label.
        stimuli = replace(stimuli, simulation=corpus.simulation).with_formants()
        stimuli = replace(stimuli, measurements=None, simulation=None)
    _check(stimuli, symbols, place)
    return Items({name: sheet.carried(name) for name in sheet.names}, stimuli)


def _bare(cell: str) -> str:
    slashed = _SLASHED.fullmatch(cell)
    return slashed[1] if slashed else cell


def _in_symbols(line: str, spelling: Mapping[str, str], options: CorpusOptions) -> list[str]:
    """The line as known symbols, or none. `spelling` has them without the spaces of a syllable."""
    if options.unit == "syllable":
        line = line.replace(" ", "").replace(";eword", " ").replace(SYLLABLE_MARK, " ")
    parts = [_cut(run, spelling) for run in line.split() if run in spelling or run not in MARKS]
    return [spelling[symbol] for part in parts for symbol in part] if all(parts) else []


def _cut(run: str, known: Collection[str]) -> list[str]:
    """`padoti` is `pa do ti`, if that is the only way to make it of known symbols."""
    if run in known:
        return [run]
    ways: list[list[list[str]]] = [[[]]]  # up to two, of spelling each prefix
    for end in range(1, len(run) + 1):
        starts = [start for start in range(end)[-_LONGEST_SYMBOL:] if run[start:end] in known]
        ways.append([[*way, run[start:end]] for start in starts for way in ways[start]][:2])
    return ways[-1][0] if len(ways[-1]) == 1 else []


def _parsed(
    lines: list[str],
    is_spaced: bool,
    source: str,
    options: CorpusOptions,
    place: Callable[[int], str],
) -> Corpus:
    """As a corpus would be read, for stress marks, other spellings and new phones."""
    end = f" {SYLLABLE_MARK}\n" if options.unit == "syllable" else "\n"
    text = end.join([*lines, ""])
    with warnings.catch_warnings(action="ignore"):  # the model's symbols settle what is doubtful
        if is_spaced:
            return spaced_phones(text, source, options, place)
        return replace(cut_into_phones(text, source, options, place), notation=TEXT)


def _check(stimuli: Corpus, symbols: Collection[str], place: Callable[[int], str]) -> None:
    lengths = np.diff(stimuli.offsets)
    if lengths.max() > _LONGEST:
        raise JointsegError(
            f"{place(int(lengths.argmax()))}: it has {lengths.max():,} phones, and the limit is "
            f"{_LONGEST}. To score longer passages, use corpus.test."
        )
    is_unknown = ~np.isin(stimuli.symbols, list(symbols))
    if not is_unknown.any():
        return
    first = int(is_unknown[stimuli.phones].argmax())
    others = is_unknown.sum() - 1
    problem = (
        f"{place(int(stimuli.id_at(first)) - 1)}: '{stimuli.symbols[stimuli.phones[first]]}'"
        f"{f' and {others} more are not' if others else ' is not'} among the corpus's symbols, "
        f"which include: {' '.join(sorted(symbols)[:12])}."
    )
    if is_unknown.all():
        raise JointsegError(f"{problem} Write the items as the corpus writes its phones.")
    # Taken for one new phone, `pabixu` would be shorter than its rival, and could well beat it.
    longest, starts = max(map(len, symbols)), stimuli.offsets[:-1]
    first = stimuli.phones.take(starts)
    for line, phone in enumerate(first.tolist()):
        if lengths[line] == 1 and len(run := stimuli.symbols[phone]) > longest:
            raise JointsegError(
                f"{place(line)}: '{run}' is not one of the corpus's symbols, nor made of them in "
                "only one way. Put spaces between its phones."
            )
    warnings.warn(f"{problem} It is scored as a phone that was never heard.", stacklevel=2)
