"""The symbols that words are spelled with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from jaxtyping import Bool, Int
from torch import Tensor

from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import take
from jointseg.model.strings import Strings


@dataclass(frozen=True, eq=False)
class Alphabet:
    """Transcribed symbols, then vowel categories, then any symbols that only new data has."""

    transcribed: tuple[str, ...]
    categories: int
    vowels: frozenset[str]
    device: torch.device
    added: tuple[str, ...] = ()

    def __len__(self) -> int:
        """As it was fitted, so that one line's unseen phone changes no other line's probability."""
        return len(self.transcribed) + self.categories

    def grown(self, names: Sequence[str], vowels: Collection[str]) -> "Alphabet":
        new = tuple(name for name in names if name not in self._number)
        return replace(self, added=self.added + new, vowels=self.vowels | {*new} & {*vowels})

    @cached_property
    def _number(self) -> dict[str | int, int]:
        names = [*self.transcribed, *range(self.categories), *self.added]
        return {name: number for number, name in enumerate(names)}

    @cached_property
    def is_vowel(self) -> Bool[Tensor, "symbols"]:
        known = [isinstance(name, int) or name in self.vowels for name in self._number]
        return torch.tensor(known, device=self.device)

    def vowel_count(self, words: Strings) -> Int[Tensor, "words"]:
        return words.total(take(self.is_vowel, words.symbols).long())

    def encode(self, corpus: Corpus, phones: Int[np.ndarray, "phones"]) -> Int[Tensor, "phones"]:
        """From indices into `corpus.symbols` to this alphabet's. Gold labels become 0."""
        table = np.array([self._number.get(name, 0) for name in corpus.symbols])
        return torch.as_tensor(table[phones], device=self.device)
