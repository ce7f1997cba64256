"""Small runs side by side in one sampler. They share the kernels, and none of their counts."""

import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np
import torch
from torch import Tensor

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.background import NO_BACKGROUND
from jointseg.corpus.concatenation import concatenated
from jointseg.corpus.data import Corpus, offsets_of
from jointseg.kernels.ragged import take
from jointseg.model.emission import Emission
from jointseg.model.segmentation import PHRASE_END
from jointseg.sampler.analysing import as_array
from jointseg.sampler.devices import choose_device
from jointseg.sampler.lessons import Path
from jointseg.sampler.material import Material
from jointseg.sampler.outcome import with_confidence
from jointseg.sampler.sampler import Sampler
from jointseg.sampler.start import prepare
from jointseg.sampler.updates import batches_for
from jointseg.settings import Settings, registry
from jointseg.settings.configuration import describe
from jointseg.teaching.gaps import Gaps

# In phones, over all chains and restarts: a run that fills the kernels alone, and a full batch.
_LARGEST_RUN = {"cpu": 50_000, "cuda": 500_000}
_FULL_BATCH = {"cpu": 400_000, "cuda": 6_000_000}


class Member:
    """A run that may share a sampler with those of the same `kind`."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.settings, self.device = settings, choose_device(settings.device)
        self.material = Material.of(corpus, settings, NO_BACKGROUND)
        self.survey, self.stages = prepare(self.material, settings, self.device)
        own = self.material.corpus
        self.size = own.extent * settings.sampler.chains * max(s.restarts for s in self.stages)
        columns = [tuple(column.take(own.offsets[:-1]).tolist()) for column in own.columns.values()]
        self.identity = (
            settings.seed,
            own.symbols,
            own.phones.tobytes(),
            own.offsets.tobytes(),
            repr(columns),
        )

    @staticmethod
    def may_be(settings: Settings) -> bool:
        """Other emissions have parameters, which are laid out for one corpus."""
        return registry.load(settings.emission) is Emission and settings.boundaries == "learn"

    @property
    def kind(self) -> Hashable | None:
        corpus, alphabet, stages = self.material.corpus, self.survey.alphabet, self.stages
        is_unlike = any(stage.share < 1 or stage.update == "tested" for stage in stages)
        is_large = self.size > _LARGEST_RUN[self.device.type]
        if is_unlike or is_large or alphabet.transcribed != corpus.symbols:
            return None
        # A symbol is only a number to the model, so the alphabets need only be alike.
        return (
            json.dumps(describe(replace(self.settings, seed=0))),
            tuple((s.name, len(s), s.restarts, s.update) for s in stages),
            batches_for(corpus.extent),
            tuple(name in alphabet.vowels for name in corpus.symbols),
            tuple(corpus.columns),
        )

    @property
    def share_of_a_batch(self) -> float:
        return self.size / _FULL_BATCH[self.device.type]


@dataclass(frozen=True, eq=False)
class Share:
    """One run's part of a finished sampler."""

    analysis: Analysis  # of its material
    figures: dict[str, float]
    state: dict[str, np.ndarray]


class Together:
    def __init__(self, members: Sequence[Member]) -> None:
        self._members, first = members, members[0]
        symbols, vowels = first.material.corpus.symbols, first.material.corpus.vowels
        parts = [replace(each.material.corpus, symbols=symbols, vowels=vowels) for each in members]
        seeds = blake2b(repr([each.settings.seed for each in members]).encode(), digest_size=7)
        settings = replace(first.settings, seed=int(seeds.hexdigest(), 16))
        run = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        self.sampler = Sampler(concatenated(parts), settings, (first.survey, first.stages), run=run)

    def shares(self) -> Iterator[Share]:
        sampler, corpora = self.sampler, [each.material.corpus for each in self._members]
        edges = offsets_of(np.array([len(corpus.phones) for corpus in corpora])).tolist()
        nodes = offsets_of(np.array([len(corpus.phones) + len(corpus) for corpus in corpora]))
        with torch.inference_mode():
            agreed, state = sampler.agreed(), sampler.state()
            path, has_phrases = Path(agreed, 0), len(sampler.chains.counts.units) > 1
            cue = take(sampler.lasting_cues(agreed), path.node)
            mark = as_array(take(agreed.mark, path.node))
            frequency = as_array(take(sampler.votes.frequency, path.node))
        states = _Splitter(state, sampler.runs)
        for run, corpus in enumerate(corpora):
            own, every = slice(*edges[run : run + 2]), path.gaps
            found = Analysis(
                corpus.symbols,
                corpus.phones.astype(np.int64),
                corpus.offsets,
                mark[own] > 0,
                frequency[own],
                phrase_end=mark[own] & PHRASE_END > 0 if has_phrases else None,
            )
            with torch.inference_mode():
                utterance = every.utterance[own] - every.utterance[own.start]
                gaps = Gaps(every.symbol[own], utterance, every.is_boundary[own])
                analysis = with_confidence(found, gaps, cue[own])
            yield Share(
                analysis, sampler.summary(run), states.of(run, slice(*nodes[run : run + 2]))
            )


class _Splitter:
    """Keys differ by chain, so a run's state keeps its place in the batch."""

    def __init__(self, state: dict[str, Tensor], runs: int) -> None:
        self._state, self._runs = {name: each.numpy() for name, each in state.items()}, runs
        self._cells = {}
        for name, chain in self._state.items():
            if name.startswith("seating/") and name.endswith("/chain"):
                order = np.argsort(chain % runs, kind="stable")
                first = offsets_of(np.bincount(chain % runs, minlength=runs))
                self._cells[name.removesuffix("chain")] = np.split(order, first[1:-1])

    def of(self, run: int, nodes: slice) -> dict[str, np.ndarray]:
        state, runs = self._state, self._runs
        own = {name: each for name, each in state.items() if not name.startswith("generator/")}
        for name in {"symbol", "mark", "cues"} & own.keys():
            own[name] = state[name].reshape(-1, state["votes"].shape[1])[:, nodes].reshape(-1)
        for prefix, cells in self._cells.items():
            for name in (prefix + part for part in ("keys", "chain", "customers", "tables")):
                own[name] = state[name][cells[run]]
        return own | {
            "votes": state["votes"][:, nodes],
            "log_joints": state["log_joints"][:, run::runs],
            "acceptance": state["acceptance"][run::runs],
            "batch": np.array([run, runs]),
        }
