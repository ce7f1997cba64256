"""A chain of word caches with fixed counts."""

from typing import TYPE_CHECKING

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import chain_key, pair_key
from jointseg.kernels.ragged import (
    add_at,
    indices_of,
    padded,
    segment_sum,
    shifted,
    sum_before_in_group,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.counts import Predictor
from jointseg.model.lattices.batch import Batch
from jointseg.model.lattices.lexicon import Lexicon
from jointseg.model.lattices.matches import Matches
from jointseg.model.lattices.spans import Spans
from jointseg.model.lattices.word_graph import WordGraph
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.held_out import NO_FOLD, HeldOut, fold_of
from jointseg.model.restaurants.restaurant import log_predictive
from jointseg.model.segmentation import Tokens
from jointseg.model.spelling import spelled_spans
from jointseg.model.words.graphs import WordArcs, bigram_graph, unigram_graph
from jointseg.model.words.slicing import WordSlice

if TYPE_CHECKING:
    from jointseg.model.words.counts import WordCounts


class WordPredictor(Predictor):
    def __init__(
        self, counts: "WordCounts", owned: tuple[Tensor, Tensor] | None, thinning: Random | None
    ) -> None:
        """`owned` has the top level's events that are held out, and the piece of each."""
        self._counts, self._holds_out = counts, owned is not None
        self._lexicon = Lexicon(counts.dishes, counts.spelling.chains)
        event, owner = owned or (counts.dish_key[:0], counts.dish_key[:0])
        leaving, dish = torch.ones_like(event, dtype=torch.float32), indices_of(counts.tokens.chain)
        self._views: list[HeldOut] = []
        for level in reversed(counts.levels):
            view = HeldOut(level, take(level.cells.index, event), owner, leaving)
            event, owner, leaving = view.cell, view.owner, view.tables
            dish = take(level.cells.index, dish)
            self._views.insert(0, view)
        self._unigram, fold = self._views[0], self._views[0].sole_owner_fold
        self._is_private = fold != NO_FOLD
        self._spelling = counts.spelling.without(take(fold, counts.word_dish))
        words = counts.dishes, self._is_private, counts.tokens, dish
        self._slice = thinning and WordSlice(*words, thinning)

    def _dish(self, key: Tensor, chain: Tensor) -> Int[Tensor, "items"]:
        return self._unigram.restaurant.cells.find(pair_key(chain_key(chain), key))

    def is_new(self, tokens: Tokens, owner: Int[Tensor, "tokens"]) -> Bool[Tensor, "tokens"]:
        return self._unigram.mass(self._dish(tokens.words.key, tokens.chain), owner) == 0

    def word_graph(self, spans: Spans, inverse_temperature: float) -> WordGraph:
        batch, counts, closed = spans.batch, self._counts, spans.batch.closed
        pieces, log_base = batch.pieces, padded(self._unigram.restaurant.log_parent, 0.0)
        owner, root = batch.owner[: len(pieces)], chain_key(pieces.chain)
        # The contexts that stay the same within a piece: all but a bigram's.
        contexts = counts.top.contexts(batch.nodes, pieces.last_node, pieces.chain, root)
        views = self._views if counts.stopping else self._views[:-1]
        log_go_on = take(counts.stopping.log_go_on, pieces.chain) if counts.stopping else 0.0
        sizes = [self._unigram.root_open_and_total(pieces.chain, owner)] + [
            view.open_and_total(view.restaurant.contexts.find(context), owner)
            for view, context in zip(views[1:], contexts[1:], strict=False)
        ]
        log_open = [open_mass.log() for open_mass, _ in sizes]
        log_scale = [-total.log() for _, total in sizes]
        log_scale[-1] += log_go_on

        def log_unigram(dish: Tensor, mass: Tensor, piece: Tensor) -> Tensor:
            log_prob = take(log_base, dish)
            for level, view in enumerate(views):
                if level:
                    key = pair_key(take(contexts[level], piece), padded(counts.dish_key, 0)[dish])
                    mass = view.mass(view.restaurant.cells.find(key), take(owner, piece))
                unseen = take(log_open[level], piece) + log_prob
                log_prob = torch.logaddexp(mass.log(), unseen) + take(log_scale[level], piece)
            return log_prob

        log_new = sum(log_open[1:] + log_scale, log_open[0]) + counts.log_word_share
        log_new = take(log_new, batch.piece)
        if closed is not None:
            log_new.masked_fill_(closed, -torch.inf)
        spelled = spelled_spans(self._spelling, spans, fold_of(batch.owner, self._holds_out))
        weight = spans.weighted(spelled.add_(log_new), inverse_temperature)
        matches = self._lexicon.match(spans, closed)
        self._switch_off_known(spans, weight, matches)
        known, mass = self._on_offer(matches, batch)
        log_known = log_unigram(known.entry, mass, take(batch.piece, known.end))
        log_sound = spans.sound(known) - (self._slice.log_chance(known) if self._slice else 0.0)

        if counts.stopping:
            log_stop = take(counts.stopping.log_stop_instead, pieces.chain) * pieces.ends_utterance
            log_known = log_sound.add_(log_known, alpha=inverse_temperature)
            return unigram_graph(spans, weight, known, log_known, log_stop)
        right = self._dish(pieces.right_key, pieces.chain)
        log_right = log_unigram(right, self._unigram.mass(right, owner), indices_of(right))
        words = WordArcs(known, log_sound, torch.cat([log_known, log_right]))
        group = contexts[-1] - root if len(views) > 1 else None
        top = self._views[-1]
        return bigram_graph(top, counts.dish_key, group, spans, weight, words, inverse_temperature)

    def _switch_off_known(
        self, spans: Spans, weight: Float[Tensor, "rows nodes"], matches: Matches
    ) -> None:
        """A word that other pieces have is no span: only its arc has the right context after it."""
        batch = spans.batch
        end, entry = matches.end, matches.entry
        if not batch.is_single_path:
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
        fold = fold_of(take(owner, new), self._holds_out)
        spelled = self._spelling.log_prob(words.select(new), fold)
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

        node = take(pieces.last_node, owner)
        contexts = counts.top.contexts(tokens.nodes, node, chain, previous)
        reaches = torch.ones_like(owner)
        terms: list[tuple[Tensor, Tensor, Tensor]] = []
        for view, context_key in zip(self._views[::-1], contexts[::-1], strict=True):
            is_bigram = not counts.stopping and not terms  # where a new word is no known context
            cell, context = view.restaurant.find(context_key * ~(after_new & is_bigram), key)
            mass = view.mass(cell, owner) + earlier(reaches, context_key, key)
            open_mass, total = view.open_and_total(context, owner)
            terms.append((mass, open_mass, total + earlier(reaches, context_key)))
            reaches = reaches * (mass == 0)
        log_prob = take(padded(self._unigram.restaurant.log_parent, 0.0), self._dish(key, chain))
        log_prob.scatter_(0, new, spelled + counts.log_word_share)
        for term in reversed(terms):
            log_prob = log_predictive(*term, log_prob)
        whole = segment_sum(log_prob.double(), owner, len(pieces))
        if counts.stopping:
            whole += take(counts.stopping.log_stop_instead, pieces.chain) * pieces.ends_utterance
            add_at(whole, owner, take(counts.stopping.log_go_on, chain).double())
        return log_prob[: len(token)], whole
