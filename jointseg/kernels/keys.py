"""64-bit keys for strings and pairs, and tables that index them.

A string's key is a polynomial in random codes of its symbols, so it needs no dictionary, and
extending a string is one multiplication and one addition. Two different strings share a key with
a probability near 2**-64.
"""

from functools import cache, cached_property

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import (
    offsets_from,
    padded,
    segment_count,
    stable_order,
    take,
    true_indices,
)

# Odd, and otherwise arbitrary. Stored runs hold keys, so these are part of the file format.
_STRING_BASE = 0x2545F4914F6CDD1D
_PAIR_BASE = 0x5851F42D4C957F2D
_SPREADER = 0x369DEA0F31A53F85
_LARGEST = torch.iinfo(torch.int64).max


def scramble(values: Int[Tensor, "*shape"]) -> Int[Tensor, "*shape"]:
    """Map integers to keys that look random."""
    keys = (values + _PAIR_BASE) * _SPREADER
    keys = (keys ^ (keys >> 31)) * _STRING_BASE
    return (keys ^ (keys >> 29)) * _PAIR_BASE


def pair_key(first: Int[Tensor, "*shape"], second: Int[Tensor, "*shape"]) -> Int[Tensor, "*shape"]:
    """The key of an ordered pair, of keys or of indices."""
    return torch.add(second * _SPREADER, first, alpha=_PAIR_BASE)


def uniform_from(keys: Int[Tensor, "*shape"]) -> Float[Tensor, "*shape"]:
    """A number strictly between 0 and 1 that depends on its key alone, not on its neighbours."""
    return ((scramble(keys) >> 41).float() + (2**22 + 0.5)) * 2.0**-23


def chain_key(chain: Int[Tensor, "*shape"]) -> Int[Tensor, "*shape"]:
    """The key of the utterance edge, and of the empty context, in each chain."""
    return scramble(-1 - chain) | 1


def symbol_code(
    symbol: Int[Tensor, "*shape"], chain: Int[Tensor, "*shape"]
) -> Int[Tensor, "*shape"]:
    """The key of a one-symbol string. Chains share no keys, so one table can serve them all."""
    return scramble(symbol + (chain << 32))


@cache
def place_value(distance: int) -> int:
    """The factor on the code of a symbol that stands this far from the end of a string."""
    return (pow(_STRING_BASE, distance, 2**64) + 2**63) % 2**64 - 2**63


def place_values(distance: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
    longest = int(distance.max()) if len(distance) else 0
    powers = distance.new_full((longest + 1,), _STRING_BASE)
    powers[0] = 1
    return take(powers.cumprod(0), distance)


class KeyTable:
    """Numbers the distinct keys among some items, and looks other keys up."""

    def __init__(self, item_keys: Int[Tensor, "items"]) -> None:
        order = stable_order(item_keys)
        ordered = take(item_keys, order)
        is_new = ordered != ordered.roll(1)
        is_new[:1] = True
        starts = true_indices(is_new)
        self.keys: Int[Tensor, "keys"] = take(ordered, starts)
        self.example: Int[Tensor, "keys"] = take(order, starts)  # the first item with each key
        self.index: Int[Tensor, "items"] = torch.empty_like(order).scatter_(
            0, order, is_new.cumsum(0).sub_(1)
        )

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _buckets(self) -> tuple[int, Int[Tensor, "buckets+1"], Int[Tensor, "keys+1"]]:
        """Keys are evenly spread, so their top bits nearly give their place in sorted order."""
        bits = len(self).bit_length() + 2
        sizes = segment_count(_top_bits(self.keys, bits), 2**bits)
        return bits, offsets_from(sizes), padded(self.keys, _LARGEST)

    def find(self, queries: Int[Tensor, "queries"]) -> Int[Tensor, "queries"]:
        """Each query's number, or `len(self)` if it is absent. Constant time on average."""
        bits, bucket_start, keys = self._buckets
        place = take(bucket_start, _top_bits(queries, bits))
        place += take(keys, place) < queries
        found = take(keys, place)
        crowded = true_indices(found < queries)
        searched = torch.searchsorted(keys, take(queries, crowded))
        place.scatter_(0, crowded, searched)
        found.scatter_(0, crowded, take(keys, searched))
        return place.sub_(len(self)).mul_(found == queries).add_(len(self))


def _top_bits(keys: Int[Tensor, "items"], bits: int) -> Int[Tensor, "items"]:
    return (keys >> (64 - bits)).add_(2 ** (bits - 1))
