"""Writes a corpus, given as utterances of words of phones, in every format."""

import csv
from itertools import pairwise

from jointseg.corpus import load_corpus

WHOLE_LABELS = ["phones", "table", "textgrid", "lattice"]
FORMATS = ["text", "chat", *WHOLE_LABELS]


def read(form, utterances, folder, pause=False, **options):
    """With `pause`, a few labels that are no phones do not end a TextGrid's utterance."""
    path = write(form, utterances, folder)
    if form == "lattice":
        options["reference"] = write("reference", utterances, folder)
    elif form == "table":
        options["features"] = []
    elif form == "textgrid" and pause:
        options["pause"] = 0.9
    return load_corpus(form, path, **options)


def words_of(corpus):
    names = [corpus.symbols[i] for i in corpus.phones]
    ends = (corpus.reference or corpus).gold_word_end
    assert len(ends) == len(names)
    cuts = [
        [start, *(i + 1 for i in range(start, stop) if ends[i])]
        for start, stop in pairwise(corpus.offsets)
    ]
    return [[names[left:right] for left, right in pairwise(line)] for line in cuts]


def write(form, utterances, folder):
    path = folder / f"in.{form}"
    with path.open("w", encoding="utf-8", newline="") as file:
        if form == "table":
            csv.writer(file).writerows(_rows(utterances))
        else:
            file.writelines(f"{line}\n" for line in globals()[f"_{form}"](utterances))
    return path


def _text(utterances):
    return [" ".join(map("".join, words)) for words in utterances]


def _phones(utterances):
    return [" ".join(" ".join([*word, ";eword"]) for word in words) for words in utterances]


def _reference(utterances):
    return [f"u{n} {line}" for n, line in enumerate(_phones(utterances))]


def _chat(utterances):
    tiers = (f"*CHI:\twords .\n%pho:\t{line}" for line in _text(utterances))
    return ["@UTF8", "@Begin", *tiers, "@End"]


def _rows(utterances):
    yield "utterance", "word_index", "phone"
    for n, words in enumerate(utterances):
        yield from ((n, index, phone) for index, word in enumerate(words) for phone in word)


def _lattice(utterances):
    for n, words in enumerate(utterances):
        phones = [phone for word in words for phone in word]
        yield f"u{n} "
        yield from (f"{i} {i + 1} {phone} 0,1," for i, phone in enumerate(phones))
        yield f"{len(phones)}\n"


def _textgrid(utterances):
    tiers, now = {"words": [], "phones": []}, 0
    for words in utterances:
        for word in words:
            tiers["words"].append((now, now + len(word), "w"))
            tiers["phones"] += [(now + i, now + i + 1, phone) for i, phone in enumerate(word)]
            now += len(word)
        for tier in tiers.values():
            tier.append((now, now + 10, ""))
        now += 10
    yield f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0 {now / 10} <exists> 2'
    for name, tier in tiers.items():
        yield f'"IntervalTier" "{name}" 0 {now / 10} {len(tier)}'
        for start, end, label in tier:
            quoted = label.replace('"', '""')
            yield f'{start / 10} {end / 10} "{quoted}"'
