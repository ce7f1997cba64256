"""The steps of an automaton: from a state, on a symbol, to a number."""

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.keys import KeyIndex, pair_key
from jointseg.kernels.ragged import padded, take

# Plain indexing is five times faster than hashing, but a large alphabet would make its table huge.
_DENSE_CELLS_PER_STEP, _DENSE_CELLS_AT_LEAST = 128, 1 << 16


class StepTable:
    """Tensors are 32-bit, which makes a CPU's arithmetic on them several times faster."""

    def __init__(
        self,
        states: int,
        symbols: int,
        state: Int[Tensor, "steps"],
        symbol: Int[Tensor, "steps"],
        result: Int[Tensor, "steps"],
        otherwise: int,
    ) -> None:
        self._symbols, self._index = symbols, None
        affordable = max(_DENSE_CELLS_PER_STEP * len(state), _DENSE_CELLS_AT_LEAST)
        if states * symbols < min(affordable, 2**31):
            self._result = state.new_full((states * symbols,), otherwise, dtype=torch.int32)
            self._result.scatter_(0, torch.add(symbol, state, alpha=symbols), result.int())
        else:
            self._index = KeyIndex(pair_key(state, symbol))
            self._result = padded(result.int(), otherwise)

    def __call__(
        self, state: Int[Tensor, "items"], symbol: Int[Tensor, "items"]
    ) -> Int[Tensor, "items"]:
        if self._index is None:
            return take(self._result, torch.add(symbol, state, alpha=self._symbols))
        return take(self._result, self._index.find(pair_key(state.long(), symbol.long())))
