"""The phrase model with fixed counts, and its word lattice.

Each node has a state for the end of a phrase, and for each role one state where such a word ends
and one where it may begin. Every draw is from a unigram cache, so a cached word or phrase is an
arc with the cache's mass alone, and the spans carry all that the base distributions add.
"""

from functools import cached_property

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.graph import Edges, Graph, Layer, Steps
from jointseg.kernels.keys import KeyTable, chain_key, pair_key
from jointseg.kernels.ragged import add_at, indices_of, segment_sum, shifted, take, true_indices
from jointseg.model.counts import Predictor
from jointseg.model.edits import Occurrences
from jointseg.model.lattices.lexicon import Lexicon
from jointseg.model.lattices.matches import Matches
from jointseg.model.lattices.spans import Spans
from jointseg.model.lattices.word_graph import PathWriter, WordGraph
from jointseg.model.phrases.counts import PhraseCaches, Phrases
from jointseg.model.phrases.grammar import (
    CONTENT,
    EDGE,
    LONGEST_FUNCTION_WORD,
    Transitions,
    predecessors,
    word_mark,
)
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.held_out import NO_FOLD, HeldOut, fold_of
from jointseg.model.restaurants.restaurant import log_predictive
from jointseg.model.segmentation import PHRASE_END, Tokens
from jointseg.model.spelling import spelled_spans

Departures = tuple[Int[Tensor, "items"], Int[Tensor, "items"], Float[Tensor, "items"]]


class PhrasePredictor(Predictor):
    def __init__(
        self, counts: PhraseCaches, phrase_view: HeldOut | None, leaving: Departures
    ) -> None:
        """`leaving` has the dishes whose tables are held out, their owners, and how many tables.

        Without a `phrase_view`, only new phrases are offered.
        """
        dish, owner, tables = leaving
        self.counts, self.phrases, self.holds_out = counts, phrase_view, len(dish) > 0
        which, member = counts.members_of(dish)
        role_of, cell = take(counts.member_role, member), take(counts.member_cell, member)
        self.words: dict[int, HeldOut] = {}
        fold = torch.zeros_like(counts.lexicon.length)
        for role, cache in counts.word_caches.items():
            own = true_indices(role_of == role)
            item = take(which, own)
            view = HeldOut(cache.levels[0], take(cell, own), take(owner, item), take(tables, item))
            fold.scatter_reduce_(0, counts.cell_word[role], view.sole_owner_fold, "amax")
            self.words[role] = view
        self.spelling = counts.spelling.without(fold)
        # One walk finds words and phrases, since every phrase ends in a word.
        strings = counts.lexicon.followed_by(counts.yields[1]) if phrase_view else counts.lexicon
        self.entries = KeyTable(strings.key)  # one string of phones may have several analyses
        self.lexicon = Lexicon(strings.select(self.entries.example), counts.chains)

    @cached_property
    def dishes_by_entry(self) -> Occurrences:
        entry = self.entries.index[len(self.counts.lexicon) :]
        return Occurrences(indices_of(entry), entry, len(self.entries))

    def is_new(self, tokens: Tokens, owner: Int[Tensor, "tokens"]) -> Bool[Tensor, "tokens"]:
        key = pair_key(chain_key(tokens.chain), tokens.words.key)
        masses = [view.mass(view.restaurant.cells.find(key), owner) for view in self.words.values()]
        return torch.stack(masses).sum(0) == 0

    def word_graph(self, spans: Spans, inverse_temperature: float) -> WordGraph:
        return PhraseGraph(self, spans, inverse_temperature).build()

    def log_prob(
        self, tokens: Tokens, pieces: Pieces, learning: bool = False
    ) -> tuple[Float[Tensor, "owned_tokens"], Float[Tensor, "pieces"]]:
        """For new data only. A word's share of its phrase is found from the phrase's prefixes."""
        counts, phrases = self.counts, Phrases(tokens)
        root, nobody = chain_key(tokens.chain), torch.full_like(tokens.chain, -1)
        spelled = self.spelling.log_prob(tokens.words, torch.full_like(nobody, NO_FOLD))
        into, ending = phrases.steps()
        log_new = counts.transitions.log_prob(into)
        add_at(log_new, phrases.last, counts.transitions.log_prob(ending))
        for role, view in self.words.items():
            cell, context = view.restaurant.find(root, tokens.words.key)
            terms = view.mass(cell, nobody), *view.open_and_total(context, nobody)
            log_new += log_predictive(*terms, spelled).where(phrases.role == role, 0.0)

        prefixes = KeyTable(take(counts.phrases.prefix_key, counts.member_token))
        cache, log_new = counts.restaurant, phrases.running_total(log_new.double())
        mass = segment_sum(take(cache.mass, counts.member_dish), prefixes.index, len(prefixes) + 1)
        mass, context = take(mass, prefixes.find(phrases.prefix_key)), cache.contexts.find(root)
        open_mass, total = take(cache.open_mass, context), take(cache.total, context)
        log_prefix = log_predictive(mass, open_mass, total, log_new).float()
        log_word = log_prefix - shifted(log_prefix, 1, 0.0) * (phrases.position > 0)

        owner = pieces.owner(tokens)
        owned = true_indices(owner >= 0)
        log_step = log_word + take(counts.stopping.log_go_on, tokens.chain) * phrases.is_last
        whole = take(counts.stopping.log_stop_instead, pieces.chain) * pieces.ends_utterance
        whole = segment_sum(take(log_step, owned).double(), take(owner, owned), len(pieces)) + whole
        return take(log_word, owned), whole


