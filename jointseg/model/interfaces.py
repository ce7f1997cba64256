"""The three kinds of plugin. The sampler knows models only through these."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.analysis import Categories
from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.kernels.ragged import indices_of, take
from jointseg.kernels.random import Random
from jointseg.model.alphabet import Alphabet
from jointseg.model.edits import Edits
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.pieces import Pieces
from jointseg.model.restaurant import Restaurant, SeatingRule
from jointseg.model.segmentation import FULL_BOUNDARY, Segmentation, Tokens
from jointseg.model.spans import Spans
from jointseg.model.strings import Strings
from jointseg.model.word_graph import WordGraph

_INITIAL_BOUNDARY_RATE = 0.4


@dataclass(frozen=True)
class Stage:
    """Where a run stands, for models that start simple and grow."""

    progress: float = 1.0  # from 0 to 1 over the burn-in
    inverse_temperature: float = 1.0
    sampler: Literal["fast", "exact", "paper"] = "fast"
    has_lexicon: bool = True  # false where every phone is a word of its own


@dataclass(frozen=True, eq=False)
class Reading:
    """One chain's path, in the terms of the corpus."""

    phones: Int[Tensor, "phones"]  # into Corpus.symbols, and past them for learned categories
    categories: Categories | None = None
    arcs: Int[Tensor, "phones"] | None = None


class Emission(ABC):
    """Turns observations into a weighted phone lattice, and learns from the sampled paths."""

    extra_sweeps: ClassVar[int] = 0  # beyond the language model's default
    alphabet: Alphabet
    nodes: Nodes

    @abstractmethod
    def __init__(self, options: Any, corpus: Corpus, chains: int, device: torch.device) -> None: ...

    @abstractmethod
    def frozen(self, learned_from: Segmentation, corpus: Corpus) -> Self:
        """A copy that keeps its alphabet and what it has learned, but reads another corpus."""

    @abstractmethod
    def initial_symbols(self, random: Random) -> Int[Tensor, "nodes"]:
        """A first path, as `Segmentation.symbol`."""

    @abstractmethod
    def lattice(self, present: Segmentation | None, stage: Stage, random: Random) -> PhoneLattice:
        """The arcs to choose from. Where there is a present path, they include it."""

    @abstractmethod
    def read(self, segmentation: Segmentation, chain: int) -> Reading: ...

    def update(self, segmentation: Segmentation, stage: Stage, random: Random) -> None:
        """Draw new parameters, given the paths."""
        return

    def log_likelihood(self, segmentation: Segmentation) -> Float[Tensor, "chains"] | float:
        return 0.0

    def moves(self, stage: Stage) -> list["Move"]:
        """Type-level moves on the symbols, for this round of the search."""
        return []

    def vote(self, segmentation: Segmentation) -> None:
        """Count a kept sample towards `consensus`."""
        return

    def consensus(self, last: Segmentation) -> Int[Tensor, "nodes"]:
        """Each chain's most agreed path, as `Segmentation.symbol`."""
        return last.symbol

    def diagnostics(self, segmentation: Segmentation, chain: int) -> dict[str, float]:
        return {}

    def state(self) -> dict[str, Tensor]:
        """Whatever `update` and `vote` have changed."""
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:
        return


