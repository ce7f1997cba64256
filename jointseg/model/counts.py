"""A language model that has counted a segmentation: all that the sampler asks of one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.random import Random
from jointseg.model.composition import Cache
from jointseg.model.edits import Edits
from jointseg.model.lattice import Cues
from jointseg.model.lattices.spans import Spans
from jointseg.model.lattices.word_graph import WordGraph
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.restaurant import Restaurant, SeatingRule
from jointseg.model.segmentation import Segmentation, Tokens
from jointseg.model.spelling import Spelling


class Predictor(ABC):
    """Fixed counts, from which each piece's own have been taken."""

    @abstractmethod
    def word_graph(self, spans: Spans, inverse_temperature: float) -> WordGraph: ...

    @abstractmethod
    def is_new(self, tokens: Tokens, owner: Int[Tensor, "tokens"]) -> Bool[Tensor, "tokens"]:
        """Whether only a span could give each token, because no other piece has its word."""

    @abstractmethod
    def log_prob(
        self, tokens: Tokens, pieces: Pieces, learning: bool = False
    ) -> tuple[Float[Tensor, "owned_tokens"], Float[Tensor, "pieces"]]:
        """Of the pieces' tokens one by one, and of each piece as its word graph weights it.

        With `learning`, a piece's earlier words count towards its later ones.
        """


@dataclass(frozen=True)
class Offer:
    """How a sweep wants its arcs chosen and weighted."""

    highest_exponent: float = math.inf  # on the densities
    beam: bool = False  # only the arcs above a cut-off for each phone, as Elsner has it
    empty_categories: bool = False  # which are draws from the prior
    follows_words: bool = True  # guides may favour the present words' phones: no exact chain can


@dataclass(frozen=True, eq=False)
class Search:
    """What a move starts from."""

    segmentation: Segmentation
    counts: "Counts"
    random: Random
    offer: Offer
    penalties: Mapping[str, float]
    # Samples the pieces of another, transcribed corpus, with its cues, at the sweep's temperature.
    resample: Callable[[Segmentation, Pieces, Predictor, Cues | None], Segmentation]
    cues: Cues | None = None


Move = Callable[[Search], Segmentation]


class Counts(ABC):
    """Derived from a composition of caches. Nothing changes it once it is built."""

    units: ClassVar[tuple[str, ...]] = ("word",)  # whose ends the marks tell apart
    # Moves that must follow every sweep. They have no Metropolis-Hastings correction.
    steps: ClassVar[dict[str, Move]] = {}
    spelling: Spelling

    @abstractmethod
    def __init__(self, top: Cache, tokens: Tokens, rules: Iterable[SeatingRule]) -> None:
        """Each rule seats every restaurant, starting from the seating of the rule before."""

    @staticmethod
    @abstractmethod
    def first_marks(top: Cache, phones: Tokens, random: Random) -> Int[Tensor, "phones"]:
        """The marks to start from, given tokens that are single phones."""

    @staticmethod
    @abstractmethod
    def draws(top: Cache, tokens: Tokens) -> tuple[Int[Tensor, "draws"], ...]:
        """For each draw from the top cache: the first and last token that it reads, and a key."""

    @abstractmethod
    def restaurants(self) -> list[Restaurant]:
        """All of them, the spelling's too, under distinct names."""

    @abstractmethod
    def log_joint(self) -> Float[Tensor, "chains"]:
        """Of the words and the table counts."""

    @abstractmethod
    def predictor(self, pieces: Pieces | None, thinning: Random | None = None) -> Predictor:
        """For resampling these pieces, or with None for new data.

        With `thinning`, word graphs may drop arcs at random, if sampling stays unbiased.
        """

    @abstractmethod
    def score_edits(self, edits: Edits) -> Float[Tensor, "candidates"]:
        """Each candidate's change in the log joint, with the table counts summed out."""

    @abstractmethod
    def joinable(self) -> Bool[Tensor, "tokens"]:
        """Where an edit may take a token and the next as a pair."""

    @abstractmethod
    def cut_marks(self, edits: Edits) -> Int[Tensor, "sites"] | int:
        """The mark for the boundary that an edit puts between two new words."""

    @abstractmethod
    def own_share(self) -> Float[Tensor, "tokens"]:
        """How much of a draw from the word caches each token is. Copies of a phrase share one."""
