"""Pilots: a search's first stages, run apart on a part of the corpus or many times over.

Each function gives no stages where the corpus does not call for its pilot.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float, UInt64
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import take
from jointseg.model.segmentation import Segmentation
from jointseg.sampler.stage import Stage
from jointseg.settings import Settings

# In phones.
_LARGE_CORPUS, _PILOT_PHONES, _FEWEST_PHONES = 500_000, 150_000, 5_000
_LONGEST_IN_A_PART = 2_000
_MOST_RESTARTS, _FEW_RUNS, _FEW_RUNS_RECUR = 16, 256, 3
# The phones of all restarts together, while a sweep's time is overhead, and the fewest restarts
# that pay. Searches differ more under a model of phrases.
_RESTARTS, _RESTARTS_WITH_PHRASES = (16_000, 3), (40_000, 2)
# Natural speech has a novelty of 0.85 or more, and at 0.75 a third of it is enough.
_NOVELTY_POWER, _LARGEST_PART = 4, 0.6
_SWEEPS_COMPARED = 3
_RUN, _KEY_BASE = 12, 0x9E3779B97F4A7C15


def on_a_part(corpus: Corpus, model: Settings, stages: list[Stage]) -> list[Stage]:
    """Hot sweeps are the dearest, and on much data they set into a poor mode. A part finds the
    frequent words just as well."""
    if (phones := _phones_for_parts(corpus)) <= _LARGE_CORPUS:
        return []
    share, groundwork = _PILOT_PHONES / phones, [stage for stage in stages if not stage.has_cues]
    if early := on_less_repetition(part_of(corpus, share, model.seed), model, groundwork):
        first, *later = stages[len(groundwork) :]
        stages = [*early, replace(first, start="model"), *later]
    return [replace(stage, share=stage.share * share) for stage in stages]


def on_less_repetition(corpus: Corpus, model: Settings, groundwork: list[Stage]) -> list[Stage]:
    """A model without phrases takes long stretches that recur for words. In a part, few recur."""
    if not model.lm.plugin.builds_on:
        return []
    least = _FEWEST_PHONES / max(_phones_for_parts(corpus), 1)
    if (share := max(novelty(corpus) ** _NOVELTY_POWER, least)) > _LARGEST_PART:
        return []
    if early := restarted(part_of(corpus, share, model.seed), model, groundwork):
        best = Stage("pilot: best restart", groundwork[-1].model, (1.0,), start="best")
        groundwork = [*early, best]
    return [replace(stage, share=share) for stage in groundwork]


def restarted(corpus: Corpus, model: Settings, stages: list[Stage]) -> list[Stage]:
    """A small corpus can trap a search in a far worse mode, and many searches cost little more.

    The log joint picks the best, so the stages must have no cues.
    """
    if not stages or model.emission.plugin.reads != "phones":
        return []
    phones, fewest = _RESTARTS if model.lm.plugin.starts_at_surprises else _RESTARTS_WITH_PHRASES
    if (restarts := min(_MOST_RESTARTS, phones // (corpus.extent * model.sampler.chains))) < fewest:
        return []
    if stages[0].model.lm.plugin.starts_at_surprises and has_few_words(corpus):
        return []
    return [replace(stage, restarts=restarts) for stage in stages]


def has_few_words(corpus: Corpus) -> bool:
    """As in an artificial language: few runs of three phones, and those many times."""
    runs = _runs(corpus, 3)
    return len(np.unique(runs)) < min(_FEW_RUNS, len(runs) / _FEW_RUNS_RECUR)


def best_restarts(
    found: Segmentation, log_joints: list[Float[Tensor, "restarts"]], into: Segmentation
) -> Segmentation:
    """Each chain of `into` takes the best of its own."""
    nodes, copies = into.nodes, into.nodes.chains // into.nodes.runs
    score = torch.stack(log_joints[-_SWEEPS_COMPARED:]).sum(0)
    best = score.view(copies, -1, nodes.runs).argmax(1).view(-1)
    best = take(take(best, nodes.utterance_chain), nodes.utterance).view(copies, 1, -1)
    return replace(into, mark=found.mark.view(copies, -1, nodes.per_chain).gather(1, best).view(-1))


def part_of(corpus: Corpus, share: float, seed: int) -> Corpus:
    """A part is of whole utterances, and needs many."""
    if share == 1:
        return corpus
    short = np.flatnonzero(np.diff(corpus.offsets) <= _LONGEST_IN_A_PART)
    chosen = np.random.default_rng(seed).permutation(short)[: math.ceil(share * len(short))]
    return corpus.select(np.isin(np.arange(len(corpus)), chosen))


def _phones_for_parts(corpus: Corpus) -> int:
    length = np.diff(corpus.offsets)
    return int(length[length <= _LONGEST_IN_A_PART].sum())


def novelty(corpus: Corpus) -> float:
    """The share of its long runs of transcribed phones that have not come before."""
    key = _runs(corpus, _RUN)
    return len(np.unique(key)) / len(key) if len(key) else 1.0


def _runs(corpus: Corpus, length: int) -> UInt64[np.ndarray, "runs"]:
    """A key for each run of transcribed phones within an utterance."""
    is_heard = np.ones(len(corpus.phones), dtype=bool)
    if corpus.measurements:  # their labels are gold
        is_heard[corpus.measurements.phone] = False
    line = np.repeat(np.arange(len(corpus)), np.diff(corpus.offsets))[is_heard]
    if not (is_inside := line[: 1 - length] == line[length - 1 :]).any():
        return np.zeros(0, dtype=np.uint64)
    runs = sliding_window_view(corpus.phones[is_heard].astype(np.uint64), length)
    return (runs @ np.full(length, _KEY_BASE, dtype=np.uint64).cumprod())[is_inside]
