"""A hierarchical Pitman-Yor n-gram over the phones of a word (Mochihashi et al. 2009)."""

import math
from dataclasses import dataclass

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.keys import chain_key, pair_key, place_value, symbol_code
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    padded,
    segment_max,
    segment_sum,
    shifted,
    take,
    true_indices,
)
from jointseg.model.held_out import by_fold
from jointseg.model.hierarchy import Hierarchy
from jointseg.model.interfaces import Spelling, Stage
from jointseg.model.restaurant import Prior, Restaurant, SeatingRule
from jointseg.model.spans import Spans
from jointseg.model.strings import Strings
from jointseg_plugins.spelling.poisson import NgramAutomaton, PoissonCorrection

_BEGIN, _END = 2**31 - 1, 2**31 - 2  # symbols that no alphabet has
# A long memory from the start learns phrases by heart, so it begins short.
_EARLY_ORDER, _FULL_ORDER_FROM = 2, 0.35


@dataclass(frozen=True, eq=False)
class _Events:
    """Each symbol of some words, and then each word's end, with what precedes it."""

    word: Int[Tensor, "events"]
    position: Int[Tensor, "events"]
    chain: Int[Tensor, "events"]
    dish_key: Int[Tensor, "events"]
    context_keys: list[Int[Tensor, "events"]]
    context_length: Int[Tensor, "events"]  # a context stops at the word's beginning

    @staticmethod
    def of(words: Strings, order: int) -> "_Events":
        word, position = expand_ranges(torch.zeros_like(words.length), words.length + 1)
        chain = take(words.chain, word)
        dish_key = _code(_END, chain).scatter_(
            0, indices_of(words.string) + words.string, words.codes
        )
        latest = torch.where(position == 0, _code(_BEGIN, chain), dish_key.roll(1))
        context_keys = [chain_key(chain)]
        for length in range(1, order):
            shorter = context_keys[-1].roll(1) if length > 1 else context_keys[0]
            context_keys.append(torch.add(latest, shorter, alpha=place_value(1)))
        return _Events(
            word, position, chain, dish_key, context_keys, (position + 1).clamp_max(order - 1)
        )


