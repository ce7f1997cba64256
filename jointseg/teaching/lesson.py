"""Known lines teach where the linguist puts boundaries, and where the sampler is to be trusted.

Counts from a few lines cannot outweigh a corpus. So a regression on the known lines, which sees
what the sampler made of them without help, gives the odds of a boundary at every gap.
"""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable
from jointseg.kernels.logistic import Design, fit_logistic
from jointseg.kernels.ragged import indices_of, padded, take, true_indices
from jointseg.teaching import confidence
from jointseg.teaching.features import Features, Parts
from jointseg.teaching.gaps import Gaps
from jointseg.teaching.known_words import KnownWords, Wordlist, independent_entries

_FOLDS, _FEWEST_TO_CALIBRATE = 5, 50
_MOST_ROWS = 150_000  # to learn from, and to predict at a time
# Before any line is known, in log odds.
_SAMPLES_AGREE, _LISTED_PART, _LISTED_WHOLE, _PHONOTACTICS, _WITH_A_LIST = 4.0, 3.0, -6.0, 1.0, -2.0
_CALIBRATION = (2.0, 0.5, 0.3, 1.0)  # the freedom of each term in `_word_features`


@dataclass(frozen=True, eq=False)
class Untaught:
    """What the sampler found by itself."""

    gaps: Gaps
    frequency: Float[Tensor, "gaps"]
    cues: list[Float[Tensor, "gaps"]]
    is_vowel: Bool[Tensor, "gaps"]


@dataclass(frozen=True, eq=False)
class Given:
    is_boundary: Bool[Tensor, "gaps"]  # where the utterance is known
    is_lesson: Bool[Tensor, "utterances"] | None
    is_entry: Bool[Tensor, "utterances"] | None


def teach(found: Untaught, given: Given) -> tuple[Float[Tensor, "gaps"], Float[Tensor, "terms"]]:
    """The log odds of each boundary and, given enough lines, weights that calibrate a word's."""
    gaps = found.gaps
    as_given = Gaps(gaps.symbol, gaps.utterance, given.is_boundary)
    is_entry = given.is_entry
    if is_entry is not None and given.is_lesson is not None:
        is_entry = independent_entries(gaps, as_given, given.is_lesson, is_entry)
    wordlist = Wordlist(as_given, is_entry) if is_entry is not None and is_entry.any() else None
    prior = _prior(found, wordlist)
    if given.is_lesson is None:
        return prior, prior[:0]
    in_lesson = take(given.is_lesson, gaps.utterance)
    if not len(row := true_indices(in_lesson & ~gaps.is_last)[-_MOST_ROWS:]):
        return prior, prior[:0]
    is_counted = given.is_lesson if is_entry is None else given.is_lesson | is_entry
    state = [2 * found.frequency - 1, 4 * found.frequency * (1 - found.frequency), *found.cues]
    features = Features(gaps, state, found.is_vowel, KnownWords(as_given, is_counted), wordlist)

    regression = _Regression(features, row)
    fold = take(given.is_lesson.cumsum(0), take(gaps.utterance, row)) % _FOLDS
    is_used = fold[:, None] != torch.arange(_FOLDS + 1, device=fold.device)
    outcome, offset = take(given.is_boundary, row), take(prior, row)
    weights = fit_logistic(regression.design, outcome, is_used, offset)
    blocks = indices_of(prior).split(_MOST_ROWS)
    log_odds = prior + torch.cat([regression.predict(block, weights[:, -1]) for block in blocks])

    held_out = offset + regression.design.times(weights).gather(1, fold[:, None])[:, 0]
    in_lesson[: int(row[0])] = False
    return log_odds, _calibration(gaps, log_odds.scatter(0, row, held_out), given, in_lesson)


def calibrated(
    gaps: Gaps, log_odds: Float[Tensor, "gaps"], weights: Float[Tensor, "terms"]
) -> Float[Tensor, "words"]:
    raw, features = _word_features(gaps, log_odds)
    return confidence.bounded(raw + features @ weights)


def _prior(found: Untaught, wordlist: Wordlist | None) -> Float[Tensor, "gaps"]:
    log_odds = _SAMPLES_AGREE * (2 * found.frequency - 1)
    if wordlist is None:
        return log_odds
    parts = Parts.at(found.gaps, indices_of(log_odds))
    log_odds += _LISTED_PART * (wordlist.has(parts.left).float() + wordlist.has(parts.right))
    log_odds += _LISTED_WHOLE * wordlist.has(parts.whole) + _WITH_A_LIST
    return log_odds + _PHONOTACTICS * wordlist.phonotactics


class _Regression:
    """Has a weight for every feature that the rows to learn from have."""

    def __init__(self, features: Features, row: Int[Tensor, "rows"]) -> None:
        self._features = features
        self._tables: list[tuple[KeyTable | None, slice]] = []
        columns, values, size = [], [], 0
        for key, value in features.at(row):
            table = None if key is None else KeyTable(key)
            columns.append(torch.full_like(row, size) if table is None else table.index + size)
            values.append(torch.zeros_like(row, dtype=torch.float32).add_(value))
            self._tables.append((table, slice(size, size := size + len(table or [0]))))
        self.design = Design(torch.stack(columns, 1), torch.stack(values, 1), size)

    def predict(
        self, row: Int[Tensor, "rows"], weights: Float[Tensor, "size"]
    ) -> Float[Tensor, "rows"]:
        total = weights.new_zeros(len(row))
        for (key, value), (table, own) in zip(self._features.at(row), self._tables, strict=True):
            if key is None or table is None:
                total += weights[own] * value
            else:
                total += take(padded(weights[own], 0.0), table.find(key)).mul_(value)
        return total


def _calibration(
    untaught: Gaps, held_out: Float[Tensor, "gaps"], given: Given, in_lesson: Bool[Tensor, "gaps"]
) -> Float[Tensor, "terms"]:
    """Fitted to the words that the regression finds in lines that it was not shown."""
    gaps = Gaps(untaught.symbol, untaught.utterance, (held_out > 0) | untaught.is_last)
    word = true_indices(in_lesson[gaps.is_boundary])
    if len(word) < _FEWEST_TO_CALIBRATE:
        return held_out[:0]
    raw, features = (take(part, word) for part in _word_features(gaps, held_out))
    is_right = take(confidence.are_right(gaps, given.is_boundary), word)
    terms = indices_of(features[0])
    design = Design(terms.expand_as(features).contiguous(), features, len(terms))
    return fit_logistic(design, is_right, torch.ones_like(is_right)[:, None], raw)[:, 0]


def _word_features(
    gaps: Gaps, log_odds: Float[Tensor, "gaps"]
) -> tuple[Float[Tensor, "words"], Float[Tensor, "words terms"]]:
    raw, log_count = confidence.word_log_odds(gaps, log_odds), confidence.log_frequency(gaps)
    terms = torch.ones_like(raw), raw, log_count - log_count.mean(), (log_count == 0).float()
    return raw, torch.stack(terms, 1) * raw.new_tensor(_CALIBRATION)