class Spelling(ABC):
    """A distribution over the strings of new words, learned from the lexicon."""

    def __init__(self, options: Any, alphabet: Alphabet, chains: int) -> None:
        self.options, self.alphabet, self.chains = options, alphabet, chains

    @abstractmethod
    def count(self, words: Strings, stage: Stage) -> None:
        """Take a new lexicon of distinct words. `seat` follows."""

    @abstractmethod
    def seat(self, times: Int[Tensor, "words"], rule: SeatingRule) -> Float[Tensor, "words"]:
        """Learn from each word as often as it was spelled, and return their log probabilities."""

    @abstractmethod
    def log_joint(self) -> Float[Tensor, "chains"]:
        """Of all that `seat` was given."""

    @abstractmethod
    def log_prob(self, words: Strings, fold: Int[Tensor, "words"]) -> Float[Tensor, "words"]:
        """Of any strings, each without the words that `hold_out` put in its fold."""

    def hold_out(self, fold: Int[Tensor, "words"]) -> None:
        """Put the lexicon's words in folds. A model too simple to memorise can ignore this."""
        return

    def span_log_prob(
        self, spans: Spans, fold: Int[Tensor, "nodes"]
    ) -> Float[Tensor, "rows nodes"]:
        """`log_prob` of every span, as a new tensor. Override it to share work between spans."""
        table = torch.zeros_like(spans.start, dtype=torch.float32)
        for row, nodes in enumerate(spans.reach):
            end = indices_of(fold)[nodes]
            _, words = spans.phones(end, torch.full_like(end, row))
            table[row, nodes] = self.log_prob(words, take(fold, end))
        return table

    def restaurants(self) -> list[Restaurant]:
        return []


class Predictor(ABC):
    """A language model with fixed counts, from which each piece's own have been taken."""

    @abstractmethod
    def word_graph(self, spans: Spans, inverse_temperature: float) -> WordGraph: ...

    def narrow(self, present: Tokens, random: Random) -> None:
        """Allow the word graphs to drop arcs at random, if sampling from them stays unbiased."""
        return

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


class LanguageModel(ABC):
    """A distribution over word sequences. All that it keeps between updates is its seating."""

    default_sweeps: int = 30
    first_inverse_temperature: ClassVar[float] = 0.2
    has_phrases: ClassVar[bool] = False
    # Whether `Predictor.log_prob` is the very weight of a path, which `exact` and `paper` need.
    is_correctable: ClassVar[bool] = True

    def __init__(self, options: Any, spelling: Spelling) -> None:
        self.options, self.spelling, self.chains = options, spelling, spelling.chains

    @abstractmethod
    def count(self, tokens: Tokens, stage: Stage) -> None:
        """Take a new segmentation. `seat` follows."""

    @abstractmethod
    def seat(self, rule: SeatingRule) -> None:
        """Seat every restaurant from the top down, then predict its cells from the bottom up."""

    @abstractmethod
    def restaurants(self) -> list[Restaurant]:
        """All of them, the spelling's too, under distinct names."""

    @abstractmethod
    def log_joint(self) -> Float[Tensor, "chains"]:
        """Of the words and the table counts."""

    @abstractmethod
    def predictor(self, pieces: Pieces | None) -> Predictor:
        """For resampling these pieces, or with None for new data.

        It is valid until the spelling holds out something else: the next call, or `score_edits`.
        """

    @abstractmethod
    def score_edits(self, edits: Edits) -> Float[Tensor, "candidates"]:
        """About how much each candidate would raise the log joint."""

    def forerunner(self) -> "LanguageModel | None":
        """Another model to run first. This one then starts from the symbols that it settled on."""
        return None

    def initial_marks(self, phones: Tokens, random: Random) -> Int[Tensor, "phones"]:
        """The marks to start from, given tokens that are single phones."""
        return phones.mark * (random.uniform(len(phones)) <= _INITIAL_BOUNDARY_RATE)

    def may_join_next(self, tokens: Tokens) -> Bool[Tensor, "tokens"]:
        """Where re-cutting may treat a token and the next as a pair."""
        return ~tokens.is_last

    def cut_marks(self, edits: Edits) -> Int[Tensor, "sites"] | int:
        """The mark for the boundary that an edit puts between two new words."""
        return FULL_BOUNDARY

    def refine(
        self, segmentation: Segmentation, stage: Stage, random: Random, memory_mb: int
    ) -> Segmentation:
        """A move of the model's own, made once a sweep."""
        return segmentation

    def sample_tables(self, random: Random) -> Int[Tensor, "tokens"]:
        """Which of the lexicon's tables each token sits at, for `sampler=paper`."""
        raise JointsegError(
            f"sampler=paper relabels tables, which {type(self).__name__} does not provide. "
            "Use sampler=fast."
        )


# Takes a segmentation and the language model that has counted it.
Move = Callable[[Segmentation, LanguageModel, Random], Segmentation]
