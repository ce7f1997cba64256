"""Dividing a corpus into the pieces that are resampled, and those into batches."""

import torch
from torch import Tensor

from jointseg.kernels.ragged import indices_of, sum_before_in_group, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.pieces import Pieces
from jointseg.model.segmentation import PHRASE_END, Segmentation

LONG_UTTERANCE = 128
CUT_SPACING = 48


def given_words(segmentation: Segmentation) -> Pieces:
    """Each word is a piece, and no other boundary is allowed."""
    tokens = segmentation.tokens
    return Pieces.ending_at(tokens, torch.ones_like(tokens.is_last), segmentation.mark == 0)


def cut_long_utterances(
    segmentation: Segmentation, random: Random, longest: int | None = None, shift: int | None = None
) -> Pieces:
    """Otherwise a corpus on one line would have no counts left to learn from.

    From evenly spaced places, scan to the next boundary and cut there. The places scanned over
    stay closed for the sweep, so any new sample would give the same cuts, and there is no bias.
    Where arcs pass over every such place, the sweep also needs the lattice to be `confined`.
    """
    nodes, longest = segmentation.nodes, longest or LONG_UTTERANCE
    if nodes.longest <= longest:
        return Pieces.whole(nodes)
    tokens = segmentation.tokens
    length = take(take(nodes.depth, nodes.offsets[1:] - 1), nodes.utterance)
    inside = (nodes.depth > 0) & (nodes.depth < length)
    shifted_depth = nodes.depth + (random.integers(CUT_SPACING) if shift is None else shift)
    block = shifted_depth // CUT_SPACING
    # Only half of a block is scanned, so that a stretch with no boundary can still get one.
    inside &= shifted_depth % CUT_SPACING < (CUT_SPACING + 1) // 2
    place = true_indices((length > longest) & inside & (block > 0))
    group = take(nodes.utterance, place) * (nodes.longest + 2) + take(block, place)
    is_shared = take(nodes.on_every_path, place)  # a cut there holds no path back
    usable = true_indices(is_shared | ~torch.isin(group, group[is_shared]))
    place, group = take(place, usable), take(group, usable)
    is_boundary = take(segmentation.mark, place) & PHRASE_END > 0
    scanned = sum_before_in_group(is_boundary.long(), group) == 0
    closed = torch.zeros_like(inside).index_fill_(0, place[scanned & ~is_boundary], True)
    is_cut = torch.zeros_like(inside).index_fill_(0, place[scanned & is_boundary], True)
    return Pieces.ending_at(tokens, tokens.is_last | take(is_cut, tokens.end_node), closed)


def confined(lattice: PhoneLattice, nodes: Nodes, pieces: Pieces) -> PhoneLattice:
    """Only the paths that pass through every cut. The pieces must cover the corpus."""
    is_whole = lattice.log_share is None or pieces.closed is None
    if is_whole or take(nodes.on_every_path, pieces.first_node).all():
        return lattice
    start = take(pieces.first_node, take(pieces.node_owner(len(nodes)), lattice.target))
    return lattice.restricted(lattice.source >= start, pieces.first_node, pieces.last_node)


def deal(pieces: Pieces, batches: int, random: Random) -> list[Pieces]:
    """Random batches that each have an even share of every chain."""
    if batches == 1:
        return [pieces]
    order = random.permutation(len(pieces))
    rank = sum_before_in_group(torch.ones_like(order), take(pieces.chain, order))
    batch: Tensor = torch.empty_like(order).scatter_(0, order, rank % batches)
    chosen = (indices_of(batch)[batch == number] for number in range(batches))
    return [pieces.select(index) for index in chosen if len(index)]