class PhraseGraph:
    def __init__(self, views: PhrasePredictor, spans: Spans, inverse_temperature: float) -> None:
        self._views, self._counts = views, views.counts
        self._spans, self._batch, self._beta = spans, spans.batch, inverse_temperature
        roles, nodes = self._counts.roles, len(spans.batch)
        self._begins = {role: index * nodes for index, role in enumerate(roles)}
        self._ends = {role: index * nodes for index, role in enumerate((*roles, EDGE), len(roles))}
        self._origin = self._ends[EDGE] + nodes
        self._node = indices_of(spans.symbol)
        self._edge_dish = self._node[:0]  # of each edge that is a cached phrase
        self._known: dict[int, tuple[Matches, Int[Tensor, "edges"]]] = {}

    def _log_backoff_and_total(self, view: HeldOut) -> tuple[Float[Tensor, "nodes"], ...]:
        batch, chain = self._batch, self._batch.pieces.chain
        open_mass, total = view.root_open_and_total(chain, batch.owner[: len(chain)])
        return take((open_mass / total).log(), batch.piece), take(total.log(), batch.piece)

    def build(self) -> WordGraph:
        counts, batch, spans = self._counts, self._batch, self._spans
        fold = fold_of(batch.owner, self._views.holds_out)
        weight = spans.weighted(spelled_spans(self._views.spelling, spans, fold), self._beta)
        matches = self._views.lexicon.match(spans).by_end()
        layers = [self._word_ends(role, matches, weight) for role in counts.roles]

        log_go_on = take(counts.stopping.log_go_on, batch.chain)
        log_new_phrase, cached = log_go_on, None
        if view := self._views.phrases:
            log_backoff, log_total = self._log_backoff_and_total(view)
            log_new_phrase = log_go_on + log_backoff
            cached = self._cached_phrases(view, matches, log_go_on - log_total)
        layers.append(self._phrase_ends(cached))
        layers += [self._follow(role, self._begins[role], log_new_phrase) for role in counts.roles]
        graph = Graph(layers, batch.final + self._ends[EDGE])
        return WordGraph(graph, [None] * len(layers), self._transcribe)

    def _word_ends(
        self, role: int, words: Matches, span_weight: Float[Tensor, "rows nodes"]
    ) -> Layer:
        view, spans, batch = self._views.words[role], self._spans, self._batch
        log_backoff, log_total = self._log_backoff_and_total(view)
        cell_entry = take(self._views.entries.index, self._counts.cell_word[role])
        entry_cell = torch.full_like(self._views.entries.keys, len(cell_entry))
        cell = take(entry_cell.scatter_(0, cell_entry, indices_of(cell_entry)), words.entry)
        match = true_indices(cell < len(cell_entry))
        end = take(words.end, match)
        log_mass = view.mass(take(cell, match), take(batch.owner, end)).log_()
        weight = take(spans.sound(words), match) + self._beta * (log_mass - take(log_total, end))
        self._known[role] = words, match

        start = spans.start
        if role != CONTENT:
            start, span_weight = start[:LONGEST_FUNCTION_WORD], span_weight[:LONGEST_FUNCTION_WORD]
            span_weight = span_weight.masked_fill(self._is_too_long(len(start)), -torch.inf)
        source = start + self._begins[role] if self._begins[role] else start
        edges = Edges(take(words.start, match) + self._begins[role], end, weight)
        span_weight = torch.add(span_weight, log_backoff, alpha=self._beta)
        return Layer(self._ends[role], batch.time_offsets, source, span_weight, edges, True)

    def _is_too_long(self, rows: int) -> Bool[Tensor, "rows nodes"]:
        is_vowel = take(self._counts.spelling.alphabet.is_vowel, self._spans.symbol).float()
        return self._spans.sums(lambda _, nodes: is_vowel[nodes], rows=rows) > 1

    def _cached_phrases(
        self, view: HeldOut, matches: Matches, log_scale: Float[Tensor, "nodes"]
    ) -> Edges:
        batch = self._batch
        match, self._edge_dish = self._views.dishes_by_entry.sites(matches.entry)
        if batch.closed is not None:
            log_scale = log_scale.masked_fill(batch.closed, -torch.inf)
        self._known[EDGE] = matches, match
        end = take(matches.end, match)
        log_prob = view.mass(self._edge_dish, take(batch.owner, end)).log_() + take(log_scale, end)
        weight = take(self._spans.sound(matches), match) + self._beta * log_prob
        if (cue := self._spans.token_cue) is not None:
            which, arc, mark = self._marks(matches, match, self._edge_dish)
            is_inner = (mark > 0) & (mark & PHRASE_END == 0)
            add_at(weight, which, take(cue, take(batch.target, arc)) * is_inner)
        return Edges(take(matches.start, match) + self._ends[EDGE], end, weight)

    def _marks(
        self, phrases: Matches, match: Int[Tensor, "edges"], dish: Int[Tensor, "edges"]
    ) -> tuple[Int[Tensor, "phones"], ...]:
        """For each phone of some cached phrases: which of them it is in, its arc, and its mark."""
        which, position, arc = phrases.phone_arcs(match)
        phone = take(take(self._counts.yields[0], dish), which) + position
        return which, arc, take(self._counts.phrases.tokens.phone_mark, phone)

    def _follow(self, later: int, first_state: int, log_new_phrase: Tensor | float = 0.0) -> Layer:
        """The states that follow the end of a word or of a phrase, at the same node."""
        earlier_roles, batch = predecessors(later, self._counts.roles), self._batch
        weights = [
            self._counts.transitions.log_prob(Transitions.step(batch.chain, earlier, later))
            + (log_new_phrase if earlier == EDGE else 0.0)
            for earlier in earlier_roles
        ]
        source = torch.stack([self._node + self._ends[earlier] for earlier in earlier_roles])
        return Layer(first_state, batch.time_offsets, source, torch.stack(weights).mul_(self._beta))

    def _phrase_ends(self, cached: Edges | None) -> Layer:
        layer, pieces = self._follow(EDGE, self._ends[EDGE]), self._batch.pieces
        if (closed := self._batch.closed) is not None:
            layer.weight.masked_fill_(closed, -torch.inf)
        layer.source[0, : len(pieces)] = self._origin
        log_stop = take(self._counts.stopping.log_stop_instead, pieces.chain)
        layer.weight[0, : len(pieces)] = log_stop * pieces.ends_utterance
        return Layer(layer.first_state, layer.time_offsets, layer.source, layer.weight, cached)

    def _transcribe(self, steps: list[Steps], paths: PathWriter) -> None:
        roles = self._counts.roles
        for role, taken in zip(roles, steps, strict=False):
            mark, (words, match) = word_mark(role), self._known[role]
            paths.add_new_words(taken.state, taken.row, mark)
            paths.add_known_words(words, take(match, taken.edge), mark)
        phrase_ends = steps[len(roles)]
        paths.add_marks(phrase_ends.state, PHRASE_END)
        if EDGE in self._known:
            phrases, match = self._known[EDGE]
            chosen = (take(part, phrase_ends.edge) for part in (match, self._edge_dish))
            _, arc, mark = self._marks(phrases, *chosen)
            paths.add_arcs(arc)
            paths.add_marks(take(self._batch.target, arc), mark)
