"""Word unigrams and bigrams in Pitman-Yor restaurants: what `dirichlet` and `npy` share."""

import math
from abc import abstractmethod

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.keys import chain_key
from jointseg.kernels.ragged import (
    indices_of,
    inverse_permutation,
    stable_order,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.edits import Edits
from jointseg.model.gain import hierarchy_gain
from jointseg.model.hierarchy import Hierarchy
from jointseg.model.interfaces import LanguageModel, Stage
from jointseg.model.pieces import Pieces
from jointseg.model.restaurant import Prior, Restaurant, SeatingRule
from jointseg.model.segmentation import Tokens
from jointseg.model.strings import Strings
from jointseg_plugins.language_models.edit_events import EditEvents
from jointseg_plugins.language_models.ngram_predictor import NgramCounts, NgramPredictor
from jointseg_plugins.language_models.stopping import Stopping

_LOG_HALF = math.log(0.5)


class WordNgram(LanguageModel):
    """Utterances end as in Goldwater et al. 2009.

    A unigram model stops after each word with a learned probability. A bigram model treats the
    utterance edge as a word, which the base distribution serves half of the time.
    """

    @abstractmethod
    def priors(self, stage: Stage) -> list[Prior]:
        """The unigram level's, and the bigram level's if there is one."""

    def count(self, tokens: Tokens, stage: Stage) -> None:
        priors = self.priors(stage)
        self._tokens, self._is_bigram = tokens, len(priors) == 2
        self._stopping = (
            None if self._is_bigram else Stopping.of(tokens.is_last, tokens.chain, self.chains)
        )
        # One event for each token, and in a bigram model one more for each utterance's end.
        last = true_indices(tokens.is_last) if self._is_bigram else tokens.chain[:0]
        self._event_token = torch.cat([indices_of(tokens.chain), last])
        chain = take(tokens.chain, self._event_token)
        dish_key = torch.cat([tokens.words.key, take(tokens.edge_key, last)])
        context_keys = [chain_key(chain)]
        if self._is_bigram:
            context_keys.append(torch.cat([tokens.previous_key, take(tokens.words.key, last)]))
        self._hierarchy = Hierarchy("word", priors, self.chains, context_keys, dish_key, chain)

        event = self._hierarchy.dish_event
        self._dish_key, is_word = take(dish_key, event), event < len(tokens)
        token = take(self._event_token, event)
        words = tokens.words
        self._dishes: Strings = words.substrings(
            take(words.offsets, token), take(words.length, token) * is_word, take(chain, event)
        )
        self._word_dish = true_indices(is_word)
        self._lexicon = Strings(
            self._dishes.symbols, self._dishes.length[is_word], self._dishes.chain[is_word]
        )
        self.spelling.count(self._lexicon, stage)

    @property
    def _log_word_share(self) -> float:
        return _LOG_HALF if self._is_bigram else 0.0

    def seat(self, rule: SeatingRule) -> None:
        tables = self._hierarchy.seat(torch.ones_like(self._event_token), rule)
        spelled = self.spelling.seat(take(tables, self._word_dish), rule)
        log_base = spelled.new_zeros(len(tables)).scatter_(0, self._word_dish, spelled)
        self._hierarchy.predict(log_base + self._log_word_share)

    def restaurants(self) -> list[Restaurant]:
        return self._hierarchy.levels + self.spelling.restaurants()

    def log_joint(self) -> Float[Tensor, "chains"]:
        total = self._hierarchy.log_joint() + self.spelling.log_joint()
        if self._stopping:
            return total + self._stopping.log_joint()
        unigram = self._hierarchy.levels[0]
        return total.scatter_add_(
            0, unigram.context_chain, unigram.context_tables.double() * _LOG_HALF
        )

    def predictor(self, pieces: Pieces | None) -> NgramPredictor:
        counts = NgramCounts(
            self._hierarchy.levels,
            self._dishes,
            self._dish_key,
            self._word_dish,
            self._stopping,
            self._log_word_share,
        )
        if pieces is None:
            return NgramPredictor(counts, self.spelling, None)
        token_owner = pieces.owner(self._tokens)
        event, owner = indices_of(self._event_token), take(token_owner, self._event_token)
        if self._is_bigram:  # the word after a cut is predicted in the piece before it too
            cut = true_indices(~pieces.ends_utterance)
            after_cut = torch.searchsorted(self._tokens.end_node, take(pieces.last_node, cut)) + 1
            event, owner = torch.cat([event, after_cut]), torch.cat([owner, cut])
        owned = true_indices(owner >= 0)
        return NgramPredictor(counts, self.spelling, (take(event, owned), take(owner, owned)))

    def score_edits(self, edits: Edits) -> Float[Tensor, "candidates"]:
        events = EditEvents(edits, self.spelling, self._lexicon)
        changes = events.bigrams(self._log_word_share) if self._is_bigram else events.unigrams()
        gain = hierarchy_gain(self._hierarchy.levels, changes, edits.candidate_chain)
        if self._stopping:
            log_go_on = take(
                self._stopping.log_go_on, take(edits.candidate_chain, changes.candidate)
            )
            gain.scatter_add_(0, changes.candidate, changes.customers * log_go_on)
        return gain

    def sample_tables(self, random: Random) -> Int[Tensor, "tokens"]:
        table, customer = indices_of(self._event_token), indices_of(self._event_token)
        for level in reversed(self._hierarchy.levels):
            cell = take(level.cells.index, customer)
            seat, customer = _sample_seats(level, cell, random)
            table = take(seat, table)
        return table[: len(self._tokens)]


def _sample_seats(
    level: Restaurant, cell: Int[Tensor, "customers"], random: Random
) -> tuple[Int[Tensor, "customers"], Int[Tensor, "tables"]]:
    """Each customer's table and each table's cell, by the stick-breaking of a Dirichlet process.

    On a log scale, the breaks in a cell's stick are a Poisson process and customers are
    exponentially distributed, so neighbours share a table unless a break falls between them.
    """
    place, order = random.uniform(len(cell)).log().sort(stable=True)
    by_cell = stable_order(take(cell, order))
    place, order = take(place, by_cell), take(order, by_cell)
    cell = take(cell, order)
    rate = take(take(level.open_mass, level.cell_context) * level.log_parent.exp(), cell)
    opens = random.uniform(len(cell)).log() > rate * (place.roll(1) - place)
    opens |= cell != cell.roll(1)
    opens[0] = True
    return take(opens.cumsum(0) - 1, inverse_permutation(order)), cell[opens]
