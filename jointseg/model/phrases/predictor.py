"""The phrase model with fixed counts."""

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, chain_key, pair_key
from jointseg.kernels.ragged import segment_sum, shifted, take, true_indices
from jointseg.model.counts import Predictor
from jointseg.model.lattices.lexicon import Lexicon
from jointseg.model.lattices.spans import Spans
from jointseg.model.lattices.word_graph import WordGraph
from jointseg.model.phrases.counts import PhraseCaches, Phrases
from jointseg.model.phrases.graph import PhraseGraph
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.held_out import NO_FOLD, HeldOut
from jointseg.model.restaurants.restaurant import log_predictive
from jointseg.model.segmentation import Tokens

Departures = tuple[Int[Tensor, "items"], Int[Tensor, "items"], Float[Tensor, "items"]]


class PhrasePredictor(Predictor):
    def __init__(
        self, counts: PhraseCaches, phrase_view: HeldOut | None, leaving: Departures
    ) -> None:
        """`leaving` has the dishes whose tables are held out, their owners, and how many tables.

        Without a `phrase_view`, only new phrases are offered.
        """
        dish, owner, tables = leaving
        self.counts, self.phrases, self.holds_out = counts, phrase_view, len(dish) > 0
        which, member = counts.members_of(dish)
        role_of, cell = take(counts.member_role, member), take(counts.member_cell, member)
        self.words: dict[int, HeldOut] = {}
        fold = torch.zeros_like(counts.lexicon.length)
        for role, cache in counts.word_caches.items():
            own = true_indices(role_of == role)
            item = take(which, own)
            view = HeldOut(cache.levels[0], take(cell, own), take(owner, item), take(tables, item))
            fold.scatter_reduce_(0, counts.cell_word[role], view.sole_owner_fold, "amax")
            self.words[role] = view
        self.spelling = counts.spelling.without(fold)
        self.lexicon = Lexicon(counts.lexicon, counts.chains)

    def is_new(self, tokens: Tokens, owner: Int[Tensor, "tokens"]) -> Bool[Tensor, "tokens"]:
        key = pair_key(chain_key(tokens.chain), tokens.words.key)
        masses = [view.mass(view.restaurant.cells.find(key), owner) for view in self.words.values()]
        return torch.stack(masses).sum(0) == 0

    def word_graph(self, spans: Spans, inverse_temperature: float) -> WordGraph:
        return PhraseGraph(self, spans, inverse_temperature).build()

    def log_prob(
        self, tokens: Tokens, pieces: Pieces, learning: bool = False
    ) -> tuple[Float[Tensor, "owned_tokens"], Float[Tensor, "pieces"]]:
        """For new data only. A word's share of its phrase is found from the phrase's prefixes."""
        counts, phrases = self.counts, Phrases(tokens)
        root, nobody = chain_key(tokens.chain), torch.full_like(tokens.chain, -1)
        spelled = self.spelling.log_prob(tokens.words, torch.full_like(nobody, NO_FOLD))
        into, ending = phrases.steps()
        log_new = counts.transitions.log_prob(into)
        log_new.scatter_add_(0, phrases.last, counts.transitions.log_prob(ending))
        for role, view in self.words.items():
            cell, context = view.restaurant.find(root, tokens.words.key)
            terms = view.mass(cell, nobody), *view.open_and_total(context, nobody)
            log_new += log_predictive(*terms, spelled).where(phrases.role == role, 0.0)

        prefixes = KeyTable(take(counts.phrases.prefix_key, counts.member_token))
        cache, log_new = counts.restaurant, phrases.running_total(log_new.double())
        mass = segment_sum(take(cache.mass, counts.member_dish), prefixes.index, len(prefixes) + 1)
        mass, context = take(mass, prefixes.find(phrases.prefix_key)), cache.contexts.find(root)
        open_mass, total = take(cache.open_mass, context), take(cache.total, context)
        log_prefix = log_predictive(mass, open_mass, total, log_new).float()
        log_word = log_prefix - shifted(log_prefix, 1, 0.0) * (phrases.position > 0)

        owner = pieces.owner(tokens)
        owned = true_indices(owner >= 0)
        log_step = log_word + take(counts.stopping.log_go_on, tokens.chain) * phrases.is_last
        whole = take(counts.stopping.log_stop_instead, pieces.chain) * pieces.ends_utterance
        whole = segment_sum(take(log_step, owned).double(), take(owner, owned), len(pieces)) + whole
        return take(log_word, owned), whole
