"""The word lattices of unigram and bigram models, from weighted spans and matches.

A bigram is factored as P(w | u) = seen(u, w) + backoff(u) P(w). Each node keeps one sum for all
paths that back off there, so only pairs of words that have been seen together need an edge.
"""

from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.graph import Edges, Graph, Layer, Steps
from jointseg.kernels.pairs import find_pairs
from jointseg.kernels.ragged import indices_of, offsets_from, segment_count, take, true_indices
from jointseg.model.lattices.matches import Matches
from jointseg.model.lattices.spans import Spans
from jointseg.model.lattices.word_graph import PathWriter, WordGraph
from jointseg.model.restaurants.held_out import HeldOut
from jointseg.model.segmentation import FULL_BOUNDARY


class WordArcs(NamedTuple):
    matches: Matches
    log_sound: Float[Tensor, "matches"]  # all of a weight that is not the language model's
    log_unigram: Float[Tensor, "matches+pieces"]  # also of each piece's right neighbour


def unigram_graph(
    spans: Spans,
    span_weight: Float[Tensor, "rows nodes"],
    known: Matches,
    known_weight: Float[Tensor, "matches"],
    log_stop: Float[Tensor, "pieces"],
) -> WordGraph:
    batch, starts = spans.batch, indices_of(log_stop)
    edges = Edges(
        torch.cat([torch.full_like(starts, len(batch)), known.start]),
        torch.cat([starts, known.end]),
        torch.cat([log_stop, known_weight]),
    )

    def transcribe(steps: list[Steps], paths: PathWriter) -> None:
        match = steps[0].edge - len(starts)
        paths.add_known_words(known, match[match >= 0], FULL_BOUNDARY)
        paths.add_new_words(steps[0].state, steps[0].row, FULL_BOUNDARY)

    layer = Layer(0, batch.time_offsets, spans.start, span_weight, edges, rows_are_lengths=True)
    return WordGraph(Graph([layer], batch.final), [None], transcribe)


def bigram_graph(
    bigram: HeldOut,
    dish_key: Int[Tensor, "dishes"],
    group: Int[Tensor, "pieces"] | None,
    spans: Spans,
    span_weight: Float[Tensor, "rows nodes"],
    words: WordArcs,
    inverse_temperature: float,
) -> WordGraph:
    """The word states are each piece's left neighbour, the matches, and its right neighbour.

    All but the right neighbours arrive at a node, and all but the left ones leave from one.
    A piece's `group` is added to a word's key to make it a context.
    """
    batch, pieces, known = spans.batch, spans.batch.pieces, words.matches
    log_unigram = words.log_unigram
    nodes, starts, contexts = len(batch), indices_of(pieces.chain), bigram.restaurant.contexts
    known_key = take(dish_key, known.entry)
    arriving_key = torch.cat([pieces.left_key, known_key])
    arrives_at = torch.cat([starts, known.end])
    leaving_key = torch.cat([known_key, pieces.right_key])
    leaves_from = torch.cat([known.start, batch.final])
    if group is None:
        known_context = take(contexts.find(dish_key), known.entry)
        context = torch.cat([contexts.find(pieces.left_key), known_context])
    else:
        context = contexts.find(arriving_key.add_(take(group, take(batch.piece, arrives_at))))
    owner = take(batch.owner, arrives_at)
    log_open, log_total = (part.log_() for part in bigram.open_and_total(context, owner))
    log_sound = torch.cat([words.log_sound, words.log_sound.new_zeros(len(pieces))])

    first_arrival = offsets_from(segment_count(arrives_at, nodes))
    first, second, cell = find_pairs(
        bigram.restaurant.cells, arriving_key, first_arrival, leaving_key, leaves_from
    )
    log_pair = bigram.mass(cell, take(owner, first)).log_()
    if inverse_temperature != 1:  # what the tempered sum has beyond the tempered back-off
        unseen = take(log_open, first) + take(log_unigram, second)
        whole = inverse_temperature * torch.logaddexp(log_pair, unseen)
        log_pair = whole + (-torch.expm1(inverse_temperature * unseen - whole)).log()
    log_pair += take(log_sound, second) - inverse_temperature * take(log_total, first)

    states = len(arrives_at) + len(pieces)
    origin = nodes + states
    pairs = Edges(first + nodes, second + len(pieces), log_pair)
    log_word = log_sound + inverse_temperature * log_unigram
    word_layer = Layer(
        first_state=nodes,
        time_offsets=[*take(first_arrival, starts.new_tensor(batch.time_offsets)).tolist(), states],
        source=torch.cat([torch.full_like(starts, origin), leaves_from])[None],
        weight=torch.cat([log_word.new_zeros(len(pieces)), log_word])[None],
        edges=pairs,
    )
    log_backoff = inverse_temperature * (log_open - log_total)
    backoffs = Edges(indices_of(arrives_at) + nodes, arrives_at, log_backoff)
    node_layer = Layer(0, batch.time_offsets, spans.start, span_weight, backoffs, True)

    def transcribe(steps: list[Steps], paths: PathWriter) -> None:
        at_words, at_nodes = steps
        match = true_indices(at_words.is_visited[len(pieces) : -len(pieces)])
        paths.add_known_words(known, match, FULL_BOUNDARY)
        paths.add_new_words(at_nodes.state, at_nodes.row, FULL_BOUNDARY)

    graph = Graph([word_layer, node_layer], starts + (origin - len(pieces)))
    return WordGraph(graph, [torch.cat([arrives_at, starts]), None], transcribe)
