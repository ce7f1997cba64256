"""The unigram or bigram events that type-level edits would remove and add."""

from collections.abc import Sequence

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, chain_key
from jointseg.kernels.ragged import indices_of, padded, segment_count, shifted, take, true_indices
from jointseg.model.composition import Cache
from jointseg.model.edits import Edits
from jointseg.model.restaurants.gain import Changes
from jointseg.model.restaurants.held_out import FOLDS, NO_FOLD
from jointseg.model.spelling import Spelling
from jointseg.model.strings import Strings

# Some sites; then for every site, an event's item and, in a bigram, the item before it.
_Events = tuple[Int[Tensor, "sites"], ...]


class EditEvents:
    def __init__(self, edits: Edits, spelling: Spelling, lexicon: Strings, top: Cache) -> None:
        """`lexicon` is what the spelling has counted."""
        self._edits, self._top, tokens, rule = edits, top, edits.tokens, edits.site_rule
        self._candidate = take(edits.candidate, rule)
        self._first, self._last = edits.site_token, edits.site_last
        self._had_two = true_indices(self._last > self._first)
        self._has_two = true_indices(take(edits.has_two_words, rule))

        # A word is spelled without its own help, and a new one without that of a word it replaces.
        known = KeyTable(lexicon.key)
        fold = indices_of(lexicon.length) % FOLDS
        spelling = spelling.without(fold)
        log_known = padded(take(spelling.log_prob(lexicon, fold), known.example), 0.0)
        token_word = known.find(tokens.words.key)
        frequency = torch.bincount(token_word)
        first, last = take(token_word, edits.old_tokens).view(2, -1)
        source = first.where(take(frequency, first) <= take(frequency, last), last)
        new_word = known.find(edits.new_words.key)
        log_new = take(log_known, new_word)
        unknown = true_indices(new_word == len(known))
        distinct = KeyTable(take(edits.new_words.key, unknown))
        example = take(unknown, distinct.example)
        vanishes = segment_count(rule, len(source)) == take(frequency, source)
        rule_fold = take(fold, take(known.example, source)).where(vanishes, NO_FOLD)
        new_fold = take(rule_fold.repeat(2), example)
        spelled = spelling.log_prob(edits.new_words.select(example), new_fold)
        log_new.scatter_(0, unknown, take(spelled, distinct.index))

        # Items are the tokens, then the new words, then each chain's utterance edge.
        edge_key = chain_key(torch.arange(tokens.chains, device=rule.device))
        self._key = torch.cat([tokens.words.key, edits.new_words.key, edge_key])
        log_edge = log_new.new_zeros(tokens.chains)
        self._log_spelling = torch.cat([take(log_known, token_word), log_new, log_edge])
        self._new_first = rule + len(tokens)
        self._new_last = self._new_first + len(edits.cut)
        self._edge = take(tokens.chain, self._first) + len(tokens) + len(log_new)

    def unigrams(self, weights: list[Float[Tensor, "sites"]] | None = None) -> Changes:
        """Weights count the customers of each site's old first and last word, then its new ones."""
        every = indices_of(self._first)
        removed = [(every, self._first), (self._had_two, self._last)]
        added = [(every, self._new_first), (self._has_two, self._new_last)]
        changes = self._changes(removed, added, 0.0)
        if weights is not None:
            sites = (entry[0] for entry in removed + added)
            changes.customers.mul_(torch.cat([*map(take, weights, sites)]))
        return changes

    def bigrams(self, log_word_share: float) -> Changes:
        tokens, first, last = self._edits.tokens, self._first, self._last
        is_first, is_last = take(tokens.is_first, first), take(tokens.is_last, last)
        before, after = self._edge.where(is_first, first - 1), self._edge.where(is_last, last + 1)
        # Where two sites touch, the event between them belongs to the second.
        touches = (shifted(last, 1, -2) == before) & (self._candidate == self._candidate.roll(1))
        new_before = self._new_last.roll(1).where(touches, before)
        every, free = indices_of(first), true_indices(~shifted(touches, -1, False))
        removed = [(every, first, before), (self._had_two, last, first), (free, after, last)]
        added = [
            (every, self._new_first, new_before),
            (self._has_two, self._new_last, self._new_first),
            (free, after, self._new_last),
        ]
        return self._changes(removed, added, log_word_share)

    def _changes(
        self, removed: Sequence[_Events], added: Sequence[_Events], log_word_share: float
    ) -> Changes:
        entries = [*removed, *added]
        site = torch.cat([entry[0] for entry in entries])
        item, *context = (
            torch.cat([take(entry[column], entry[0]) for entry in entries])
            for column in range(1, len(entries[0]))
        )
        customers = torch.ones_like(site, dtype=torch.float64)
        customers[: sum(len(entry[0]) for entry in removed)] = -1
        tokens, first = self._edits.tokens, take(self._first, site)
        node, chain = take(tokens.end_node, first), take(tokens.chain, first)
        previous = take(self._key, context[0]) if context else chain
        context_keys = self._top.contexts(tokens.nodes, node, chain, previous)
        log_base = take(self._log_spelling, item) + log_word_share
        candidate = take(self._candidate, site)
        return Changes(candidate, context_keys, take(self._key, item), log_base, customers)
