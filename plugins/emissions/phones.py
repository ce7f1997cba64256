"""Transcribed phones: each utterance is one path, and there is nothing to learn."""

import copy
from typing import Any, Self

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import true_indices
from jointseg.kernels.random import Random
from jointseg.model.alphabet import Alphabet
from jointseg.model.interfaces import Emission, Reading, Stage
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.segmentation import Segmentation


class Phones(Emission):
    def __init__(self, options: Any, corpus: Corpus, chains: int, device: torch.device) -> None:
        self.alphabet = Alphabet.of(corpus, corpus.phones, device)
        self._read_corpus(corpus, chains)

    def _read_corpus(self, corpus: Corpus, chains: int) -> None:
        device = self.alphabet.device
        self._phones = torch.tensor(corpus.phones, dtype=torch.int64, device=device)
        nodes = Nodes.in_a_row(torch.tensor(corpus.offsets, device=device).diff())
        self._phone_node = true_indices(nodes.depth)
        symbol = torch.full_like(nodes.depth, -1)
        symbol[self._phone_node] = self.alphabet.encode(corpus, corpus.phones)
        self.nodes, self._symbol = nodes.for_chains(chains), symbol.repeat(chains)
        self._lattice = PhoneLattice.along(self._symbol, self.nodes)

    def frozen(self, learned_from: Segmentation, corpus: Corpus) -> Self:
        other = copy.copy(self)
        other._read_corpus(corpus, self.nodes.chains)
        return other

    def initial_symbols(self, random: Random) -> Int[Tensor, "nodes"]:
        return self._symbol

    def lattice(self, present: Segmentation | None, stage: Stage, random: Random) -> PhoneLattice:
        return self._lattice

    def read(self, segmentation: Segmentation, chain: int) -> Reading:
        return Reading(self._phones)
