"""One level of a phone n-gram, read along every node of a lattice at once."""

from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.plugin import Folded, StepTable, indices_of, padded, take


class Prediction(NamedTuple):
    phone: Float[Tensor, "nodes"]  # the probability of the phone that ends at each node
    end: Float[Tensor, "nodes"]  # and of the word's ending there


class LevelReader:
    """Contexts are followed from cell to cell, so nothing is hashed."""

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
