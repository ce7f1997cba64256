"""A hierarchical Pitman-Yor n-gram over the phones of a word (Mochihashi et al. 2009)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.plugin import (
    Folded,
    Hierarchy,
    Prior,
    Restaurant,
    SeatingRule,
    Spans,
    Spelling,
    StepTable,
    Strings,
    by_fold,
    chain_key,
    expand_ranges,
    indices_of,
    padded,
    place_value,
    segment_max,
    segment_sum,
    shifted,
    symbol_code,
    take,
    true_indices,
)
from jointseg_plugins.spelling.poisson import NgramAutomaton, PoissonCorrection

_BEGIN, _END = 2**31 - 1, 2**31 - 2  # symbols that no alphabet has


@dataclass(frozen=True, eq=False)
class _Events:
    """Each symbol of some words, and then each word's end, with what precedes it."""

    word: Int[Tensor, "events"]
    position: Int[Tensor, "events"]
    chain: Int[Tensor, "events"]
    symbol: Int[Tensor, "events"]
    dish_key: Int[Tensor, "events"]
    context_keys: list[Int[Tensor, "events"]]
    context_length: Int[Tensor, "events"]  # a context stops at the word's beginning

    @staticmethod
    def of(words: Strings, order: int) -> "_Events":
        word, position = expand_ranges(torch.zeros_like(words.length), words.length + 1)
        chain = take(words.chain, word)
        symbol = torch.full_like(word, _END)
        symbol.scatter_(0, indices_of(words.string) + words.string, words.symbols)
        dish_key = symbol_code(symbol, chain)
        latest = symbol_code(symbol.roll(1).masked_fill_(position == 0, _BEGIN), chain)
        context_keys = [chain_key(chain)]
        for length in range(1, order):
            shorter = context_keys[-1].roll(1) if length > 1 else context_keys[0]
            context_keys.append(torch.add(latest, shorter, alpha=place_value(1)))
        context_length = (position + 1).clamp_max(order - 1)
        return _Events(word, position, chain, symbol, dish_key, context_keys, context_length)


class Prediction(NamedTuple):
    phone: Float[Tensor, "nodes"]  # the probability of the phone that ends at each node
    end: Float[Tensor, "nodes"]  # and of the word's ending there


class LevelReader:
    """Reads one level along every node at once. Contexts follow cells, so nothing is hashed."""

    def __init__(
        self,
        view: Folded,
        cell_symbol: Int[Tensor, "cells"],
        end_symbol: int,
        next_context: Int[Tensor, "cells"],
        unknown_above: int,
    ) -> None:
        """`end_symbol` is the highest. `next_context` counts within the level above."""
        level, cell = view.restaurant, indices_of(cell_symbol)
        self._view, contexts = view, len(level.contexts) + 1
        self._cell = StepTable(
            contexts, end_symbol + 1, level.cell_context, cell_symbol, cell, otherwise=len(cell)
        )
        every_context = torch.arange(contexts, device=cell.device)
        self._end_cell = self._cell(every_context, torch.full_like(every_context, end_symbol))
        self._next_context = padded(next_context.int(), unknown_above)

    def read(
        self,
        context: Int[Tensor, "nodes"],
        previous: Int[Tensor, "nodes"],
        symbol: Int[Tensor, "nodes"],
        fold: Int[Tensor, "nodes"],
        parent: Prediction,
    ) -> tuple[Prediction, Int[Tensor, "nodes"]]:
        """From each node's context: the prediction, and its context that is one phone longer."""
        view, cell = self._view, self._cell(take(context, previous), symbol)
        backoff = view.backoff(context, fold)
        phone = view.seen(cell, fold).addcmul_(take(backoff, previous), parent.phone)
        end = view.seen(take(self._end_cell, context), fold).addcmul_(backoff, parent.end)
        return Prediction(phone, end), take(self._next_context, cell)


