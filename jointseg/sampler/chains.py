"""The chains' present segmentation, with a language model that is kept counted for it."""

from dataclasses import replace

from jaxtyping import Bool, Int
from torch import Tensor

from jointseg.kernels.ragged import take
from jointseg.kernels.random import Random
from jointseg.model.counts import Counts, Predictor
from jointseg.model.language_model import LanguageModel
from jointseg.model.lattice import Cues, PhoneLattice
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.restaurant import SeatingRule
from jointseg.model.restaurants.seating import Carry, Redraw, Seating, record_seating
from jointseg.model.segmentation import Segmentation
from jointseg.sampler.known import KnownBoundaries
from jointseg.sampler.resampling import Resampler
from jointseg.sampler.workspace import Workspace


class Chains:
    segmentation: Segmentation
    counts: Counts

    def __init__(self, lm: LanguageModel, random: Random, workspace: Workspace) -> None:
        self.lm, self.random, self.workspace, self.inverse_temperature = lm, random, workspace, 1.0
        self.seating: Seating = {}
        self.cues: Cues | None = None
        self.known: KnownBoundaries | None = None

    @property
    def longest_new_word(self) -> int:
        return self.segmentation.tokens.longest_new_word

    def move_to(self, segmentation: Segmentation, *rules: SeatingRule) -> None:
        """Count a new segmentation, carry the seating over to it, and then seat it by `rules`."""
        if self.known is not None:
            segmentation = self.known.held_in(segmentation)
        self.segmentation = segmentation
        self.counts = self.lm.count(segmentation.tokens, Carry(self.seating), *rules)
        self.seating = record_seating(self.counts.restaurants())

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
        nodes, seed = self.segmentation.nodes, self.random.key()
        longest = nodes.longest if any_length else self.longest_new_word
        conditions = longest, self.inverse_temperature, self.workspace
        resampler = Resampler(nodes, lattice, predictor, pieces, seed, *conditions)
        each = None if any_length else self.segmentation.tokens.longest_new_words
        return replace(resampler, kept=kept, cues=self.cues, longest_by_chain=each)

    def resample(
        self, other: Segmentation, pieces: Pieces, predictor: Predictor, cues: Cues | None
    ) -> Segmentation:
        """Of another corpus, whose phones stay as they are."""
        resampler = self.resampler(PhoneLattice.along(other.symbol, other.nodes), pieces, predictor)
        return replace(resampler, nodes=other.nodes, cues=cues).sample(other)[0]


def new_word_phones(
    segmentation: Segmentation,
    pieces: Pieces,
    predictor: Predictor,
    among: Bool[Tensor, "tokens"] | bool = True,
) -> tuple[Segmentation, Bool[Tensor, "phones"]]:
    """The phones that must stay guides if the word lattice is to hold this segmentation."""
    tokens = segmentation.tokens
    owner: Int[Tensor, "tokens"] = pieces.owner(tokens)
    is_new = predictor.is_new(tokens, owner) & (owner >= 0)
    return segmentation, take(is_new & among, tokens.words.string)
