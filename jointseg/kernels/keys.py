"""64-bit keys for strings and pairs, and tables that index them.

A string's key is a polynomial in random codes of its symbols, so it needs no dictionary, and
extending a string is one multiplication and one addition. Two different strings share a key with
a probability near 2**-62.
"""

from functools import cache

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import indices_of, take, true_indices

# Odd, and otherwise arbitrary. Stored runs hold keys, so these are part of the file format.
_STRING_BASE = 0x2545F4914F6CDD1D
_PAIR_BASE = 0x5851F42D4C957F2D
_SPREADER = 0x369DEA0F31A53F85
_EMPTY = torch.iinfo(torch.int64).max
_KEY_BITS = 2**62 - 1  # the rest are ignored, so that no key is negative or like an empty slot


def scramble(values: Int[Tensor, "*shape"]) -> Int[Tensor, "*shape"]:
    """Map integers to keys that look random."""
    keys = (values + _PAIR_BASE).mul_(_SPREADER)
    keys.bitwise_xor_(keys >> 31).mul_(_STRING_BASE)
    return keys.bitwise_xor_(keys >> 29).mul_(_PAIR_BASE)


def pair_key(first: Int[Tensor, "*#keys"], second: Int[Tensor, "*#keys"]) -> Int[Tensor, "*keys"]:
    """The key of an ordered pair, of keys or of indices."""
    return torch.add(second * _SPREADER, first, alpha=_PAIR_BASE)


def uniform_from(keys: Int[Tensor, "*shape"]) -> Float[Tensor, "*shape"]:
    """A number strictly between 0 and 1 that depends on its key alone, not on its neighbours."""
    return nth_uniform(scramble(keys), 0)


def nth_uniform(scrambled: Int[Tensor, "*shape"], draw: int) -> Float[Tensor, "*shape"]:
    """Further numbers from keys that already look random, each for one multiplication."""
    top_bits = (scrambled * place_value(draw)).bitwise_right_shift_(41)
    return top_bits.float().add_(2**22 + 0.5).mul_(2.0**-23)


def chain_key(chain: Int[Tensor, "*shape"]) -> Int[Tensor, "*shape"]:
    """The key of the utterance edge, and of the empty context, in each chain."""
    return scramble(-1 - chain) | 1


def symbol_code(
    symbol: Int[Tensor, "*#shape"], chain: Int[Tensor, "*#shape"]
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


class KeyIndex:
    """Finds one item with each key, always the same one. Lookups never wait for the device.

    It is a few hash tables, each for the keys that lost their slot in the one before. A slot is a
    key's low bits, and holds `key ^ item`. A query's XOR with it is therefore the item if the keys
    agree, and a huge number if not.
    """

    def __init__(self, item_keys: Int[Tensor, "items"]) -> None:
        self._items = item_keys.shape[0]
        self._tables: list[Int[Tensor, "slots"]] = []
        keys, item = item_keys & _KEY_BITS, indices_of(item_keys)
        slots = 1 << self._items.bit_length()
        self.found = found = self._add_table(keys, keys ^ item, 4 * slots)  # each item's own lookup
        while (lost := true_indices(found >= self._items)).numel():
            keys, item = _rehashed(take(keys, lost), len(self._tables)), take(item, lost)
            found = self._add_table(keys, keys ^ item, slots)
            self.found.scatter_(0, item, found)

    def _add_table(
        self, keys: Int[Tensor, "items"], content: Int[Tensor, "items"], slots: int
    ) -> Int[Tensor, "items"]:
        slot = keys & (slots - 1)
        table = keys.new_full((slots,), _EMPTY).scatter_reduce_(0, slot, content, "amin")
        self._tables.append(table)
        return take(table, slot).bitwise_xor_(keys)

    def find(self, queries: Int[Tensor, "queries"]) -> Int[Tensor, "queries"]:
        """An item with each query's key, or the number of items if there is none."""
        keys = queries & _KEY_BITS
        found = _probe(self._tables[0], keys).clamp_max_(self._items)
        for level, table in enumerate(self._tables[1:], start=1):
            keys = _rehashed(keys, level)
            found.clamp_max_(_probe(table, keys))
        return found


def _rehashed(keys: Int[Tensor, "items"], level: int) -> Int[Tensor, "items"]:
    """Each level folds other bits into the slot."""
    return (keys >> (27 * level % 43 + 1)).bitwise_xor_(keys)


def _probe(table: Int[Tensor, "slots"], keys: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
    return take(table, keys & (table.shape[0] - 1)).bitwise_xor_(keys)


class KeyTable:
    """Numbers the distinct keys among some items, and looks other keys up."""

    def __init__(self, item_keys: Int[Tensor, "items"]) -> None:
        self._items = items = KeyIndex(item_keys)
        self.example: Int[Tensor, "keys"] = true_indices(items.found == indices_of(item_keys))
        self.keys: Int[Tensor, "keys"] = take(item_keys, self.example)
        self._number = item_keys.new_full((len(item_keys) + 1,), len(self))
        self._number.scatter_(0, self.example, indices_of(self.example))
        self.index: Int[Tensor, "items"] = take(self._number, items.found)

    def __len__(self) -> int:
        return self.keys.shape[0]

    def find(self, queries: Int[Tensor, "queries"]) -> Int[Tensor, "queries"]:
        """Each query's number, or `len(self)` if it is absent."""
        return take(self._number, self._items.find(queries))
