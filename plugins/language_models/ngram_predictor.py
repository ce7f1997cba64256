"""A unigram or bigram model with fixed counts."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import chain_key, pair_key
from jointseg.kernels.ragged import (
    indices_of,
    padded,
    segment_sum,
    shifted,
    sum_before_in_group,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.batch import Batch
from jointseg.model.held_out import NO_FOLD, HeldOut, fold_of
from jointseg.model.interfaces import Predictor, Spelling
from jointseg.model.lexicon import Lexicon
from jointseg.model.matches import Matches
from jointseg.model.pieces import Pieces
from jointseg.model.restaurant import Restaurant, log_predictive
from jointseg.model.segmentation import Tokens
from jointseg.model.spans import Spans
from jointseg.model.strings import Strings
from jointseg.model.word_graph import WordGraph
from jointseg_plugins.language_models.ngram_graphs import WordArcs, bigram_graph, unigram_graph
from jointseg_plugins.language_models.stopping import Stopping
from jointseg_plugins.language_models.word_slice import WordSlice


@dataclass(frozen=True, eq=False)
class NgramCounts:
    levels: list[Restaurant]
    dishes: Strings  # the unigram level's cells; the utterance edge is an empty string
    dish_key: Int[Tensor, "dishes"]
    word_dish: Int[Tensor, "words"]
    stopping: Stopping | None
    log_word_share: float


class NgramPredictor(Predictor):
    def __init__(
        self, counts: NgramCounts, spelling: Spelling, owned: tuple[Tensor, Tensor] | None
    ) -> None:
        """`owned` has the top level's events that are held out, and the piece of each."""
        self._counts, self._spelling, self._holds_out = counts, spelling, owned is not None
        self._lexicon = Lexicon(counts.dishes, spelling.chains)
        event, owner = owned or (counts.dish_key[:0], counts.dish_key[:0])
        leaving = torch.ones_like(event, dtype=torch.float32)
        self._views: list[HeldOut] = []
        for level in reversed(counts.levels):
            view = HeldOut(level, take(level.cells.index, event), owner, leaving)
            event, owner, leaving = view.cell, view.owner, view.tables
            self._views.insert(0, view)
        self._unigram = self._views[0]
        self._slice: WordSlice | None = None
        self._is_private = self._unigram.sole_owner_fold != NO_FOLD
        spelling.hold_out(take(self._unigram.sole_owner_fold, counts.word_dish))

    def narrow(self, present: Tokens, random: Random) -> None:
        dish = self._counts.levels[-1].cells.index[: len(present)]
        for level in self._counts.levels[-2::-1]:
            dish = take(level.cells.index, dish)
        self._slice = WordSlice(self._counts.dishes, self._is_private, present, dish, random)

    def _dish(self, key: Tensor, chain: Tensor) -> Int[Tensor, "items"]:
        return self._unigram.restaurant.cells.find(pair_key(chain_key(chain), key))

    def is_new(self, tokens: Tokens, owner: Int[Tensor, "tokens"]) -> Bool[Tensor, "tokens"]:
        return self._unigram.mass(self._dish(tokens.words.key, tokens.chain), owner) == 0

    def word_graph(self, spans: Spans, inverse_temperature: float) -> WordGraph:
        batch, counts, closed = spans.batch, self._counts, spans.batch.closed
        pieces, log_base = batch.pieces, self._unigram.restaurant.log_parent
        open_mass, total = self._unigram.root_open_and_total(
            pieces.chain, batch.owner[: len(pieces)]
        )
        log_go_on = take(counts.stopping.log_go_on, pieces.chain) if counts.stopping else 0.0
        log_open, log_scale = open_mass.log(), log_go_on - total.log()

        def log_unigram(dish: Tensor, mass: Tensor, piece: Tensor) -> Tensor:
            unseen = take(log_open, piece) + take(log_base, dish)
            return torch.logaddexp(mass.log(), unseen) + take(log_scale, piece)

        log_new = take(log_open + log_scale + counts.log_word_share, batch.piece)
        if closed is not None:
            log_new.masked_fill_(closed, -torch.inf)
        spelled = self._spelling.span_log_prob(spans, fold_of(batch.owner, self._holds_out))
        weight = spans.weighted(spelled.add_(log_new), inverse_temperature)
        matches = self._lexicon.match(spans, closed)
        self._switch_off_known(spans, weight, matches)
        known, mass = self._on_offer(matches, batch)
        log_known = log_unigram(known.entry, mass, take(batch.piece, known.end))
        log_sound = known.log_weight - (self._slice.log_chance(known) if self._slice else 0.0)

        if counts.stopping:
            log_stop = take(counts.stopping.log_stop_instead, pieces.chain) * pieces.ends_utterance
            log_known = log_sound.add_(log_known, alpha=inverse_temperature)
            return unigram_graph(spans, weight, known, log_known, log_stop)
        right = self._dish(pieces.right_key, pieces.chain)
        right_mass = self._unigram.mass(right, batch.owner[: len(pieces)])
        log_right = log_unigram(right, right_mass, indices_of(right))
        words = WordArcs(known, log_sound, torch.cat([log_known, log_right]))
        return bigram_graph(
            self._views[1], counts.dish_key, spans, weight, words, inverse_temperature
        )

    def _switch_off_known(
        self, spans: Spans, weight: Float[Tensor, "rows nodes"], matches: Matches
    ) -> None:
        """A word that other pieces have is no span: only its arc has the right context after it."""
        batch = spans.batch
        end, entry = matches.end, matches.entry
        if not batch.is_transcript:
            end, entry = self._lexicon.along_guides(spans, batch.closed)
        span = take((self._counts.dishes.length - 1) * len(batch), entry).add_(end)
        private = true_indices(take(self._is_private, entry))
        mass = self._unigram.mass(take(entry, private), take(batch.owner, take(end, private)))
        span.index_fill_(0, private[mass == 0], 0)  # a start, where there is no span anyway
        weight.view(-1).index_fill_(0, span, -torch.inf)

    def _on_offer(self, matches: Matches, batch: Batch) -> tuple[Matches, Float[Tensor, "matches"]]:
        """The words that other pieces have, with their unigram mass."""
        offered = (self._slice.offer(matches, batch) if self._slice else matches).by_end()
        mass = self._unigram.mass(offered.entry, take(batch.owner, offered.end))
        visible = true_indices(mass.bool())
        return offered.select(visible), take(mass, visible)

    def log_prob(
        self, tokens: Tokens, pieces: Pieces, learning: bool = False
    ) -> tuple[Float[Tensor, "owned_tokens"], Float[Tensor, "pieces"]]:
        counts, owner = self._counts, pieces.owner(tokens)
        token = true_indices(owner >= 0)
        words, owner = tokens.words.select(token), take(owner, token)
        is_new = self._unigram.mass(self._dish(words.key, words.chain), owner) == 0
        key, chain, new = words.key, words.chain, true_indices(is_new)
        opens_piece = owner != shifted(owner, 1, -1)
        previous = torch.where(opens_piece, take(pieces.left_key, owner), key.roll(1))
        after_new = shifted(is_new, 1, False) & ~opens_piece
        spelled = self._spelling.log_prob(
            words.select(new), fold_of(take(owner, new), self._holds_out)
        )
        if not counts.stopping:  # each piece also predicts its right neighbour
            last = true_indices(shifted(opens_piece, -1, True))
            previous = torch.cat([previous, key[last]])
            after_new = torch.cat([after_new, is_new[last]])
            key = torch.cat([key, take(pieces.right_key, owner[last])])
            chain, owner = torch.cat([chain, chain[last]]), torch.cat([owner, owner[last]])

        def earlier(counted: Tensor, *keys: Tensor) -> Tensor | float:
            """How many counted events of the same piece and with the same keys came before."""
            if not learning:
                return 0.0
            group = owner
            for each in keys:
                group = pair_key(group, each)
            return sum_before_in_group(counted.long(), group)

        reaches_unigram = every = torch.ones_like(owner)
        if not counts.stopping:
            bigram = self._views[1]
            cell, context = bigram.restaurant.find(previous * ~after_new, key)
            pair_mass = bigram.mass(cell, owner) + earlier(every, previous, key)
            pair_open, pair_total = bigram.open_and_total(context, owner)
            pair_total += earlier(every, previous)
            reaches_unigram = pair_mass == 0

        dish = self._dish(key, chain)
        log_base = take(padded(self._unigram.restaurant.log_parent, 0.0), dish)
        log_base.scatter_(0, new, spelled + counts.log_word_share)
        open_mass, total = self._unigram.root_open_and_total(chain, owner)
        mass = self._unigram.mass(dish, owner) + earlier(reaches_unigram, key)
        log_prob = log_predictive(mass, open_mass, total + earlier(reaches_unigram), log_base)
        if counts.stopping:
            log_stop = take(counts.stopping.log_stop_instead, pieces.chain) * pieces.ends_utterance
            whole = log_stop.scatter_add_(
                0, owner, log_prob + take(counts.stopping.log_go_on, chain)
            )
        else:
            log_prob = log_predictive(pair_mass, pair_open, pair_total, log_prob)
            whole = segment_sum(log_prob, owner, len(pieces))
        return log_prob[: len(token)], whole
