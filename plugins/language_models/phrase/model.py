"""An utterance is a sequence of phrases, a new phrase of words, and a new word of phones."""

from dataclasses import replace

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.edits import Edits
from jointseg.model.held_out import HeldOut
from jointseg.model.interfaces import LanguageModel, Stage
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.pieces import Pieces
from jointseg.model.resampling import Resampler, Workspace
from jointseg.model.restaurant import Restaurant, SeatingRule
from jointseg.model.segmentation import PHRASE_END, Segmentation, Tokens
from jointseg_plugins.catalog import NgramOptions, NpyOptions
from jointseg_plugins.language_models.npy import NestedPitmanYor
from jointseg_plugins.language_models.phrase.counts import PhraseCounts
from jointseg_plugins.language_models.phrase.editing import PhraseEdits
from jointseg_plugins.language_models.phrase.grammar import (
    CONTENT,
    FUNCTION,
    word_mark,
)
from jointseg_plugins.language_models.phrase.predictor import PhrasePredictor
from jointseg_plugins.language_models.phrase.start import first_marks
from jointseg_plugins.spelling.ngram import Ngram


class PhraseModel(LanguageModel):
    default_sweeps = 60
    first_inverse_temperature = 1.0  # heat would only melt the syllables that it starts from
    has_phrases = True
    is_correctable = False

    def count(self, tokens: Tokens, stage: Stage) -> None:
        self._counts = PhraseCounts(
            tokens,
            (CONTENT, FUNCTION) if self.options.function_words else (CONTENT,),
            self.spelling,
            stage,
        )

    def seat(self, rule: SeatingRule) -> None:
        self._counts.seat(rule)

    def restaurants(self) -> list[Restaurant]:
        return [cache.levels[0] for cache in self._counts.caches] + self.spelling.restaurants()

    def log_joint(self) -> Float[Tensor, "chains"]:
        return self._counts.log_joint()

    def forerunner(self) -> LanguageModel | None:
        """Syllables say too little about vowel categories, so a word bigram learns those first."""
        alphabet = self.spelling.alphabet
        if not alphabet.categories:
            return None
        return NestedPitmanYor(NpyOptions(), Ngram(NgramOptions(), alphabet, self.chains))

    def initial_marks(self, phones: Tokens, random: Random) -> Int[Tensor, "phones"]:
        return first_marks(phones, self.spelling.alphabet, self.options.function_words, random)

    def may_join_next(self, tokens: Tokens) -> Bool[Tensor, "tokens"]:
        return tokens.mark & PHRASE_END == 0

    def predictor(self, pieces: Pieces | None) -> PhrasePredictor:
        counts, phrases = self._counts, self._counts.phrases
        owner = (
            phrases.last[:0] if pieces is None else take(pieces.owner(phrases.tokens), phrases.last)
        )
        owned = true_indices(owner >= 0)
        cell = take(counts.restaurant.cells.index, owned)
        view = HeldOut(counts.restaurant, cell, take(owner, owned), torch.ones_like(cell).float())
        return PhrasePredictor(counts, view, (view.cell, view.owner, view.tables))

    def refine(
        self, segmentation: Segmentation, stage: Stage, random: Random, memory_mb: int
    ) -> Segmentation:
        """Re-segment one table of each phrase. The tables are a second, smaller corpus."""
        counts, phrases, restaurant = self._counts, self._counts.phrases, self._counts.restaurant
        _, spelled = phrases.yields(counts.example)
        nodes, dish = Nodes.in_a_row(spelled.length), indices_of(spelled.length)
        symbol = torch.full_like(nodes.depth, -1).scatter_(
            0, true_indices(nodes.depth), spelled.symbols
        )
        pieces = Pieces.whole(nodes.offsets, spelled.chain)
        closed = torch.ones_like(nodes.on_every_path).index_fill_(0, pieces.last_node, False)
        predictor = PhrasePredictor(counts, None, (dish, dish, torch.ones_like(dish).float()))
        resampler = Resampler(
            nodes,
            PhoneLattice.along(symbol, nodes),
            predictor,
            replace(pieces, closed=closed),
            random.key(),
            phrases.tokens.longest_new_word,
            stage.inverse_temperature,
            Workspace(memory_mb),
        )
        tables, _ = resampler.sample(
            Segmentation(nodes, symbol, torch.zeros_like(symbol, dtype=torch.int8))
        )

        # Which tokens sit at the chosen table is not stored, so each does with an even chance.
        dish_of = restaurant.cells.index
        moved = true_indices(random.uniform(len(dish_of)) * take(restaurant.tables, dish_of) <= 1)
        dish = take(dish_of, moved)
        which, position = expand_ranges(torch.zeros_like(dish), take(spelled.length, dish))
        first_phone = take(phrases.tokens.words.offsets, take(phrases.first, moved))
        node = take(phrases.tokens.phone_node, take(first_phone, which) + position)
        mark = take(tables.mark, take(take(pieces.first_node, dish), which) + position + 1)
        return Segmentation(
            segmentation.nodes, segmentation.symbol, segmentation.mark.scatter(0, node, mark)
        )

    def score_edits(self, edits: Edits) -> Float[Tensor, "candidates"]:
        return PhraseEdits(self._counts, edits).gain()

    def cut_marks(self, edits: Edits) -> Int[Tensor, "sites"]:
        return word_mark(PhraseEdits(self._counts, edits).first_role).to(torch.int8)
