"""Ragged arrays: flat values, with a segment index or offsets to say which belong together."""

import math
from itertools import pairwise

import torch
from jaxtyping import Float, Int, Shaped
from torch import Tensor

LOG2_E = math.log2(math.e)
# From this length torch sorts integers by radix, which pays even for mostly padding.
_RADIX_SORT_LENGTH = 32768


def take(
    values: Shaped[Tensor, "items *rest"], index: Int[Tensor, "picks"]
) -> Shaped[Tensor, "picks *rest"]:
    """`values[index]`, at several times the speed."""
    return values.index_select(0, index)


def exp(values: Float[Tensor, "*shape"]) -> Float[Tensor, "*shape"]:
    """`values.exp()` on a CPU is four times slower, and twenty times where the result is tiny."""
    return (values * LOG2_E).exp2_()


def true_indices(mask: Shaped[Tensor, "items"]) -> Int[Tensor, "true"]:
    return mask.nonzero().squeeze(1)


def indices_of(values: Shaped[Tensor, "items *rest"]) -> Int[Tensor, "items"]:
    return torch.arange(values.shape[0], device=values.device)


def padded(values: Shaped[Tensor, "items *rest"], fill: float) -> Shaped[Tensor, "items+1 *rest"]:
    """Add a last entry, which is what a failed lookup reads."""
    return torch.constant_pad_nd(values, [0] * (2 * values.ndim - 1) + [1], fill)


def shifted(values: Shaped[Tensor, "items"], by: int, fill: float) -> Shaped[Tensor, "items"]:
    """Each item's neighbour: the one before it if `by` is 1, the one after it if -1."""
    return torch.constant_pad_nd(values, (by, -by), fill) if len(values) else values


def offsets_from(counts: Shaped[Tensor, "segments"]) -> Shaped[Tensor, "segments+1"]:
    is_unordered = counts.is_cuda and counts.dtype == torch.float64
    return torch.constant_pad_nd(_on_a_grid(counts) if is_unordered else counts, (1, 0)).cumsum(0)


def segment_count(segment: Int[Tensor, "items"], segments: int) -> Int[Tensor, "segments"]:
    """Unlike `bincount`, it does not wait for the device."""
    return segment_sum(torch.ones_like(segment), segment, segments)


def segment_sum(
    values: Shaped[Tensor, "items *rest"], segment: Int[Tensor, "items"], segments: int
) -> Shaped[Tensor, "segments *rest"]:
    terms = summable(values)
    totals = terms.new_zeros((segments, *values.shape[1:]))
    if values.ndim == 1:
        totals.scatter_add_(0, segment, terms)
    else:
        totals.index_add_(0, segment, terms)
    return totals if terms is values else totals.to(values.dtype)


def add_at(
    totals: Shaped[Tensor, "segments"],
    segment: Int[Tensor, "items"],
    values: Shaped[Tensor, "items"],
) -> Shaped[Tensor, "segments"]:
    """`totals.scatter_add_`, with the same result each time."""
    if values.is_cuda and values.is_floating_point():
        return totals.add_(segment_sum(values, segment, len(totals)))
    return totals.scatter_add_(0, segment, values)


def summable(values: Shaped[Tensor, "*shape"]) -> Shaped[Tensor, "*shape"]:
    """Terms whose sums do not depend on their order, in which a GPU's threads finish by chance.

    That costs far less than torch's deterministic mode, which sorts before every scatter.
    """
    if not (values.is_cuda and values.is_floating_point()):
        return values
    return _on_a_grid(values) if values.dtype == torch.float64 else values.double()


def _on_a_grid(values: Float[Tensor, "*shape"]) -> Float[Tensor, "*shape"]:
    """Rounded to the last bit of their total size, so that no sum of them need round."""
    size = torch.linalg.vector_norm(values.nan_to_num(0.0, 0.0, 0.0), 1)
    return values.add(size, alpha=4).sub_(size, alpha=4)


def segment_max(
    values: Shaped[Tensor, "items"], segment: Int[Tensor, "items"], segments: int, empty: float
) -> Shaped[Tensor, "segments"]:
    maxima = values.new_full((segments,), empty)
    return maxima.scatter_reduce_(0, segment, values, "amax", include_self=False)


def segment_log_softmax(
    log_weight: Float[Tensor, "items"], segment: Int[Tensor, "items"], segments: int
) -> Float[Tensor, "items"]:
    relative = log_weight - take(segment_max(log_weight, segment, segments, 0.0), segment)
    totals = segment_sum(exp(relative), segment, segments)
    return relative - take(totals.log(), segment)


def segment_of(offsets: Int[Tensor, "segments+1"]) -> Int[Tensor, "items"]:
    """The run that each item is in."""
    items = int(offsets[-1])
    return segment_count(offsets[1:], items + 1)[:items].cumsum_(0)


def expand_ranges(
    start: Int[Tensor, "ranges"], count: Int[Tensor, "ranges"]
) -> tuple[Int[Tensor, "members"], Int[Tensor, "members"]]:
    """Every member of every range, in order: which range it is in, and its value."""
    offsets = offsets_from(count)
    which = segment_of(offsets)
    return which, take(start - offsets[:-1], which).add_(indices_of(which))


def blocks(cost: Int[Tensor, "items"], budget: int) -> list[slice]:
    """Runs of items that each cost about the budget, or are one item that costs more."""
    running = cost.cumsum(0)
    limits = torch.arange(budget, max(budget, int(running[-1])), budget, device=cost.device)
    ends = dict.fromkeys([0, *torch.searchsorted(running, limits).tolist(), len(cost)])
    return [slice(*pair) for pair in pairwise(ends)]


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


def first_reaching(
    running: Float[Tensor, "items+1"],
    segment: Int[Tensor, "items"],
    offsets: Int[Tensor, "segments+1"],
    goal: Float[Tensor, "segments"],
) -> Int[Tensor, "segments"]:
    """In each run of items, the first at which a running total reaches the run's goal.

    Counting the items that fall short is many times faster than a binary search.
    """
    short = torch.lt(running[1:], take(goal, segment), out=torch.empty_like(segment))
    return offsets[:-1].scatter_add(0, segment, short).clamp_max_(offsets[1:] - 1)


def sample_segments(
    weight: Shaped[Tensor, "items"],
    segment: Int[Tensor, "items"],
    offsets: Int[Tensor, "segments+1"],
    uniform: Float[Tensor, "segments"],
) -> Int[Tensor, "segments"]:
    """Draw one item from each run of items, in proportion to its weight. No run may be empty."""
    running = offsets_from(weight.double())
    edges = take(running, offsets)
    goal = torch.lerp(edges[:-1], edges[1:], uniform.double())
    return first_reaching(running, segment, offsets, goal)
