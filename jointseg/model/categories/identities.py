"""Words that the user has named: all tokens of one share each of its vowels' categories."""

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.analysis import Table
from jointseg.corpus.data import Corpus, intern
from jointseg.corpus.tidying import column_name
from jointseg.errors import JointsegError
from jointseg.evaluation.vowels import has_measurement


class Identities:
    """A slot is the nth vowel of a word. A word said with another number of vowels has other
    slots, and a token with no name has its own."""

    def __init__(self, corpus: Corpus, column: str) -> None:
        assert corpus.measurements is not None and corpus.gold_word_end is not None
        phone, self._corpus = corpus.measurements.phone, corpus
        token = (np.cumsum(corpus.gold_word_end) - corpus.gold_word_end)[phone]
        first = np.searchsorted(token, token)
        self._names, name = _names(corpus, column, token)
        is_named = np.array([bool(each) for each in self._names])[name]
        parts = name, np.bincount(token)[token], np.arange(len(token)) - first, token * ~is_named
        self._keys, slot = np.unique(np.stack(parts, axis=1), axis=0, return_inverse=True)
        self.slot: Int[np.ndarray, "vowels"] = slot.reshape(-1)

    def __len__(self) -> int:
        return len(self._keys)

    def table(
        self,
        category: Int[np.ndarray, "vowels"],
        probability: Float[np.ndarray, "vowels categories"],
    ) -> Table:
        """A row for each slot of a named word, with the commonest words first."""
        assert self._corpus.measurements is not None
        slot, size = self.slot, np.bincount(self.slot)
        measured = np.bincount(slot, has_measurement(self._corpus.measurements)).astype(int)
        row = np.argsort(-size, kind="stable")
        row = row[[bool(self._names[name]) for name in self._keys[row, 0]]]
        vowel = np.unique(slot, return_index=True)[1][row]
        own, each = category[vowel], probability[vowel].round(4)
        name, vowels, place, _ = self._keys[row].T
        return {
            "word": [self._names[index] for index in name],
            "vowel": (place + 1).tolist(),
            "of": vowels.tolist(),
            "tokens": size[row].tolist(),
            "measured": measured[row].tolist(),
            "category": [f"V{number + 1}" for number in own],
            "probability": each[np.arange(len(row)), own].tolist(),
            **{f"p_V{number + 1}": column.tolist() for number, column in enumerate(each.T)},
        }


def _names(
    corpus: Corpus, column: str, token: Int[np.ndarray, "vowels"]
) -> tuple[tuple[str, ...], Int[np.ndarray, "vowels"]]:
    """Each vowel's word's name, which any one of the word's rows may give."""
    column = column if column in corpus.columns else column_name(column)
    if column not in corpus.columns:
        raise JointsegError(
            f"known.identity is '{column}', and the corpus has no such column to name its words. "
            f"It has: {', '.join(corpus.columns) or 'none'}."
        )
    assert corpus.gold_word_end is not None
    names, code = intern(["", *(str(value).strip() for value in corpus.columns[column])])
    code, starts = code[1:], np.flatnonzero(np.roll(corpus.gold_word_end, 1))
    name = np.maximum.reduceat(code, starts)
    differs = (code > 0) & (code != np.repeat(name, np.diff([*starts, len(code)])))
    if differs.any():
        at = int(differs.argmax())
        other = names[name[np.searchsorted(starts, at, side="right") - 1]]
        raise JointsegError(
            f"known.identity is '{column}', and one word of utterance '{corpus.id_at(at)}' has "
            f"both '{names[code[at]]}' and '{other}' there. Give a column with one value a word."
        )
    if not name[token].any():
        raise JointsegError(f"known.identity is '{column}', and no word with a vowel has one.")
    return names, name[token]