def _code(symbol: int, chain: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
    return symbol_code(torch.full_like(chain, symbol), chain)


class Ngram(Spelling):
    def count(self, words: Strings, stage: Stage) -> None:
        grown = stage.progress >= _FULL_ORDER_FROM
        self._order = self.options.order if grown else min(self.options.order, _EARLY_ORDER)
        self._words = words
        self._events = events = _Events.of(words, self._order)
        self._base = 1 / (len(self.alphabet) + 1)
        self._hierarchy = Hierarchy(
            "spelling",
            [Prior()] * self._order,
            self.chains,
            events.context_keys,
            events.dish_key,
            events.chain,
            events.context_length,
        )
        uses_poisson = self.options.poisson and stage.sampler != "exact"
        self._automaton = self._as_automaton() if uses_poisson else None

    def _as_automaton(self) -> NgramAutomaton:
        events, levels, top = self._events, self._hierarchy.levels, self._order - 1

        def context_of(event: Int[Tensor, "items"], depth: int) -> Int[Tensor, "items"]:
            depth = min(depth, top)
            return levels[depth].contexts.find(take(events.context_keys[depth], event))

        is_end = shifted(events.position, -1, 0) == 0
        next_context = [
            context_of((event + 1) % len(is_end), depth + 1).masked_fill_(take(is_end, event), -1)
            for depth, event in enumerate(self._hierarchy.cell_events)
        ]
        opening = true_indices(events.position == 0)
        start = context_of(segment_max(opening, take(events.chain, opening), self.chains, 0), 1)
        return NgramAutomaton(levels, start, next_context)

    def seat(self, times: Int[Tensor, "words"], rule: SeatingRule) -> Float[Tensor, "words"]:
        self._times = times
        dishes = self._hierarchy.seat(take(times, self._events.word), rule)
        log_base = torch.full_like(dishes, math.log(self._base), dtype=torch.float32)
        log_prob = segment_sum(self._hierarchy.predict(log_base), self._events.word, len(times))
        self._correction = self._automaton and self._poisson(self._automaton)
        return self._corrected(log_prob, self._words)

    def _poisson(self, automaton: NgramAutomaton) -> PoissonCorrection:
        times, words = self._times.double(), self._words
        symbols, spelled = (
            segment_sum(each, words.chain, self.chains) for each in (times * words.length, times)
        )
        return PoissonCorrection(automaton.length_probs(self._base), symbols / spelled)

    def _corrected(
        self, log_prob: Float[Tensor, "words"], words: Strings
    ) -> Float[Tensor, "words"]:
        return (
            log_prob + self._correction(words.length, words.chain) if self._correction else log_prob
        )

    def restaurants(self) -> list[Restaurant]:
        return self._hierarchy.levels

    def log_joint(self) -> Float[Tensor, "chains"]:
        bottom = self._hierarchy.levels[0]
        served = segment_sum(bottom.tables, bottom.cell_chain, self.chains).double()
        return self._hierarchy.log_joint() + served * math.log(self._base)

    def hold_out(self, fold: Int[Tensor, "words"]) -> None:
        self._views = self._hierarchy.folded(take(by_fold(self._times, fold), self._events.word))

    def log_prob(self, words: Strings, fold: Int[Tensor, "words"]) -> Float[Tensor, "words"]:
        events = _Events.of(words, self._order)
        fold = take(fold, events.word)
        prob = torch.full_like(fold, self._base, dtype=torch.float32)
        # A context that reaches past a word's beginning is unknown, so it changes nothing.
        for view, context_key in zip(self._views, events.context_keys, strict=True):
            cell, context = view.restaurant.find(context_key, events.dish_key)
            prob = view.seen(cell, fold).addcmul_(view.backoff(context, fold), prob)
        return self._corrected(segment_sum(prob.log(), events.word, len(words)), words)

    def span_log_prob(
        self, spans: Spans, fold: Int[Tensor, "nodes"]
    ) -> Float[Tensor, "rows nodes"]:
        """Only a span's first few phones depend on where it starts; the rest are shared."""

        def refine(
            level: int, context_key: Tensor, parents: tuple[Tensor, Tensor]
        ) -> tuple[Tensor, Tensor]:
            """The probability of the phone that ends at each node, and of stopping there."""
            view, restaurant = self._views[level], self._views[level].restaurant
            context = restaurant.contexts.find(context_key)
            backoff = view.backoff(context, fold)
            phone_cell = restaurant.cells.find(
                pair_key(take(context_key, spans.previous), spans.code)
            )
            end_key = pair_key(restaurant.contexts.keys, _code(_END, restaurant.context_chain))
            end_cell = take(padded(restaurant.cells.find(end_key), len(restaurant.cells)), context)
            return (
                view.seen(phone_cell, fold).addcmul_(take(backoff, spans.previous), parents[0]),
                view.seen(end_cell, fold).addcmul_(backoff, parents[1]),
            )

        inner_key = chain_key(spans.batch.chain)
        initial_key = torch.add(_code(_BEGIN, spans.batch.chain), inner_key, alpha=place_value(1))
        base = torch.full_like(fold, self._base, dtype=torch.float32)
        inner = refine(0, inner_key, (base, base))
        after: list[tuple[Tensor, Tensor]] = []  # by how many phones of the word came before
        for level in range(1, self._order):
            after.append(refine(level, initial_key, inner))
            inner_key, initial_key = spans.extend_keys(inner_key), spans.extend_keys(initial_key)
            inner = refine(level, inner_key, inner)
        log_phone, log_end = zip(*((p.log_(), e.log_()) for p, e in [*after, inner]), strict=True)

        table = spans.sums(lambda row, nodes: log_phone[min(row, len(after))][nodes])
        for row, nodes in enumerate(spans.reach):
            table[row, nodes] += log_end[min(row + 1, len(after))][nodes]
            if self._correction:
                table[row, nodes] += self._correction(row + 1, spans.batch.chain[nodes])
        return table
