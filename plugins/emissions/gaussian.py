"""Vowel measurements from Gaussian categories, with transcribed consonants (Elsner et al. 2016)."""

import copy
from functools import partial
from typing import ClassVar, Self

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.analysis import Categories
from jointseg.corpus.data import Corpus
from jointseg.kernels.gaussian import Gaussians, statistics
from jointseg.kernels.ragged import exp, inverse_permutation, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.alphabet import Alphabet
from jointseg.model.interfaces import Emission, Move, Reading, Stage
from jointseg.model.lattice import PhoneLattice
from jointseg.model.segmentation import Segmentation
from jointseg_plugins.catalog import GaussianOptions
from jointseg_plugins.emissions.category_moves import split_and_merge
from jointseg_plugins.emissions.gaussian_prior import prior_for
from jointseg_plugins.emissions.relabelling import part_words, relabel_tables, relabel_words
from jointseg_plugins.emissions.vowel_data import Units, VowelData, measurements_of

_MOST_CATEGORIES = 40  # for `auto`, unless it starts from more
_ARCS_PER_VOWEL = 6.0  # at most, on average
_LOG_NEVER_APPLIED = -15.0


class Gaussian(Emission):
    """Another elliptical density can override `log_density` and `draw_weights`."""

    extra_sweeps = 20
    draws_weights: ClassVar[bool] = False

    def __init__(
        self, options: GaussianOptions, corpus: Corpus, chains: int, device: torch.device
    ) -> None:
        self.options, measured = options, measurements_of(corpus)
        self._is_auto = options.categories == "auto"
        self._initial = (
            options.initial_categories if options.categories == "auto" else options.categories
        )
        room = max(_MOST_CATEGORIES, self._initial) if self._is_auto else self._initial
        self.alphabet = Alphabet.of(corpus, np.delete(corpus.phones, measured.phone), device, room)
        self._units = Units.of(measured)
        self.prior = prior_for(options, self._units, device)
        self._read_corpus(corpus, chains)
        empty = self.data.values.new_zeros(chains, room, self.statistics.shape[-1])
        self.parameters: Gaussians = self.prior.posterior(empty).typical()
        self._in_use: Bool[Tensor, "chains categories"] = empty[..., 0] == 0
        self._votes = torch.zeros(0, dtype=torch.int32, device=device)
        self._frozen_totals: Tensor | None = None

    def _read_corpus(self, corpus: Corpus, chains: int) -> None:
        self.data = VowelData(corpus, self.alphabet, self._units, chains)
        self.nodes = self.data.nodes
        # Of each vowel, with its missing values filled in and its weight drawn.
        self.statistics = statistics(self.data.values).expand(chains, -1, -1)

    def log_density(
        self, gaussians: Gaussians, points: Float[Tensor, "points features"]
    ) -> Float[Tensor, "chains points categories"]:
        return statistics(points.float()) @ gaussians.coefficients().mT.float()

    def draw_weights(
        self, own: Gaussians, points: Float[Tensor, "chains vowels features"], random: Random
    ) -> Float[Tensor, "chains vowels"]:
        """Factors on each vowel's precision, given its own category and its measured features."""
        return points.new_ones(points.shape[:-1])

    def log_densities(
        self, category: Int[Tensor, "columns"]
    ) -> Float[Tensor, "chains vowels columns"]:
        """In standard units, with missing features marginalised; -inf for an unused category."""
        gaussians = Gaussians(
            self.parameters.mean[:, category], self.parameters.covariance[:, category]
        )
        table = torch.empty(
            self.nodes.chains, len(self.data.values), len(category), device=category.device
        )
        for rows, features in self.data.patterns:
            table[:, rows] = self.log_density(
                gaussians.marginal(features), self.data.values[rows][:, features]
            )
        return table.add_(self._in_use[:, None, category].float().log())

    @property
    def columns(self) -> Int[Tensor, "columns"]:
        """The categories that any chain may choose."""
        return true_indices(self._in_use.any(0))

    def initial_symbols(self, random: Random) -> Int[Tensor, "nodes"]:
        """Each vowel joins the nearest of a few random ones."""
        values, chains = self.data.values, self.nodes.chains
        centres = values[random.integers(len(values), chains, self._initial)]
        return self.data.symbols(torch.cdist(values.expand(chains, -1, -1), centres).argmin(-1))

    def totals(
        self, category: Int[Tensor, "chains vowels"]
    ) -> Float[Tensor, "chains categories statistics"]:
        totals = self.statistics.new_zeros(
            len(category), self.alphabet.categories, self.statistics.shape[-1]
        )
        return totals.scatter_add_(
            1, category[..., None].expand_as(self.statistics), self.statistics
        )

    def update(self, segmentation: Segmentation, stage: Stage, random: Random) -> None:
        category = self.data.category(segmentation)
        self._draw_hidden_values(category, random)
        totals = self.totals(category)
        self.parameters = self.prior.posterior(totals).sample(random)
        self._in_use = totals[..., 0] > 0

    @property
    def _has_hidden_values(self) -> bool:
        return self.draws_weights or not self.data.is_complete

    def _draw_hidden_values(self, category: Int[Tensor, "chains vowels"], random: Random) -> None:
        if not self._has_hidden_values:
            return
        chain = torch.arange(len(category), device=category.device)[:, None]
        own = Gaussians(
            self.parameters.mean[chain, category], self.parameters.covariance[chain, category]
        )
        points = own.sample(random)
        weights = torch.ones_like(points[..., 0])
        for rows, features in self.data.patterns:
            gaussians = Gaussians(own.mean[:, rows], own.covariance[:, rows])
            measured = self.data.values[rows][:, features]
            weight = self.draw_weights(
                gaussians.marginal(features), measured.expand(len(chain), -1, -1), random
            )
            # Draw a whole point, then move it by regression onto what was measured.
            free = gaussians.mean + (points[:, rows] - gaussians.mean) * weight.rsqrt()[..., None]
            across = gaussians.covariance[..., features]
            miss = torch.linalg.solve(
                across[..., features, :], (measured - free[..., features])[..., None]
            )
            points[:, rows], weights[:, rows] = free + (across @ miss)[..., 0], weight
        self.statistics = statistics(points, weights)

    def exponent(self, stage: Stage) -> float:
        weight = self.options.weight
        return weight if stage.sampler != "paper" else min(weight, stage.inverse_temperature)

    def lattice(self, present: Segmentation | None, stage: Stage, random: Random) -> PhoneLattice:
        """Each vowel gets a few of the categories, chosen so that the sampler stays unbiased."""
        is_sampling = stage.sampler == "exact" and stage.progress == 1
        if present is not None and (is_sampling or stage.sampler == "paper" or not self._is_auto):
            # Until the next update, an unused category counts too: it is a draw from the prior.
            self._in_use = torch.ones_like(self._in_use)
        columns = self.columns
        log_density = self.log_densities(columns).add_(self.data.log_jacobian.float()[:, None])
        log_density *= self.exponent(stage)
        relative = log_density - log_density.amax(-1, keepdim=True)
        if present is None:
            return self.data.lattice(relative > _LOG_NEVER_APPLIED, columns, log_density)
        own = torch.searchsorted(columns, self.data.category(present))[..., None]
        if stage.sampler == "paper":  # beam sampling: above its cut-off, every arc weighs the same
            cutoff = relative.gather(-1, own) + random.uniform(*own.shape).log()
            return self.data.lattice(relative >= cutoff, columns, torch.zeros_like(relative))
        share = exp(relative)
        chance = share.mul_(_ARCS_PER_VOWEL / share.sum(-1, keepdim=True)).clamp_max_(1)
        allowed = (random.uniform(*chance.shape) <= chance).scatter_(-1, own, True)
        return self.data.lattice(allowed, columns, log_density.sub_(chance.log_()))

    def log_likelihood(self, segmentation: Segmentation) -> Float[Tensor, "chains"]:
        totals = self.totals(self.data.category(segmentation))
        # Weights scale each vowel's density too, which the statistics' marginal leaves out.
        scaling = self.statistics[..., 1].log().sum(1) * self.prior.features / 2
        return self.prior.log_marginal(totals).sum(1) + scaling + self.data.log_jacobian.sum()

    def moves(self, stage: Stage) -> list[Move]:
        if stage.sampler == "paper":
            relabel = partial(relabel_tables, self, self.exponent(stage))
            return [relabel] if stage.has_lexicon else []
        regroup = partial(split_and_merge, self, stage.has_lexicon, not self._is_auto)
        if not stage.has_lexicon:
            return [regroup]
        return [partial(relabel_words, self), regroup, partial(part_words, self)]

    def vote(self, segmentation: Segmentation) -> None:
        category = self.data.category(segmentation)[..., None]
        if not len(self._votes):
            self._votes = self._votes.new_zeros(*category.shape[:2], self.alphabet.categories)
        self._votes.scatter_add_(-1, category, torch.ones_like(category, dtype=torch.int32))

    def consensus(self, last: Segmentation) -> Int[Tensor, "nodes"]:
        return self.data.symbols(self._votes.argmax(-1))

    def frozen(self, learned_from: Segmentation, corpus: Corpus) -> Self:
        other = copy.copy(self)
        other._frozen_totals = totals = self.totals(self.data.category(learned_from))
        other.parameters, other._in_use = self.prior.posterior(totals).typical(), totals[..., 0] > 0
        other._read_corpus(corpus, self.nodes.chains)
        return other

    def read(self, segmentation: Segmentation, chain: int) -> Reading:
        category = self.data.category(segmentation)
        totals = self.totals(category) if self._frozen_totals is None else self._frozen_totals
        totals = totals[chain]
        order = totals[:, 0].argsort(descending=True, stable=True)
        number = take(inverse_permutation(order), category[chain]) + self.data.corpus_symbols
        totals = totals[order[: int(totals[:, 0].count_nonzero())]]
        typical = self.prior.posterior(totals).typical()
        centre, spread = (self._units.centre, self._units.spread)
        categories = Categories(
            size=totals[:, 0].long().cpu().numpy(),
            mean=typical.mean.cpu().numpy() * spread + centre,
            covariance=typical.covariance.cpu().numpy() * np.outer(spread, spread),
        )
        return Reading(self.data.phones.scatter(0, self.data.vowel_phone, number), categories)

    def diagnostics(self, segmentation: Segmentation, chain: int) -> dict[str, float]:
        return {"vowel_categories": int(self._in_use[chain].sum())}

    def state(self) -> dict[str, Tensor]:
        drawn = {"statistics": self.statistics} if self._has_hidden_values else {}
        return {**vars(self.parameters), "in_use": self._in_use, "votes": self._votes, **drawn}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.parameters = Gaussians(state["mean"], state["covariance"])
        self._in_use, self._votes = state["in_use"], state["votes"]
        self.statistics = state.get("statistics", self.statistics)
