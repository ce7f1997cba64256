"""The symbols that words are spelled with."""

from dataclasses import dataclass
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
    """Transcribed symbols, then vowel categories.

    Two more numbers follow them, for a consonant and for a vowel that only new data has.
    """

    transcribed: tuple[str, ...]
    categories: int
    vowels: frozenset[str] | None  # None where the corpus does not say which they are
    device: torch.device

    @staticmethod
    def of(
        corpus: Corpus, used: Int[np.ndarray, "phones"], device: torch.device, categories: int = 0
    ) -> "Alphabet":
        """Only the symbols in `used` count, so that gold labels cannot change the numbering."""
        names = tuple(corpus.symbols[index] for index in np.flatnonzero(np.bincount(used)))
        vowels = frozenset() if corpus.vowels is None and categories else corpus.vowels
        return Alphabet(names, categories, vowels, device)

    def __len__(self) -> int:
        return len(self.transcribed) + self.categories

    @cached_property
    def is_vowel(self) -> Bool[Tensor, "symbols+2"]:
        known = [name in (self.vowels or ()) for name in self.transcribed]
        return torch.tensor([*known, *[True] * self.categories, False, True], device=self.device)

    def vowel_count(self, words: Strings) -> Int[Tensor, "words"]:
        return words.total(take(self.is_vowel, words.symbols).long())

    def encode(self, corpus: Corpus, phones: Int[np.ndarray, "phones"]) -> Int[Tensor, "phones"]:
        """From indices into `corpus.symbols` to this alphabet's."""
        number = {name: index for index, name in enumerate(self.transcribed)}
        vowels = (corpus.vowels or frozenset()) | (self.vowels or frozenset())
        table = np.array(
            [number.get(name, len(self) + (name in vowels)) for name in corpus.symbols]
        )
        return torch.as_tensor(table[phones], device=self.device)
