"""The `table` format: one row a phone."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Shaped

from jointseg.corpus.data import Corpus, Measurements
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.sheet import Sheet
from jointseg.corpus.transcripts import intern

_TIME_COLUMNS = [("start_time", "end_time"), ("start", "end")]


def read_table(options: CorpusOptions) -> Corpus:
    expected = ["utterance", "phone", *options.features]
    return parse_table(Sheet.read(str(options.path), expected), options)


def parse_table(sheet: Sheet, options: CorpusOptions) -> Corpus:
    features = options.features
    advice = " A FAVE table goes with its TextGrid: use corpus=textgrid and corpus.measurements."
    is_fave = sheet.find("time", "t") and sheet.find("vowel", "label")
    utterance = sheet.text(sheet.require("utterance", advice=advice if is_fave else ""))
    labels = sheet.text(sheet.require("phone"))
    symbols, phones = intern(labels)
    sheet.refuse(
        np.array([len(symbol.split()) > 1 for symbol in symbols])[phones],
        lambda row: f"the phone {labels[row][:20]!r} holds a space. Give each phone its own row.",
    )
    measurements = None
    if features:
        measurements = Measurements.of_rows(features, sheet.features(features))
    else:
        sheet.refuse(labels == "", lambda _: "the phone is empty, and has no measurements.")
    columns = _carried(sheet, {"utterance", "phone", "word_index", *features})
    is_first = _utterance_starts(sheet, utterance, columns)
    if is_first[-1] and sheet.filled_cells(-1) == 1:
        sheet.refuse(
            np.arange(len(sheet)) == len(sheet) - 1,
            lambda _: "this is no phone's row. Remove notes below the table.",
        )
    return Corpus(
        symbols=symbols,
        phones=phones,
        offsets=np.append(np.flatnonzero(is_first), len(sheet)),
        ids=tuple(utterance[is_first]),
        measurements=measurements,
        gold_word_end=_gold(sheet, is_first),
        columns=columns,
    ).renamed(symbols)


def _carried(sheet: Sheet, used: set[str]) -> dict[str, Shaped[np.ndarray, "rows"]]:
    columns = {}
    for start, end in _TIME_COLUMNS:
        if sheet.find(start) and sheet.find(end):
            columns = {"start_time": sheet.numbers(start), "end_time": sheet.numbers(end)}
            used = used | {start, end}
            break
    return {name: sheet.carried(name) for name in sheet.names if name not in used} | columns


def _changes(values: Shaped[np.ndarray, "rows"]) -> Bool[np.ndarray, "rows"]:
    return np.append(True, values[1:] != values[:-1])


def _utterance_starts(
    sheet: Sheet, utterance: Shaped[np.ndarray, "rows"], columns: dict[str, np.ndarray]
) -> Bool[np.ndarray, "rows"]:
    sheet.refuse(utterance == "", lambda _: "utterance is empty. Fill it in on every row.")
    # Ids may start again with each speaker or recording.
    keys = [utterance, *(columns[name] for name in ("speaker", "file") if name in columns)]
    is_first = _changes(utterance)
    if "file" in columns:
        is_first |= _changes(columns["file"])
    if "speaker" in columns:
        sheet.refuse(
            _changes(columns["speaker"]) & ~is_first,
            lambda row: (
                f"the speaker changes within utterance '{utterance[row]}'. "
                "Name the speaker on every row, and start a new utterance for a new speaker."
            ),
        )
    is_return = is_first.copy()
    is_return[is_first] = pd.MultiIndex.from_arrays([key[is_first] for key in keys]).duplicated()
    sheet.refuse(
        is_return,
        lambda row: (
            f"utterance '{utterance[row]}' has rows further up. "
            "Keep an utterance's rows together and in order, under an id of its own."
        ),
    )
    return is_first


def _gold(sheet: Sheet, is_first: Bool[np.ndarray, "rows"]) -> Bool[np.ndarray, "rows"] | None:
    if not sheet.find("word_index"):
        return None
    word = sheet.text("word_index")
    is_missing = (word == "") | (word == "NA")
    if is_missing.all():
        return None
    sheet.refuse(is_missing, lambda _: "word_index is empty. Fill it in on every row, or on none.")
    return np.roll(is_first | _changes(word), -1)
