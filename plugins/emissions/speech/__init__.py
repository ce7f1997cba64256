"""Vowel measurements from real speech.

measurement = speaker's shift + speaker's scale * (category + effects of neighbours + noise)
"""

from typing import Self

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import pad

from jointseg.plugin import (
    Corpus,
    Gaussians,
    Random,
    Segmentation,
    Survey,
    Table,
    Vowels,
    segment_count,
    statistics,
    sums_by,
)
from jointseg_plugins.catalog import SpeechOptions
from jointseg_plugins.emissions.speech import cells, gaps, noise
from jointseg_plugins.emissions.speech.categories import CENTRE_WORTH, FIGURES, AlikeCategories
from jointseg_plugins.emissions.speech.evidence import TINY, Evidence
from jointseg_plugins.emissions.speech.scales import Scales
from jointseg_plugins.emissions.speech.tables import context_table, speaker_table
from jointseg_plugins.emissions.speech.voices import Voices

_SHARED = 0.2  # what the shared covariance is worth in real speech, as a share of all vowels
_FIRST_VARIANCE, _LEAST_VARIANCE = 0.3, 1e-4  # in standard units
_ADAPTING_ROUNDS = 10
_OF_SPEAKERS = ("shift", "log_scale")


class Speech(AlikeCategories):
    has_unclear_sounds = True

    def __init__(self, options: SpeechOptions, corpus: Corpus, survey: Survey, chains: int) -> None:
        super().__init__(options, corpus, survey, chains)
        vowels, zero = self.vowels, self._identity.new_zeros(chains)
        self._is_heard = vowels.is_measured.double().expand(chains, -1, -1)
        self._gaps = gaps.indicators(vowels)
        self.shared = {
            "root": _FIRST_VARIANCE**0.5 * self._identity.expand(chains, -1, -1),
            "effects": zero.new_zeros(chains, 2, vowels.contexts, len(self._identity)),
            "word_variance": zero,
            "allophony": zero,
            "log_gap": zero.new_zeros(chains, self.alphabet.categories, 2),
            "degrees": zero
            + (noise.FEWEST_DEGREES if options.degrees == "auto" else options.degrees),
            **Voices.lobanov(vowels, self._scales.values, chains).fitted(),
        }
        self._points, self._weight = self._corrected(), self._is_heard.amax(-1)
        self.statistics = self._statistics()

    def describe(self, vowels: Vowels) -> Float[Tensor, "vowels statistics"]:
        self._scales = Scales(vowels)
        return pad(statistics(self._scales.values)[:, 2:], (0, FIGURES))

    def _statistics(self) -> Float[Tensor, "chains vowels columns"]:
        shared, weight = self.shared, self._weight
        worth = _SHARED * weight.sum(1) * shared["word_variance"] * self.options.word_limit
        return self._rows(self._whitened(self._points), weight, worth, shared["allophony"])

    def _whitened(self, points: Float[Tensor, "chains vowels features"]) -> Tensor:
        return points @ self.shared["root"].inverse().mT

    def _effect(self, side: int) -> Float[Tensor, "chains vowels features"]:
        return self.shared["effects"][:, side].index_select(1, self._contexts[side])

    def _corrected(self) -> Float[Tensor, "chains vowels features"]:
        """As the average speaker would say them, in the average context."""
        shift, scale = self.shared["shift"], self.shared["log_scale"].exp()
        shift, scale = (each.index_select(1, self.vowels.talker) for each in (shift, scale))
        return (self._scales.values - shift) / scale - self._effect(0) - self._effect(1)

    def _gaussians(self, category: Int[Tensor, "columns"]) -> Gaussians:
        root, mean = self.shared["root"], self.parameters["mean"][:, category]
        covariance = root[:, None] @ self.parameters["covariance"][:, category] @ root[:, None].mT
        return Gaussians(mean @ root.mT, covariance)

    def log_densities(
        self, category: Int[Tensor, "columns"]
    ) -> Float[Tensor, "chains vowels columns"]:
        points, gaussians = self._corrected().float(), self._gaussians(category)
        table = noise.log_densities(self.vowels, points, gaussians, self.shared["degrees"])
        log_scale = self.shared["log_scale"].index_select(1, self.vowels.talker)
        log_jacobian = self._scales.log_jacobian - (log_scale * self._is_heard).sum(-1)
        if self.vowels.ties is None:
            table += self._gaps.float() @ self.shared["log_gap"][:, category].mT.float()
        return table.add_(log_jacobian.float()[..., None])

    def log_likelihood(self, segmentation: Segmentation) -> Float[Tensor, "chains"]:
        """At the present parameters."""
        own = torch.searchsorted(self.columns, self.vowels.category(segmentation))
        return self.log_densities(self.columns).gather(-1, own[..., None]).double().sum((1, 2))

    def update(self, segmentation: Segmentation, random: Random) -> None:
        """One round of fitting each part of the model to what the others leave."""
        vowels, self.shared = self.vowels, dict(self.shared)  # copies share the old one
        category, words = vowels.category(segmentation), vowels.in_words(segmentation)
        self.share = 1 / (1 + (words.size[words.slot] - 1) * self.shared["word_variance"][:, None])
        corrected, root = self._corrected(), self.shared["root"]
        mean = self._means(category, corrected, self._weight[..., None] * self._is_heard)
        residual, reliability = noise.completed(
            vowels, corrected - mean, root, self.shared["degrees"], random
        )
        self._weight = weight = self.share * reliability
        residual = self._fit_effects(residual)
        self.shared |= self._voices(mean, reliability[..., None] * self._is_heard).fitted()

        self._points = self._corrected().where(vowels.is_measured, mean + residual)
        residual = self._points - self._means(category, self._points, weight[..., None])
        scatter = (residual * weight[..., None]).mT @ residual + _FIRST_VARIANCE * self._identity
        covariance = scatter / (weight.sum(1) + 1)[:, None, None] + _LEAST_VARIANCE * self._identity
        self.shared["root"] = torch.linalg.cholesky(covariance)
        self._fit_variances(category, words.slot, self._whitened(residual))
        by_gap = self.totals(category, self.share[..., None] * self._gaps)
        self.shared["log_gap"] = gaps.log_chances(by_gap)
        self.statistics = self._statistics()
        super().update(segmentation, random)
        if self.options.degrees == "auto":
            distance, is_heard = self._distances(category), vowels.is_measured.any(1)
            self.shared["degrees"] = noise.fitted_degrees(distance, is_heard, len(self._identity))

    def _means(
        self,
        category: Int[Tensor, "chains vowels"],
        points: Float[Tensor, "chains vowels features"],
        weight: Float[Tensor, "chains vowels #features"],
    ) -> Float[Tensor, "chains vowels features"]:
        """That of each vowel's category."""
        total, count = (self.totals(category, rows) for rows in (points * weight, weight))
        return (total / (count + CENTRE_WORTH)).gather(1, category[..., None].expand_as(points))

    def _fit_effects(
        self, residual: Float[Tensor, "chains vowels features"]
    ) -> Float[Tensor, "chains vowels features"]:
        """Returns the residuals under the new effects."""
        weight, effects = self._weight[..., None] * self._is_heard, []
        for side, context in enumerate(self._contexts):
            residual = residual + self._effect(side)
            sums, count = (
                sums_by(context, self.vowels.contexts, rows) for rows in (residual * weight, weight)
            )
            evidence = Evidence(sums / (count + TINY), count / self._noise).centred()
            effects.append(evidence.shrunk(evidence.variance()))
            residual = residual - effects[side].index_select(1, context)
        self.shared["effects"] = torch.stack(effects, dim=1)
        return residual

    def _fit_variances(
        self,
        category: Int[Tensor, "chains vowels"],
        word: Int[Tensor, "chains vowels"],
        white: Float[Tensor, "chains vowels features"],
    ) -> None:
        left, right = (
            cells.straying(category * self.vowels.contexts + context, category, white, self._weight)
            for context in self._contexts
        )
        self.shared["allophony"] = (left + right) / 2
        of_words = cells.straying(word, category, white, self._weight)
        self.shared["word_variance"] = of_words.clamp_max(1 / self.options.word_limit)

    @property
    def _noise(self) -> Float[Tensor, "chains 1 features"]:
        return self.shared["root"].square().sum(-1)[:, None]

    def _voices(
        self,
        mean: Float[Tensor, "chains vowels features"],
        weight: Float[Tensor, "chains vowels features"],
    ) -> Voices:
        expected = mean + self._effect(0) + self._effect(1)
        return Voices(self.vowels, self._scales.values, expected, weight, self._noise)

    def learned(self, segmentation: Segmentation) -> dict[str, Tensor]:
        vowels, chains = self.vowels, self.nodes.chains
        size = segment_count(vowels.speaker, vowels.speakers).expand(chains, -1)
        zeros = self._identity.new_zeros(chains, vowels.speakers, len(self._identity))
        own = {k: zeros.index_copy(1, vowels.talker_speaker, self.shared[k]) for k in _OF_SPEAKERS}
        return super().learned(segmentation) | self.shared | own | {"speaker_size": size}

    def frozen(self, learned: dict[str, Tensor]) -> Self:
        """A speaker whom the model has not heard gets a shift and a scale from the new data."""
        other, speaker = super().frozen(learned), self.vowels.talker_speaker
        known = {name: learned[name][:, speaker] for name in _OF_SPEAKERS}
        other.shared = {name: learned[name] for name in self.shared} | known
        is_new, columns = learned["speaker_size"][:, speaker, None] == 0, other.columns
        voices = Voices.lobanov(self.vowels, self._scales.values, self.nodes.chains)
        log_size, means = (
            learned["totals"][:, None, columns, 0].log(),
            other._gaussians(columns).mean,
        )
        for _ in range(_ADAPTING_ROUNDS if is_new.any() else 0):
            found = voices.of_strangers(learned)
            other.shared |= {name: found[name].where(is_new, known[name]) for name in known}
            best = (other.log_densities(columns) + log_size).argmax(-1, keepdim=True)
            voices = other._voices(means.gather(1, best.expand_as(self._is_heard)), self._is_heard)
        return other

    def tables(self, chain: int) -> dict[str, Table]:
        parts, effects = (self.vowels, self._scales), self.shared["effects"][chain]
        tables = {"contexts": context_table(self.alphabet.transcribed, *parts, effects)}
        if "speaker" in self.corpus.columns:
            own = (self.shared[name][chain] for name in _OF_SPEAKERS)
            tables["speakers"] = speaker_table(self.corpus, *parts, *own)
        return tables

    def state(self) -> dict[str, Tensor]:
        own = {"points": self._points, "weight": self._weight, "share": self.share}
        return super().state() | self.shared | own

    def restore(self, state: dict[str, Tensor]) -> None:
        super().restore(state)
        self.shared = {name: state[name] for name in self.shared}
        self._points, self._weight, self.share = state["points"], state["weight"], state["share"]
        self.statistics = self._statistics()