class Ngram(Spelling):
    def count(self, words: Strings) -> None:
        self._order, self._words = self.options.order, words
        self._events = events = _Events.of(words, self._order)
        self._base = 1 / (len(self.alphabet) + 1)
        keys = events.context_keys, events.dish_key, events.chain, events.context_length
        self._hierarchy = Hierarchy("spelling", [Prior()] * self._order, self.chains, *keys)
        self._start, self._next_context = self._context_steps()
        steps = self._hierarchy.levels, self._start, self._next_context
        self._automaton = NgramAutomaton(*steps) if self.options.poisson else None

    def _context_steps(self) -> tuple[Int[Tensor, "chains"], list[Int[Tensor, "cells"]]]:
        """The context in which words begin, and by level, the one that follows each cell."""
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
        return start, next_context

    def seat(self, times: Int[Tensor, "words"], rule: SeatingRule) -> Float[Tensor, "words"]:
        self._times = times
        dishes = self._hierarchy.seat(take(times, self._events.word), rule)
        log_base = torch.full_like(dishes, math.log(self._base), dtype=torch.float32)
        log_prob = segment_sum(self._hierarchy.predict(log_base), self._events.word, len(times))
        self._correction = self._automaton and self._poisson(self._automaton)
        return log_prob + self._log_correction(self._words)

    def _poisson(self, automaton: NgramAutomaton) -> PoissonCorrection:
        times, words = self._times.double(), self._words
        symbols, spelled = (
            segment_sum(each, words.chain, self.chains) for each in (times * words.length, times)
        )
        return PoissonCorrection(automaton.length_probs(self._base), symbols / spelled)

    def _log_correction(self, words: Strings) -> Float[Tensor, "words"] | float:
        return self._correction(words.length, words.chain) if self._correction else 0.0

    def restaurants(self) -> list[Restaurant]:
        return self._hierarchy.levels

    def log_joint(self) -> Float[Tensor, "chains"]:
        return self._hierarchy.log_joint(math.log(self._base))

    def hold_out(self, fold: Int[Tensor, "words"]) -> None:
        self._views = self._hierarchy.folded(take(by_fold(self._times, fold), self._events.word))
        self._readers: list[LevelReader] = []

    def log_prob(self, words: Strings, fold: Int[Tensor, "words"]) -> Float[Tensor, "words"]:
        events = _Events.of(words, self._order)
        fold = take(fold, events.word)
        prob = torch.full_like(fold, self._base, dtype=torch.float32)
        # A context that reaches past a word's beginning is unknown, so it changes nothing.
        for view, context_key in zip(self._views, events.context_keys, strict=True):
            cell, context = view.restaurant.find(context_key, events.dish_key)
            prob = view.seen(cell, fold).addcmul_(view.backoff(context, fold), prob)
        return segment_sum(prob.log(), events.word, len(words)) + self._log_correction(words)

    def span_log_prob(
        self, spans: Spans, fold: Int[Tensor, "nodes"]
    ) -> Float[Tensor, "rows nodes"]:
        """Only a span's first few phones depend on where it starts; the rest are shared."""
        symbol, previous, fold = spans.symbol.int(), spans.previous, fold.int()

        def refine(level: int, context: Tensor, parents: Prediction) -> tuple[Prediction, Tensor]:
            return self._reader(level).read(context, previous, symbol, fold, parents)

        chain, root = spans.batch.chain, self._hierarchy.levels[0].root
        base = torch.full_like(fold, self._base, dtype=torch.float32)
        inner, inner_context = refine(0, take(root.int(), chain), Prediction(base, base))
        initial_context = take(self._start.int(), chain)
        after: list[Prediction] = []  # by how many phones of the word came before
        for level in range(1, self._order):
            initial, initial_context = refine(level, initial_context, inner)
            inner, inner_context = refine(level, inner_context, inner)
            after.append(initial)
        log_phone, log_end = zip(*((p.log_(), e.log_()) for p, e in [*after, inner]), strict=True)

        table = spans.sums(lambda row, nodes: log_phone[min(row, len(after))][nodes])
        for row, nodes in enumerate(spans.reach):
            table[row, nodes] += log_end[min(row + 1, len(after))][nodes]
            if self._correction:
                table[row, nodes] += take(self._correction.of_length(row + 1), chain[nodes])
        return table

    def _reader(self, level: int) -> LevelReader:
        """Built for a sweep's first chunk, and kept for the others."""
        if level == len(self._readers):
            end, levels = len(self.alphabet.is_vowel), self._hierarchy.levels
            symbol = self._events.symbol.masked_fill(self._events.symbol == _END, end)
            above = levels[min(level + 1, len(levels) - 1)]
            cell_symbol = take(symbol, self._hierarchy.cell_events[level])
            onward = self._next_context[level], len(above.contexts)
            self._readers.append(LevelReader(self._views[level], cell_symbol, end, *onward))
        return self._readers[level]
