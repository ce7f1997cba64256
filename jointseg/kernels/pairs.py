"""Joining the arcs into each node with the arcs out of it."""

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.ragged import blocks, expand_ranges, take, true_indices

# In a dense lattice, pairs outnumber arcs a hundredfold. A CPU wants them to fit its cache.
PAIRS_AT_A_TIME = {"cpu": 1 << 19, "cuda": 1 << 26}


def find_pairs(
    table: KeyTable,
    arriving_key: Int[Tensor, "arriving"],
    first_arrival: Int[Tensor, "nodes+1"],
    leaving_key: Int[Tensor, "leaving"],
    leaves_from: Int[Tensor, "leaving"],
) -> tuple[Int[Tensor, "pairs"], Int[Tensor, "pairs"], Int[Tensor, "pairs"]]:
    """The arcs that meet at a node and whose pair of keys is in the table.

    Returns each pair's arriving arc, its leaving arc (in ascending order) and its table entry.
    """
    start, count = take(first_arrival, leaves_from), take(first_arrival.diff(), leaves_from)
    nothing = leaves_from.new_zeros(())
    left, right = pair_key(arriving_key, nothing), pair_key(nothing, leaving_key)
    found = []
    for block in blocks(count, PAIRS_AT_A_TIME[count.device.type]):
        second, first = expand_ranges(start[block], count[block])
        entry = table.find(take(left, first).add_(take(right[block], second)))
        known = true_indices(entry < len(table))
        found.append((take(first, known), take(second, known) + block.start, take(entry, known)))
    first, second, entry = map(torch.cat, zip(*found, strict=True))
    return first, second, entry
