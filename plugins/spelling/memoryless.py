"""Spellings that draw every symbol independently, and stop with a fixed probability."""

import math

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.plugin import (
    Alphabet,
    JointsegError,
    SeatingRule,
    Spans,
    Spelling,
    Strings,
    log_rising,
    segment_sum,
    take,
)
from jointseg_plugins.catalog import CvOptions


class Uniform(Spelling):
    """Goldwater's base distribution."""

    def _log_symbol_prob(self) -> Float[Tensor, "chains symbols"]:
        return torch.full_like(self._uses, -math.log(len(self.alphabet)))

    def _log_symbol_joint(self) -> Float[Tensor, "chains"]:
        return self._uses.sum(1) * -math.log(len(self.alphabet))

    def count(self, words: Strings) -> None:
        self._words, self._width = words, len(self.alphabet.is_vowel)
        self._log_go_on = math.log1p(-self.options.stop)
        self._log_stop_instead = math.log(self.options.stop) - self._log_go_on

    def seat(self, times: Int[Tensor, "words"], rule: SeatingRule) -> Float[Tensor, "words"]:
        words = self._words
        slot = take(words.chain, words.string) * self._width + words.symbols
        uses = segment_sum(take(times, words.string), slot, self.chains * self._width)
        self._uses = uses.view(self.chains, -1).double()
        self._spelled = segment_sum(times, words.chain, self.chains).double()
        self._log_step = (self._log_symbol_prob() + self._log_go_on).float().view(-1)
        return self.log_prob(words, fold=words.chain)  # folds make no difference

    def log_joint(self) -> Float[Tensor, "chains"]:
        lengths = self._uses.sum(1) * self._log_go_on + self._spelled * self._log_stop_instead
        return lengths + self._log_symbol_joint()

    def log_prob(self, words: Strings, fold: Int[Tensor, "words"]) -> Float[Tensor, "words"]:
        steps = take(self._log_step, take(words.chain, words.string) * self._width + words.symbols)
        return words.total(steps) + self._log_stop_instead

    def span_log_prob(
        self, spans: Spans, fold: Int[Tensor, "nodes"]
    ) -> Float[Tensor, "rows nodes"]:
        steps = take(self._log_step, spans.batch.chain * self._width + spans.symbol)
        return spans.sums(
            lambda row, nodes: steps[nodes] if row else steps[nodes] + self._log_stop_instead
        )


class ConsonantVowel(Uniform):
    """Elsner's base distribution: uniform consonants, and a restaurant over the vowels.

    Where there are learned categories, they alone are vowels, as in the paper.
    """

    def __init__(self, options: CvOptions, alphabet: Alphabet, chains: int) -> None:
        super().__init__(options, alphabet, chains)
        self._is_vowel = alphabet.is_vowel.clone()
        if alphabet.categories:
            self._is_vowel[: len(alphabet.transcribed)] = False
        self._is_vowel[len(alphabet) :] = False  # what only new data has is priced as a consonant
        vowels = int(self._is_vowel.sum())
        if not vowels:
            raise JointsegError(
                "lm.spelling=cv needs to know the vowels. List them with corpus.vowels=[a,e,i]."
            )
        self._pseudocount = options.vowel_alpha / vowels
        consonants = len(alphabet) - vowels
        self._log_consonant = math.log(options.consonant / max(consonants, 1))
        self._log_vowel = math.log1p(-options.consonant) if consonants else 0.0

    def _log_symbol_prob(self) -> Float[Tensor, "chains symbols"]:
        total = (self._uses * self._is_vowel).sum(1, keepdim=True) + self.options.vowel_alpha
        vowels = ((self._uses + self._pseudocount) / total).log() + self._log_vowel
        return vowels.where(self._is_vowel, self._log_consonant)

    def _log_symbol_joint(self) -> Float[Tensor, "chains"]:
        vowels, consonants = self._uses * self._is_vowel, self._uses * ~self._is_vowel
        total = vowels.sum(1)
        restaurant = log_rising(torch.full_like(vowels, self._pseudocount), vowels).sum(1)
        restaurant -= log_rising(torch.full_like(total, self.options.vowel_alpha), total)
        return restaurant + total * self._log_vowel + consonants.sum(1) * self._log_consonant
