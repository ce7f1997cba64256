"""The contract of `Spelling`."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.conformance.runs import CHAINS, RunConformance, assert_near
from jointseg.kernels.ragged import indices_of
from jointseg.model.alphabet import Alphabet
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.lattices.batch import Batch
from jointseg.model.lattices.spans import Spans
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.held_out import NO_FOLD
from jointseg.model.restaurants.seating import Carry
from jointseg.model.spelling import Spelling
from jointseg.model.strings import Strings
from jointseg.settings import registry

_SYMBOLS = "abc"  # so few that all short strings can be listed
_LEXICONS = (["a", "ba", "cab", "baba", "acca"], ["ab", "ba", "bcac"])  # one for each chain
_LONGEST_LISTED, _LEAST_LISTED_MASS = 9, 0.8
_TOLERANCE = 1e-3


class SpellingConformance(RunConformance):
    def overrides(self) -> dict[str, Any]:
        return {"lm": {"spelling": {"name": self.name, **self.options}}}

    def test_all_strings_share_a_probability_of_one(self) -> None:
        spelling, _ = self._learned(_LEXICONS)
        every = [
            "".join(letters)
            for length in range(1, _LONGEST_LISTED + 1)
            for letters in product(_SYMBOLS, repeat=length)
        ]
        mass = _log_prob(spelling, self._strings([every] * CHAINS)).exp().view(CHAINS, -1).sum(1)
        # The rest belongs to longer strings, and in some models to the empty one.
        assert ((mass > _LEAST_LISTED_MASS) & (mass < 1 + _TOLERANCE)).all(), f"Mass: {mass}"

    def test_seat_returns_the_log_prob_of_the_lexicon(self) -> None:
        spelling, seated = self._learned(_LEXICONS)
        assert_near(seated, _log_prob(spelling, self._strings(_LEXICONS)), "seat differs.")

    def test_a_chain_learns_nothing_from_another(self) -> None:
        one, _ = self._learned(_LEXICONS)
        other, _ = self._learned([_LEXICONS[0], ["cacc", "caba"]])
        words = self._strings([["ba", "cacc", "bcac"]])
        problem = "One chain learns from another."
        assert_near(_log_prob(one, words), _log_prob(other, words), problem, within=1e-5)
        assert_near(one.log_joint()[0], other.log_joint()[0], problem, within=1e-6)

    def test_a_new_count_leaves_the_last_one_alone(self) -> None:
        spelling, _ = self._learned(_LEXICONS)
        words, others = self._strings(_LEXICONS), self._strings([["cacc"], ["caba", "b"]])
        before = _log_prob(spelling, words), spelling.log_joint().clone()
        recounted = spelling.of_lexicon(others)
        recounted.seat(others.length, Carry({}))
        recounted.without(torch.zeros_like(others.chain))
        after = _log_prob(spelling, words), spelling.log_joint()
        assert_near(after, before, "Copies share something that changes in place.", within=0)

    def test_a_fold_is_hidden_only_from_itself(self) -> None:
        spelling, _ = self._learned(_LEXICONS)
        words = self._strings(_LEXICONS)
        with_all, fold = _log_prob(spelling, words), torch.zeros_like(words.chain)
        spelling = spelling.without(fold)
        assert_near(spelling.log_prob(words, fold + 1), with_all, "Another fold misses its words.")
        assert spelling.log_prob(words, fold).sum() <= with_all.sum() + _TOLERANCE

    def test_spans_score_as_their_strings_do(self) -> None:
        spelling, seated = self._learned(_LEXICONS)
        spelling = spelling.without(indices_of(seated) % 2)
        utterances = self._strings([["bacabaccab", "b", "ccbba"], ["abcacbabaa", "aa"]])
        nodes = Nodes.in_a_row(utterances.length)
        symbol = torch.full_like(nodes.depth, -1).masked_scatter(
            nodes.depth > 0, utterances.symbols
        )
        pieces = Pieces.whole(nodes, utterances.chain)
        batch = Batch(nodes, PhoneLattice.along(symbol, nodes), pieces)
        spans, fold = Spans(batch, indices_of(batch.piece), nodes.longest), batch.owner % 2
        shared = spelling.span_log_prob(spans, fold)
        one_by_one = Spelling.span_log_prob(spelling, spans, fold)
        exists = spans.log_weight.isfinite()
        assert_near(shared[exists], one_by_one[exists], "span_log_prob differs from log_prob.")

    def _learned(self, lexicons: Sequence[list[str]]) -> tuple[Spelling, Float[Tensor, "words"]]:
        """A model that has spelled each word once for each of its letters."""
        choice, words = self.settings().spelling, self._strings(lexicons)
        alphabet = Alphabet(tuple(_SYMBOLS), 0, frozenset("a"), torch.device(self.device))
        spelling: Spelling = registry.load(choice)(choice.options, alphabet, CHAINS)
        spelling = spelling.of_lexicon(words)
        seated = spelling.seat(words.length, Carry({}))
        return spelling.without(torch.full_like(words.chain, NO_FOLD)), seated

    def _strings(self, by_chain: Sequence[list[str]]) -> Strings:
        words = [(chain, word) for chain, each in enumerate(by_chain) for word in each]
        symbols = [_SYMBOLS.index(letter) for _, word in words for letter in word]
        parts = symbols, [len(word) for _, word in words], [chain for chain, _ in words]
        return Strings(*(torch.tensor(part, device=self.device) for part in parts))


def _log_prob(spelling: Spelling, words: Strings) -> Float[Tensor, "words"]:
    return spelling.log_prob(words, torch.full_like(words.chain, NO_FOLD))
