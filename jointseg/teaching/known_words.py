"""The words that the user has given, and where else their phones occur."""

from functools import cached_property

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    segment_count,
    segment_max,
    take,
    true_indices,
)
from jointseg.teaching.gaps import Gaps

_LONGEST_SOUGHT, _LONGEST_TOLD_APART = 14, 8
_CHANCE = 3  # standard deviations of a count


class Tally:
    def __init__(self, keys: Int[Tensor, "items"]) -> None:
        self._keys = KeyTable(keys)
        self._count = segment_count(self._keys.index, len(self._keys) + 1)

    def of(self, queries: Int[Tensor, "queries"]) -> Int[Tensor, "queries"]:
        return take(self._count, self._keys.find(queries))


class KnownWords:
    """A line never sees its own words, so the known lines look as the others will."""

    def __init__(self, given: Gaps, is_counted: Bool[Tensor, "utterances"]) -> None:
        """`given` has the user's boundaries in the utterances that are counted."""
        self._gaps, self._is_counted = given, is_counted
        line = given.utterance[given.is_boundary]
        word = true_indices(take(is_counted, line))
        key = given.spelled.key(*(take(end, word) for end in given.word_places))
        self._anywhere, self._in_line = Tally(key), Tally(pair_key(key, take(line, word)))

    def count_elsewhere(
        self, key: Int[Tensor, "items"], line: Int[Tensor, "items"]
    ) -> Int[Tensor, "items"]:
        return self._anywhere.of(key) - self._in_line.of(pair_key(key, line))

    @cached_property
    def around(self) -> list[tuple[Int[Tensor, "gaps"], Float[Tensor, "gaps"]]]:
        """Of the known words that end at each gap, start there, or run across it: the longest, and
        the greatest share of its matches in known lines that one of them really is."""
        gaps, found = self._gaps, []
        for size in range(1, _LONGEST_SOUGHT + 1):
            key = gaps.spelled.key((gaps.place + (1 - size)).clamp_min_(0), gaps.place + 1)
            last = true_indices(self._anywhere.of(key))
            found.append((last, torch.full_like(last, size), take(key, last)))
        last, length, key = (torch.cat(part) for part in zip(*found, strict=True))
        line = take(gaps.utterance, last)
        own, is_counted = pair_key(key, line), take(self._is_counted, line)
        matches = Tally(key[is_counted]).of(key) - Tally(own[is_counted]).of(own)
        as_word = self.count_elsewhere(key, line)
        share, told = as_word / (matches + 1), length.clamp_max(_LONGEST_TOLD_APART) * (as_word > 0)

        match, inner = expand_ranges(last - length + 1, length - 1)
        places = (
            (last, told, share),
            ((last - length) % len(gaps), told, share),
            (inner, take(told, match), take(share, match)),
        )
        return [
            (segment_max(longest, at, len(gaps), 0), segment_max(best, at, len(gaps), 0.0))
            for at, longest, best in places
        ]


def independent_entries(
    found: Gaps,
    given: Gaps,
    is_lesson: Bool[Tensor, "utterances"],
    is_entry: Bool[Tensor, "utterances"],
) -> Bool[Tensor, "utterances"]:
    """Without the entries that are listed only because a known line has them.

    A lexicon is often compiled from the segmented lines, and would teach that every word is listed.
    It shows in the found words that no other known line has: more are listed there than elsewhere.
    """
    known, line = KnownWords(given, is_lesson), found.utterance[found.is_boundary]
    key = found.spelled.key(*found.word_places)
    is_new = (known.count_elsewhere(key, line) == 0) & ~take(is_entry, line)
    is_listed, in_lesson = Wordlist(given, is_entry).has(key), take(is_lesson, line)
    listed = float((is_listed & is_new & in_lesson).sum())
    expected = float(is_listed[is_new & ~in_lesson].float().mean() * (is_new & in_lesson).sum())
    if not listed > expected + _CHANCE * expected**0.5:  # NaN where every line is known
        return is_entry
    line = given.utterance[given.is_boundary]
    is_shared = known.count_elsewhere(given.spelled.key(*given.word_places), line) > 0
    entry = line[is_shared & take(is_entry, line)]
    # An even sample stays, as large as chance would have made it.
    share = expected / listed
    return is_entry.scatter(0, entry, indices_of(entry) * share % 1 < share)


class Wordlist:
    def __init__(self, given: Gaps, is_entry: Bool[Tensor, "utterances"]) -> None:
        self._gaps, self._is_listed = given, take(is_entry, given.utterance)
        word = true_indices(self._is_listed[given.is_boundary])
        self._entries = Tally(given.spelled.key(*(take(end, word) for end in given.word_places)))

    def has(self, key: Int[Tensor, "items"]) -> Bool[Tensor, "items"]:
        return self._entries.of(key) > 0

    @cached_property
    def phonotactics(self) -> Float[Tensor, "gaps"]:
        """The log odds of a boundary, by a trigram model of the entries' phones."""
        gaps, phone = self._gaps, self._gaps.symbol
        edge = torch.full_like(phone, -1)

        def at(offset: int) -> Int[Tensor, "gaps"]:
            return phone.roll(-offset).where(gaps.utterance.roll(-offset) == gaps.utterance, edge)

        before, after, later = at(-1), at(1), at(2)
        listed, first = self._is_listed, self._is_listed & (before < 0)
        trigrams = [
            torch.cat([inside[listed], opening[first]])
            for inside, opening in ((before, edge), (phone, edge), (after, phone))
        ]
        log_prob = _Trigrams(*trigrams).log_prob
        apart = log_prob(before, phone, edge) + log_prob(edge, edge, after)
        together = log_prob(before, phone, after) + log_prob(phone, after, later)
        return apart + log_prob(edge, after, later) - together


class _Trigrams:
    """With Witten-Bell smoothing."""

    def __init__(self, *phones: Int[Tensor, "events"]) -> None:
        self._kinds, self._orders = len(KeyTable(phones[-1])) + 1, []
        for context in self._contexts(*phones[:-1]):
            events = pair_key(context, phones[-1])
            distinct = take(context, KeyTable(events).example)
            self._orders.append((Tally(events), Tally(context), Tally(distinct)))

    @staticmethod
    def _contexts(first: Int[Tensor, "items"], second: Int[Tensor, "items"]) -> list[Tensor]:
        return [torch.zeros_like(first), pair_key(second, second), pair_key(first, second)]

    def log_prob(self, *phones: Int[Tensor, "items"]) -> Float[Tensor, "items"]:
        prob = torch.full_like(phones[-1], 1 / self._kinds, dtype=torch.float32)
        contexts = self._contexts(*phones[:-1])
        for context, (events, totals, kinds) in zip(contexts, self._orders, strict=True):
            new, seen = kinds.of(context).clamp_min_(1), events.of(pair_key(context, phones[-1]))
            prob = (seen + new * prob) / (totals.of(context) + new)
        return prob.log()
