"""Reading what the user knows: segmented lines, and a wordlist."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from jointseg.corpus.concatenation import segmented
from jointseg.corpus.data import Corpus, intern, offsets_of
from jointseg.corpus.loading import load_beside, load_plain_beside
from jointseg.corpus.phones.matching import spelt_as
from jointseg.corpus.preparation.steps import PartlySegmentedWarning
from jointseg.corpus.readers.files import read_text
from jointseg.corpus.readers.line_ids import split_ids
from jointseg.errors import JointsegError

_MOST_UNKNOWN = 0.2  # of the phones; more means another alphabet or format
# A learned vowel, as segmented.txt writes it with spaces between phones and without.
_CATEGORY = re.compile(r"(?<!\S)V\d+(?!\S)|\[V\d+\]|[①-⑳㉑-㉟㊱-㊿]")
_ANY_VOWEL = "①"


def known_lines(given: str | Corpus, corpus: Corpus, source: Mapping[str, Any]) -> Corpus:
    """Only those that are segmented."""
    lines = _read("known.lines", given, corpus, source)
    if lines.gold_word_end is None or not segmented(lines).any():
        raise JointsegError(
            f"known.lines: {_name(given)} has no word boundaries. Mark them as the corpus's format "
            "does. For a list of single words, use known.words."
        )
    return lines.select(segmented(lines))


def known_words(given: str | Corpus, corpus: Corpus, source: Mapping[str, Any]) -> Corpus:
    """An utterance for each distinct word. An entry of several words gives each of them."""
    listed = _read("known.words", given, corpus, source)
    ends = listed.offsets[1:]
    if listed.gold_word_end is not None:
        ends = np.union1d(ends, np.flatnonzero(listed.gold_word_end) + 1)
    offsets = np.append(0, ends)
    words = Corpus(
        listed.symbols,
        listed.phones,
        offsets,
        tuple(f"word {number + 1}" for number in range(len(ends))),
        listed.vowels,
        gold_word_end=np.isin(np.arange(1, len(listed.phones) + 1), ends),
    )
    first = {word.tobytes(): at for at, word in enumerate(np.split(listed.phones, ends[:-1]))}
    return words.select(np.isin(np.arange(len(words)), list(first.values())))


def _read(key: str, given: str | Corpus, corpus: Corpus, source: Mapping[str, Any]) -> Corpus:
    try:
        with warnings.catch_warnings(action="ignore", category=PartlySegmentedWarning):
            read = given if isinstance(given, Corpus) else _load(key, given, corpus, source)
    except JointsegError as error:
        raise JointsegError(f"{key}: {error}") from None
    read = _with_labels_for_categories(spelt_as(read.reference or read, corpus.symbols), corpus)
    _check_phones(key, _name(given), read, corpus)
    return replace(read, lattices=None, items=None, test=None, elan_files=None)


def _check_phones(key: str, name: str, read: Corpus, corpus: Corpus) -> None:
    is_unknown = ~np.isin(read.symbols, corpus.symbols)[read.phones]
    examples = " ".join(read.symbols[i] for i in np.unique(read.phones[is_unknown])[:5])
    if is_unknown.mean() > _MOST_UNKNOWN:
        raise JointsegError(
            f"{key}: {is_unknown.mean():.0%} of the phones in {name} are not in the "
            f"corpus, such as {examples}. Write them in the corpus's alphabet and notation."
        )
    if is_unknown.any():
        lines = np.logical_or.reduceat(is_unknown, read.offsets[:-1]).sum()
        warnings.warn(
            f"{key}: in {name}, {lines:,} of {len(read):,} lines have phones that the corpus "
            f"lacks, such as {examples}. The first is {read.id_at(is_unknown.argmax())}. They are "
            "learned from, but match nothing. Look for capitals, glosses and slips.",
            stacklevel=2,
        )


def _load(key: str, path: str, corpus: Corpus, source: Mapping[str, Any]) -> Corpus:
    if (
        key == "known.lines"
        and corpus.lattices is None
        and _is_in_own_format(path, source.get("name"))
    ):
        return load_beside(corpus, source, path)

    def tidied(text: str) -> str:
        _check_one_column(key, path, text, corpus)
        return _as_transcribed(text, corpus)

    return load_plain_beside(corpus, source, path, tidied)


def _is_in_own_format(path: str, name: str | None) -> bool:
    """Whatever the corpus's format, lines may be written as segmented.txt writes them."""
    if Path(path).suffix.lower() != ".txt":
        return name in ("table", "textgrid", "chat", "elan")
    # A spreadsheet saves a table with tabs as .txt.
    return name == "table" and "utterance" in read_text(path).lower()


