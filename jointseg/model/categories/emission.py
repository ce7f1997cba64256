"""Measured vowels from learned categories, between transcribed consonants."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any, Self

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.corpus.analysis import Categories, Table
from jointseg.corpus.data import Corpus
from jointseg.kernels.gaussian import Gaussians, sample_moments, statistics
from jointseg.kernels.ragged import (
    exp,
    inverse_permutation,
    segment_sum,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.categories.habits import log_habits
from jointseg.model.categories.reclustering import recluster, redraw_tied, tied_odds
from jointseg.model.categories.regrouping import split_and_merge
from jointseg.model.categories.relabelling import part_words, relabel_tables, relabel_words
from jointseg.model.categories.vowels import Totals, Vowels, sums_by
from jointseg.model.counts import Move, Offer
from jointseg.model.emission import Emission, Reading
from jointseg.model.lattice import PhoneLattice
from jointseg.model.segmentation import Segmentation
from jointseg.model.survey import Survey

Parameters = dict[str, Tensor]  # each has the batch shape of its totals, and then its own

_MOST_CATEGORIES = 40  # for `auto`, unless it starts from more
_ARCS_PER_VOWEL = 6.0  # at most, on average
_LOG_NEVER_APPLIED = -15.0


class CategoryEmission(Emission, ABC):
    """A subclass writes a density in terms of statistics that add up, and its update."""

    has_unclear_sounds = False  # new words then lean on the lexicon's habits for their categories

    def __init__(self, options: Any, corpus: Corpus, survey: Survey, chains: int) -> None:
        super().__init__(options, corpus, survey, chains)
        self.vowels = Vowels(self)
        own = self.describe(self.vowels).double()
        weight = own.isfinite().all(1, keepdim=True)  # a vowel with a gap suits every category
        rows = torch.cat([torch.ones_like(weight), weight, own.where(weight, 0.0)], dim=1)
        self.statistics: Float[Tensor, "chains vowels 2+statistics"] = rows.expand(chains, -1, -1)
        # How much of a token each vowel counts for, where a frequent word's count for less.
        self.share: Float[Tensor, "chains vowels"] = rows.new_ones(chains, len(rows))
        empty = rows.new_zeros(chains, self.alphabet.categories, rows.shape[1])
        self.parameters, self._in_use = self.estimate(Totals(empty)), empty[..., 0] == 0
        self._votes = torch.zeros(0, dtype=torch.int32, device=self.device)

    @abstractmethod
    def describe(self, vowels: Vowels) -> Float[Tensor, "vowels statistics"]:
        """The statistics of each vowel. NaN marks one that cannot be described."""

    @abstractmethod
    def estimate(self, totals: Totals) -> Parameters:
        """The parameters that suit each set of vowels. A set may be empty."""

    @abstractmethod
    def log_prob(self, parameters: Parameters, totals: Totals) -> Float[Tensor, "*batch"]:
        """Of a set of vowels, and so linear in `totals`, whose batch shape may be longer."""

    def draw(self, totals: Totals, random: Random) -> Parameters:
        """From the posterior, which `sampler=exact` needs to be exact. By default, the estimate."""
        return self.estimate(totals)

    def log_marginal(self, totals: Totals) -> Float[Tensor, "*batch"]:
        """With the parameters integrated out. By default, by Schwarz's approximation."""
        parameters, count = self.estimate(totals), totals.count[..., 0]
        free = sum(each.numel() for each in parameters.values()) / max(count.numel(), 1)
        return self.log_prob(parameters, totals) - free / 2 * count.log1p()

    def coefficients(self, parameters: Parameters) -> Float[Tensor, "sets categories columns"]:
        """Their dot product with totals is `log_prob`."""
        basis = torch.eye(self.statistics.shape[-1], dtype=torch.float64, device=self.device)
        return self.log_prob(parameters, Totals(basis[:, None, None])).movedim(0, -1)

    def log_densities(
        self, category: Int[Tensor, "columns"]
    ) -> Float[Tensor, "chains vowels columns"]:
        return (self.statistics @ self.coefficients(self.parameters)[:, category].mT).float()

    def shown(self, category: Int[Tensor, "chains vowels"]) -> Gaussians:
        """For tables and figures, in standard units: by default, the moments of the members."""
        is_whole = self.vowels.is_measured.all(1).double()
        return sample_moments(self.totals(category, statistics(self.vowels.standard, is_whole)))

    @staticmethod
    def room_for_categories(options: Any) -> int:
        is_auto = options.categories == "auto"
        return max(_MOST_CATEGORIES, options.initial_categories) if is_auto else options.categories

    @property
    def columns(self) -> Int[Tensor, "columns"]:
        """The categories that any chain may choose."""
        return true_indices(self._in_use.any(0))

    def fits(self, in_use: Bool[Tensor, "chains categories"] | None = None) -> Tensor:
        """The log densities under the `columns`, and -inf where a chain does not use one."""
        in_use = self._in_use if in_use is None else in_use
        columns = true_indices(in_use.any(0))
        return self.log_densities(columns).add_(in_use[:, None, columns].float().log())

    def totals(self, category: Int[Tensor, "chains vowels"], rows: Tensor | None = None) -> Tensor:
        rows = self.statistics if rows is None else rows.expand(len(category), -1, -1)
        return sums_by(category, self.alphabet.categories, rows)

    def slot_totals(
        self, slot: Int[Tensor, "chains*vowels"], slots: int
    ) -> Float[Tensor, "slots columns"]:
        """For splits and mergers. A subclass may add columns that only `log_marginal` reads."""
        return segment_sum(self.statistics.flatten(0, 1), slot, slots)

    def initial_symbols(self, random: Random) -> Int[Tensor, "nodes"]:
        is_auto, options = self.options.categories == "auto", self.options
        return self.scattered(options.initial_categories if is_auto else options.categories, random)

    def scattered(self, number: int, random: Random) -> Int[Tensor, "nodes"]:
        """Each vowel joins the nearest of some random ones."""
        values, chains = self.vowels.standard, self.nodes.chains
        centres = values[random.integers(len(values), chains, number)]
        distance = torch.cdist(values.expand(chains, -1, -1), centres)
        if (ties := self.vowels.ties) is not None:
            distance = ties.total(distance)[ties.slot]
        return self.vowels.symbols(distance.argmin(-1))

    def update(self, segmentation: Segmentation, random: Random) -> None:
        totals = self.totals(self.vowels.category(segmentation))
        self.parameters, self._in_use = self.draw(Totals(totals), random), totals[..., 0] > 0

    def lattice(self, present: Segmentation | None, offer: Offer, random: Random) -> PhoneLattice:
        """Each vowel gets a few of the categories, chosen so that the sampler stays unbiased."""
        if present is not None and self.vowels.ties is not None:  # only `steps` change them
            return PhoneLattice.along(present.symbol, self.nodes)
        wants_all = offer.empty_categories or self.options.categories != "auto"
        in_use = self._in_use | (wants_all and present is not None)
        columns = true_indices(in_use.any(0))
        exponent = min(self.options.weight, offer.highest_exponent)
        log_density = self.fits(in_use).mul_(exponent)
        relative = log_density - log_density.amax(-1, keepdim=True)
        if present is None:
            return self.vowels.lattice(relative > _LOG_NEVER_APPLIED, columns, log_density)
        own = torch.searchsorted(columns, self.vowels.category(present))[..., None]
        if offer.beam:  # on the plain density: tempered, it lets all categories become one
            cutoff = relative.gather(-1, own) + exponent * random.uniform(*own.shape).log()
            return self.vowels.lattice(relative >= cutoff, columns, relative)
        share = exp(relative)
        chance = share.mul_(_ARCS_PER_VOWEL / share.sum(-1, keepdim=True)).clamp_max_(1)
        allowed = (random.uniform(*chance.shape) <= chance).scatter_(-1, own, True)
        is_guided = self.has_unclear_sounds and offer.follows_words
        habits = log_habits(self.vowels, present, columns) if is_guided else None
        return self.vowels.lattice(allowed, columns, log_density.sub_(chance.log_()), habits)

    def log_likelihood(self, segmentation: Segmentation) -> Float[Tensor, "chains"]:
        return self.log_marginal(Totals(self.totals(self.vowels.category(segmentation)))).sum(1)

    def moves(self) -> dict[str, Move]:
        return {
            "relabel": partial(relabel_words, self),
            "regroup": partial(split_and_merge, self, True),
            "regroup_tokens": partial(split_and_merge, self, False),
            "recluster": partial(recluster, self),
            "part": partial(part_words, self),
            "relabel_tables": partial(relabel_tables, self),
        }

    def steps(self) -> dict[str, Move]:
        return {} if self.vowels.ties is None else {"redraw_tied": partial(redraw_tied, self)}

    def vote(self, segmentation: Segmentation) -> None:
        if (ties := self.vowels.ties) is not None:  # whole distributions, which are less noisy
            odds = tied_odds(self, ties, segmentation)
            votes = odds.new_zeros(len(odds), self.alphabet.categories)
            votes[:, self.columns] = odds.softmax(-1)
            self._votes = self._votes + votes if len(self._votes) else votes
            return
        category = self.vowels.category(segmentation)[..., None]
        if not len(self._votes):
            self._votes = self._votes.new_zeros(*category.shape[:2], self.alphabet.categories)
        self._votes.scatter_add_(-1, category, torch.ones_like(category, dtype=torch.int32))

    def consensus(self, last: Segmentation) -> Int[Tensor, "nodes"]:
        if not len(self._votes):
            return last.symbol
        category, ties = self._votes.argmax(-1), self.vowels.ties
        return self.vowels.symbols(category if ties is None else category[ties.slot])

    def learned(self, segmentation: Segmentation) -> dict[str, Tensor]:
        category = self.vowels.category(segmentation)
        return {"totals": self.totals(category), **vars(self.shown(category))}

    def frozen(self, learned: dict[str, Tensor]) -> Self:
        other, totals = super().frozen(learned), learned["totals"]
        other.parameters, other._in_use = self.estimate(Totals(totals)), totals[..., 0] > 0
        return other

    def tables(self, chain: int) -> dict[str, Table]:
        """What it has learned of `speakers` or `contexts`, for the output."""
        return {}

    def read(self, segmentation: Segmentation, chain: int) -> Reading:
        learned, vowels = self.fitted or self.learned(segmentation), self.vowels
        size, order = learned["totals"][chain, :, 0].long().sort(descending=True, stable=True)
        number = take(inverse_permutation(order), vowels.category(segmentation)[chain])
        used = order[size > 0]
        mean = learned["mean"][chain, used] * vowels.spread + vowels.centre
        covariance = learned["covariance"][chain, used] * vowels.spread.outer(vowels.spread)
        tables = self.tables(chain)
        if vowels.identities is not None and vowels.ties is not None and len(self._votes):
            votes = self._votes[vowels.ties.slot[chain]].double()
            probability = (votes / votes.sum(1, keepdim=True))[:, used].cpu().numpy()
            tables["word_vowels"] = vowels.identities.table(number.cpu().numpy(), probability)
        parts = [x.cpu().numpy() for x in (size[size > 0], mean, covariance)]
        categories = Categories(parts[0], parts[1], parts[2], tables)
        phones, label = super().read(segmentation, chain).phones, number + len(self.corpus.symbols)
        return Reading(phones.scatter_(0, vowels.phone, label), categories)

    def diagnostics(self, chain: int) -> dict[str, float]:
        return {"vowel_categories": int(self._in_use[chain].sum())}

    def state(self) -> dict[str, Tensor]:
        return {**self.parameters, "in_use": self._in_use, "votes": self._votes}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.parameters = {name: state[name] for name in self.parameters}
        self._in_use, self._votes = state["in_use"], state["votes"]
