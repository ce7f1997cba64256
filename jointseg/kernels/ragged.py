"""Ragged arrays: flat values, with a segment index or offsets to say which belong together."""

from itertools import pairwise

import torch
from jaxtyping import Bool, Float, Int, Shaped
from torch import Tensor

# exp() is many times slower where its result is subnormal, and so small a share is never drawn.
LOG_NEGLIGIBLE = -60.0
# From this length torch sorts integers by radix, which pays even for mostly padding.
_RADIX_SORT_LENGTH = 32768


def take(
    values: Shaped[Tensor, "items *rest"], index: Int[Tensor, "picks"]
) -> Shaped[Tensor, "picks *rest"]:
    """`values[index]`, at about twice the speed."""
    return values.gather(0, index) if values.ndim == 1 else values.index_select(0, index)


def true_indices(mask: Bool[Tensor, "items"]) -> Int[Tensor, "true"]:
    return mask.nonzero().squeeze(1)


def indices_of(values: Shaped[Tensor, "items *rest"]) -> Int[Tensor, "items"]:
    return torch.arange(len(values), device=values.device)


def padded(values: Shaped[Tensor, "items *rest"], fill: float) -> Shaped[Tensor, "items+1 *rest"]:
    """Add a last entry, which is what a failed lookup reads."""
    return torch.cat([values, values.new_full((1, *values.shape[1:]), fill)])


def shifted(values: Shaped[Tensor, "items"], by: int, fill: float) -> Shaped[Tensor, "items"]:
    """Each item's neighbour: the one before it if `by` is 1, the one after it if -1."""
    edge = values.new_full((min(1, len(values)),), fill)
    return torch.cat([edge, values[:-1]] if by == 1 else [values[1:], edge])


def offsets_from(counts: Shaped[Tensor, "segments"]) -> Shaped[Tensor, "segments+1"]:
    totals = counts.cumsum(0)
    return torch.cat([totals.new_zeros(1), totals])


def segment_count(segment: Int[Tensor, "items"], segments: int) -> Int[Tensor, "segments"]:
    return torch.bincount(segment, minlength=segments)


def segment_sum(
    values: Shaped[Tensor, "items *rest"], segment: Int[Tensor, "items"], segments: int
) -> Shaped[Tensor, "segments *rest"]:
    totals = values.new_zeros((segments, *values.shape[1:]))
    if values.ndim == 1:
        return totals.scatter_add_(0, segment, values)
    return totals.index_add_(0, segment, values)


def segment_max(
    values: Shaped[Tensor, "items"], segment: Int[Tensor, "items"], segments: int, empty: float
) -> Shaped[Tensor, "segments"]:
    maxima = values.new_full((segments,), empty)
    return maxima.scatter_reduce_(0, segment, values, "amax", include_self=False)


def segment_log_softmax(
    log_weight: Float[Tensor, "items"], segment: Int[Tensor, "items"], segments: int
) -> Float[Tensor, "items"]:
    relative = log_weight - take(segment_max(log_weight, segment, segments, 0.0), segment)
    totals = segment_sum(relative.clamp_min(LOG_NEGLIGIBLE).exp(), segment, segments)
    return relative - take(totals.log(), segment)


def expand_ranges(
    start: Int[Tensor, "ranges"], count: Int[Tensor, "ranges"]
) -> tuple[Int[Tensor, "members"], Int[Tensor, "members"]]:
    """Every member of every range, in order: which range it is in, and its value."""
    offsets = offsets_from(count)
    members = int(offsets[-1])
    which = segment_count(offsets[1:], members + 1)[:members].cumsum(0)
    return which, indices_of(which).add_(take(start - offsets[:-1], which))


def blocks(cost: Int[Tensor, "items"], budget: int) -> list[slice]:
    """Runs of items that each cost about the budget, or are one item that costs more."""
    _, sizes = (cost.cumsum(0) // budget).unique_consecutive(return_counts=True)
    return [slice(*ends) for ends in pairwise([0, *sizes.cumsum(0).tolist()])]


def stable_order(keys: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
    """The permutation that sorts the keys, with ties left in order."""
    missing = _RADIX_SORT_LENGTH - len(keys)
    if 0 < missing < 0.75 * _RADIX_SORT_LENGTH:
        padding = keys.new_full((missing,), torch.iinfo(keys.dtype).max)
        return torch.cat([keys, padding]).argsort(stable=True)[: len(keys)]
    return keys.argsort(stable=True)


def inverse_permutation(order: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
    return torch.empty_like(order).scatter_(0, order, indices_of(order))


def sum_before_in_group(
    values: Shaped[Tensor, "items"], group_key: Int[Tensor, "items"]
) -> Shaped[Tensor, "items"]:
    """For each item, the total over the earlier items that have its key."""
    order = stable_order(group_key)
    keys, before = take(group_key, order), offsets_from(take(values, order))[:-1]
    group_start = (indices_of(keys) * (keys != keys.roll(1))).cummax(0).values
    return take(before - take(before, group_start), inverse_permutation(order))


def sample_segments(
    weight: Float[Tensor, "items"],
    offsets: Int[Tensor, "segments+1"],
    uniform: Float[Tensor, "segments"],
) -> Int[Tensor, "segments"]:
    """Draw one item from each run of items, in proportion to its weight. No run may be empty."""
    running = offsets_from(weight.double())
    edges = take(running, offsets)
    choice = torch.searchsorted(running[1:], torch.lerp(edges[:-1], edges[1:], uniform.double()))
    return choice.clamp_(offsets[:-1], offsets[1:] - 1)
