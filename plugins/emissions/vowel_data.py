"""A corpus of transcribed consonants and measured vowels, as tensors."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.corpus.data import Corpus, Measurements
from jointseg.errors import JointsegError
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    offsets_from,
    segment_count,
    segment_log_softmax,
    segment_of,
    take,
    true_indices,
)
from jointseg.model.alphabet import Alphabet
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.segmentation import Segmentation

_FARTHEST = 1e3  # in standard units: beyond it, covariances lose their precision


@dataclass(frozen=True, eq=False)
class Units:
    """The shift and scale that standardise each feature, so that its unit does not matter."""

    names: tuple[str, ...]
    centre: Float[np.ndarray, "features"]
    spread: Float[np.ndarray, "features"]

    @staticmethod
    def of(measurements: Measurements) -> "Units":
        values = measurements.values
        for name, column in zip(measurements.names, values.T, strict=True):
            if len(np.unique(column[~np.isnan(column)])) < 2:
                raise JointsegError(
                    f"The feature '{name}' has fewer than two different values, so it cannot tell "
                    "vowels apart. Leave it out of corpus.features."
                )
        # Clipped, so that a few wild measurements do not set the scale.
        low, high = np.nanquantile(values, [0.02, 0.98], axis=0)
        clipped = np.where(low < high, np.clip(values, low, high), values)
        return Units(measurements.names, np.nanmean(clipped, axis=0), np.nanstd(clipped, axis=0))


def measurements_of(corpus: Corpus) -> Measurements:
    measurements = corpus.with_formants().measurements
    assert measurements is not None
    return measurements


class VowelData:
    def __init__(self, corpus: Corpus, alphabet: Alphabet, units: Units, chains: int) -> None:
        device, measured = alphabet.device, measurements_of(corpus)
        if measured.names != units.names:
            raise JointsegError(
                f"The model was trained on the features {', '.join(units.names)}, and this corpus "
                f"has {', '.join(measured.names)}. Set corpus.features to match."
            )
        values = torch.tensor((measured.values - units.centre) / units.spread, device=device)
        observed = ~values.isnan()
        self.values: Float[Tensor, "vowels features"] = values.nan_to_num(0.0).clamp(
            -_FARTHEST, _FARTHEST
        )
        self.is_complete = bool(observed.all())
        # Vowels that have the same features, and which those are.
        self.patterns: list[tuple[Tensor | slice, Int[Tensor, "present"]]] = (
            [(slice(None), indices_of(values.T))]
            if self.is_complete
            else [
                (true_indices((observed == pattern).all(1)), true_indices(pattern))
                for pattern in observed.unique(dim=0)
            ]
        )
        log_spread = torch.tensor(np.log(units.spread), device=device)
        self.log_jacobian: Float[Tensor, "vowels"] = -(observed * log_spread).sum(1)

        self.phones: Int[Tensor, "phones"] = torch.tensor(corpus.phones, device=device).long()
        self.vowel_phone: Int[Tensor, "vowels"] = torch.tensor(measured.phone, device=device)
        nodes = Nodes.in_a_row(torch.tensor(corpus.offsets, device=device).diff())
        phone_node = true_indices(nodes.depth)
        self.nodes = nodes.for_chains(chains)
        self.node: Int[Tensor, "chains*vowels"] = self.nodes.copies(
            take(phone_node, self.vowel_phone)
        )
        self.corpus_symbols, self.first_category = len(corpus.symbols), len(alphabet.transcribed)
        symbol = torch.full_like(nodes.depth, -1)
        self._symbol = symbol.scatter_(
            0, phone_node, alphabet.encode(corpus, corpus.phones)
        ).repeat(chains)

    def category(self, segmentation: Segmentation) -> Int[Tensor, "chains vowels"]:
        symbol = take(segmentation.symbol, self.node)
        return (symbol - self.first_category).view(self.nodes.chains, -1)

    def symbols(self, category: Int[Tensor, "chains vowels"]) -> Int[Tensor, "nodes"]:
        return self._symbol.scatter(0, self.node, category.reshape(-1) + self.first_category)

    def lattice(
        self,
        allowed: Bool[Tensor, "chains vowels columns"],
        category: Int[Tensor, "columns"],
        log_weight: Float[Tensor, "chains vowels columns"],
    ) -> PhoneLattice:
        """One arc for each consonant, and one for each allowed category of each vowel."""
        vowel, column = allowed.flatten(0, 1).nonzero().unbind(1)
        choices = segment_count(vowel, len(self.node))
        degree = (self.nodes.depth > 0).long().scatter_(0, self.node, choices)
        first_arc = offsets_from(degree)
        target = segment_of(first_arc)
        _, arc = expand_ranges(take(first_arc, self.node), choices)
        symbol = take(self._symbol, target)
        symbol.scatter_(0, arc, take(category, column) + self.first_category)
        chosen = take(log_weight.reshape(-1), vowel * len(category) + column)
        weight, share = (chosen.new_zeros(len(target)) for _ in range(2))
        share.scatter_(0, arc, segment_log_softmax(chosen, vowel, len(self.node)))
        return PhoneLattice(first_arc, target - 1, symbol, weight.scatter_(0, arc, chosen), share)
