"""Which categories the lexicon puts between which neighbours.

A new word is tried with one category for each vowel. Drawn by an unclear sound alone, that is
seldom one that the spelling likes, and rare words then lose to strings of frequent ones.
"""

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import normalize

from jointseg.kernels.ragged import take
from jointseg.model.categories.vowels import Vowels, sums_by
from jointseg.model.segmentation import Segmentation

_SMOOTHING = 10.0  # in words


def log_habits(
    vowels: Vowels, present: Segmentation, columns: Int[Tensor, "columns"]
) -> Float[Tensor, "chains vowels columns"]:
    """Each word counts once, however often it is said."""
    (sides, frame), words = vowels.frames, vowels.in_words(present)
    cell = frame * len(columns) + torch.searchsorted(columns, vowels.category(present))
    part = 1 / take(words.size, words.slot.view(-1)).view_as(cell)
    count = sums_by(cell, sides.shape[1] * len(columns), part[..., None])
    count = count.view(len(cell), -1, len(columns))

    def chances(count: Tensor, usual: Tensor) -> Float[Tensor, "chains #frames columns"]:
        return normalize(count + _SMOOTHING * normalize(usual, p=1, dim=-1), p=1, dim=-1)

    overall = chances(count.sum(1, keepdim=True), torch.ones_like(count[:, :1]))
    left, right = (
        chances(sums_by(side, vowels.contexts, count), overall).index_select(1, side)
        for side in sides
    )
    return chances(count, left * right / overall).log().index_select(1, frame)