def _check_one_column(key: str, path: str, text: str, corpus: Corpus) -> None:
    """Glosses, counts and translations would pass for words."""
    if re.match(r"utterance[,;\t]line[,;\t]", text):
        raise JointsegError(
            f"{path} is a whole review table. Copy the lines that you have checked from its "
            "column `line` to a text file."
        )
    if key == "known.words":
        own = "".join(corpus.symbols) + "\t" * (corpus.notation.between_words == "\t")
        signs = [sign for sign in "\t,;" if sign not in own]
    elif not corpus.notation.between_phones and " " in text:  # tabs alone may part words
        signs = ["\t"]
    else:
        return
    lines = split_ids(text, lambda line: f"{path}, line {line + 1}")[1].split("\n")
    cells = [re.sub(";eword|;esyll", "", line).strip() for line in lines]
    is_split = [any(sign in line[1:-1] for sign in signs) for line in cells]
    if sum(is_split) > sum(map(bool, cells)) / 2:
        first = is_split.index(True)
        raise JointsegError(
            f"{path}, line {first + 1}: {lines[first][:60]!r} has several columns, as most lines "
            "do. Keep only the transcription, without glosses, counts or a header."
        )


def _as_transcribed(text: str, corpus: Corpus) -> str:
    """Lines from review.csv can have a guard against formulas, and the names of categories."""
    if "'" not in corpus.symbols:
        text = re.sub(r"(?m)^'(?=[=@+-])", "", text)
    if corpus.measurements is None:
        return text
    # V1 would be read as ARPAbet's V with a stress.
    return _CATEGORY.sub(lambda name: name[0] if name[0] in corpus.symbols else _ANY_VOWEL, text)


def _with_labels_for_categories(lines: Corpus, corpus: Corpus) -> Corpus:
    """A line with learned vowels stands for each utterance that has any vowels in their places."""
    is_vowel = np.array([s == _ANY_VOWEL for s in lines.symbols])[lines.phones]
    if corpus.measurements is None or not is_vowel.any():
        return lines
    symbols, number = intern([*corpus.symbols, *lines.symbols])
    phones = number[len(corpus.symbols) :][lines.phones].astype(np.int64)
    frame = corpus.phones.astype(np.int64)
    frame[corpus.measurements.phone] = -1
    spoken: dict[bytes, dict[bytes, np.ndarray]] = defaultdict(dict)
    for start, end in pairwise(corpus.offsets.tolist()):
        labels = corpus.phones[start:end]
        spoken[frame[start:end].tobytes()][labels.tobytes()] = labels

    wanted = np.where(is_vowel, -1, phones)
    phones[is_vowel] = corpus.phones[corpus.measurements.phone[0]]  # where nothing matches
    copies = [
        (line, slice(start, end), labels)
        for line, (start, end) in enumerate(pairwise(lines.offsets.tolist()))
        for labels in spoken[wanted[start:end].tobytes()].values() or [phones[start:end]]
    ]
    line, spans, labelled = zip(*copies, strict=True)
    gold = lines.gold_word_end
    result = Corpus(
        tuple(symbols),
        np.concatenate(labelled),
        offsets_of(np.array([*map(len, labelled)])),
        tuple(lines.ids[each] for each in line),
        gold_word_end=None if gold is None else np.concatenate([gold[span] for span in spans]),
        notation=lines.notation,
    ).with_gold_in(None if lines.has_gold is None else lines.has_gold[list(line)])
    return result.renamed(symbols).with_vowels_unmeasured(corpus)


def _name(given: str | Corpus) -> str:
    return given if isinstance(given, str) else "the given Corpus"
