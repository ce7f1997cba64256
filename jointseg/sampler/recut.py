"""Re-cutting moves: split a word, join a pair, or shift the boundary in a pair, everywhere."""

import torch
from jaxtyping import Bool, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.ragged import expand_ranges, indices_of, shifted, take, true_indices
from jointseg.model.counts import Search
from jointseg.model.edits import Edits, Occurrences
from jointseg.model.segmentation import Segmentation, Tokens
from jointseg.sampler.penalties import recut_toll

_SHIFTS = (-2, -1, 1, 2)


def recut(search: Search) -> Segmentation:
    counts = search.counts
    edits = recut_edits(search.segmentation.tokens, counts.joinable())
    winners = edits.winners(edits.scored(counts.score_edits) - recut_toll(edits, search))
    return winners.apply(search.segmentation, counts.cut_marks(winners))


def recut_edits(tokens: Tokens, joinable: Bool[Tensor, "tokens"]) -> Edits:
    """What occurs only once is left to the utterance-level sampler."""
    length = tokens.words.length
    words = Occurrences.of(tokens.types)
    repeated = true_indices(words.count > 1)
    places = take(length, take(words.example, repeated)) - 1
    which, split_cut = expand_ranges(torch.ones_like(places), places)
    split_kind = take(repeated, which)

    pairs = _pairs(tokens, joinable)
    pair_kind, pair_cut = _pair_rules(tokens, pairs)

    example = torch.cat([take(words.example, split_kind), take(pairs.example, pair_kind)])
    width = torch.cat([torch.ones_like(split_kind), torch.full_like(pair_kind, 2)])
    _, spelled = tokens.yields(example, example + width - 1)
    phones, chain = spelled.length, spelled.chain
    cut = torch.cat([split_cut, pair_cut])

    # A new boundary is only worth trying if it gives at least one word that is already there.
    halves = (
        spelled.substrings(spelled.offsets[:-1], cut, chain),
        spelled.substrings(spelled.offsets[:-1] + cut, phones - cut, chain),
    )
    is_known = [tokens.types.find(half.key) < len(tokens.types) for half in halves]
    tried = true_indices((cut == phones) | is_known[0] | is_known[1])
    is_split = tried < len(split_kind)
    split_rule, split_token = words.sites(take(split_kind, tried[is_split]))
    pair_rule, pair_token = pairs.sites(take(pair_kind, tried[~is_split] - len(split_kind)))
    return Edits(
        tokens,
        candidate_chain=take(chain, tried),
        candidate=indices_of(tried),
        example=take(example, tried),
        width=take(width, tried),
        spelled=spelled.select(tried),
        cut=take(cut, tried),
        site_rule=torch.cat([split_rule, pair_rule + is_split.sum()]),
        site_token=torch.cat([split_token, pair_token]),
    )


def _pairs(tokens: Tokens, joinable: Bool[Tensor, "tokens"]) -> Occurrences:
    key = pair_key(tokens.words.key, tokens.next_key)
    overlaps = (key == shifted(key, 1, 0)) & shifted(joinable, 1, False)  # as in "no no no"
    token = true_indices(joinable & ~overlaps)
    kinds = KeyTable(take(key, token))
    return Occurrences(token, kinds.index, len(kinds))


def _pair_rules(
    tokens: Tokens, pairs: Occurrences
) -> tuple[Int[Tensor, "rules"], Int[Tensor, "rules"]]:
    """Each rule's pair and new cut. A cut at the very end joins the two words."""
    kind = true_indices(pairs.count > 1)
    example = take(pairs.example, kind)
    left = take(tokens.words.length, example)[:, None]
    whole = left + take(tokens.words.length, example + 1)[:, None]
    shifted_cut = left + left.new_tensor(_SHIFTS)
    cut = torch.cat([whole, shifted_cut * (shifted_cut < whole)], dim=1)
    row, column = (cut > 0).nonzero().unbind(1)
    return take(kind, row), cut[row, column]
