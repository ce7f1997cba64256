"""The chains' present segmentation, with a language model that is kept counted for it."""

import torch
from jaxtyping import Bool, Int
from torch import Tensor

from jointseg.kernels.ragged import take
from jointseg.kernels.random import Random
from jointseg.model.interfaces import LanguageModel, Predictor, Stage
from jointseg.model.lattice import PhoneLattice
from jointseg.model.pieces import Pieces
from jointseg.model.resampling import Resampler, Workspace
from jointseg.model.restaurant import SeatingRule
from jointseg.model.seating import Carry, Redraw, Seating, record_seating
from jointseg.model.segmentation import Segmentation


class Chains:
    segmentation: Segmentation

    def __init__(self, lm: LanguageModel, stage: Stage, random: Random, memory_mb: int) -> None:
        self.lm, self.stage, self.random = lm, stage, random
        self.seating: Seating = {}
        self.workspace = Workspace(memory_mb)

    def move_to(self, segmentation: Segmentation, rule: SeatingRule | None) -> None:
        """Count a new segmentation, carry the seating over to it, and then seat it by `rule`."""
        self.segmentation = segmentation
        self.lm.count(segmentation.tokens, self.stage)
        self.reseat(Carry(self.seating))
        if rule is not None:
            self.reseat(rule)

    def reseat(self, rule: SeatingRule) -> None:
        self.lm.seat(rule)
        self.seating = record_seating(self.lm.restaurants())

    def redraw(self, segmentation: Segmentation, hyperparameters: bool = False) -> None:
        self.move_to(segmentation, Redraw(self.random, hyperparameters=hyperparameters))

    def resampler(
        self,
        lattice: PhoneLattice,
        pieces: Pieces,
        predictor: Predictor,
        kept: tuple[Segmentation, Bool[Tensor, "phones"]] | None = None,
        any_length: bool = False,
    ) -> Resampler:
        nodes = self.segmentation.nodes
        return Resampler(
            nodes,
            lattice,
            predictor,
            pieces,
            self.random.key(),
            nodes.longest if any_length else self.segmentation.tokens.longest_new_word,
            self.stage.inverse_temperature,
            self.workspace,
            kept=kept,
        )


def new_word_phones(
    segmentation: Segmentation,
    pieces: Pieces,
    predictor: Predictor,
    among: Bool[Tensor, "tokens"] | None = None,
) -> tuple[Segmentation, Bool[Tensor, "phones"]]:
    """The phones that must stay guides if the word lattice is to hold this segmentation."""
    tokens = segmentation.tokens
    owner: Int[Tensor, "tokens"] = pieces.owner(tokens)
    is_new = predictor.is_new(tokens, owner) & (owner >= 0)
    return segmentation, take(
        is_new if among is None else torch.logical_and(is_new, among), tokens.words.string
    )
