"""The stages of a recipe, advanced a sweep at a time, for one run or for several side by side."""

import copy
from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.background import NO_BACKGROUND, Background
from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import indices_of, segment_count, take
from jointseg.kernels.random import Random
from jointseg.model.counts import Move, Offer, Search
from jointseg.model.lattice import Cues
from jointseg.model.segmentation import Segmentation
from jointseg.model.survey import Survey
from jointseg.sampler import stored
from jointseg.sampler.analysing import Votes, analyse, as_array, best_chain, kept_samples
from jointseg.sampler.chains import Chains
from jointseg.sampler.cues import lasting_cues, present_cues
from jointseg.sampler.decoding import Decoder
from jointseg.sampler.devices import choose_device, keep_freed_memory, workspace_for
from jointseg.sampler.earlier import Overlap, as_sample
from jointseg.sampler.known import KnownBoundaries
from jointseg.sampler.lessons import Lesson, Path
from jointseg.sampler.material import Material
from jointseg.sampler.outcome import Outcome, as_taught, chain_figures, with_confidence
from jointseg.sampler.pilots import best_restarts, part_of
from jointseg.sampler.recut import recut
from jointseg.sampler.stage import Stage
from jointseg.sampler.start import (
    build_emission,
    build_lm,
    cut_at_surprises,
    first_segmentation,
    prepare,
)
from jointseg.sampler.updates import sweep
from jointseg.settings import Settings

_DRAWS_TO_SETTLE = 2


class Sampler:
    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        given: tuple[Survey, list[Stage]] | None = None,
        background: Background = NO_BACKGROUND,
        run: Int[np.ndarray, "utterances"] | None = None,
    ) -> None:
        """With `run`, the corpus is those of several runs, and each has chains of its own."""
        self.corpus, self.settings, self.device = corpus, settings, choose_device(settings.device)
        keep_freed_memory()
        self.material = Material(corpus) if given else Material.of(corpus, settings, background)
        corpus, self._earlier, self._run = self.material.corpus, background.earlier, run
        self.runs = 1 if run is None else int(run[-1]) + 1
        self._extent = corpus.extent if run is None else int(corpus.offsets[(run == 0).sum()])
        with torch.inference_mode():
            self._follow(*(given or prepare(self.material, settings, self.device)))
            self.sweep, chains = 0, settings.sampler.chains
            self.random, model = Random(settings.seed, self.device), self.stage.model
            self.emission = build_emission(model.emission, corpus, self.survey, chains)
            if run is not None:
                nodes = self.emission.nodes
                self.emission.nodes = nodes.for_runs(nodes.depth.new_tensor(run), self.runs)
            lm = build_lm(model, self.survey, self.emission.nodes.chains)
            self.chains = Chains(lm, self.random, workspace_for(settings, self.device))
            self.votes = Votes.none(self.emission.nodes)
            self._lasting_cues: Tensor | None = None
            self._lesson: Lesson | None = None
            holds_known = any(stage.holds_known for stage in self.stages)
            self._known = KnownBoundaries.of(self.emission) if holds_known else None
            self._acceptance = self._latest_acceptance = np.zeros((0, self.runs))
            self._take(self._started(self.emission.initial_symbols(self.random)))
            self.log_joints = [self._log_joint()]  # after each sweep, from sweep 0

    def _follow(self, survey: Survey, stages: list[Stage]) -> None:
        # Each sweep's stage, and its place in it. Pilots come within the first sweep.
        self._plan = [(each, i) for each in stages if not each.is_pilot for i in range(len(each))]
        self.survey, self.stages, self.sweeps = survey, stages, len(self._plan)

    @property
    def stage(self) -> Stage:
        """Of the latest sweep, or before any, of the first."""
        return self._plan[min(max(self.sweep, 1), self.sweeps) - 1][0]

    @property
    def stages_run(self) -> list[Stage]:
        return self.stages[: self.stages.index(self.stage) + 1] if self.sweep else []

    def step(self) -> dict[str, float]:
        """Run one sweep, and describe the best chain. Past the end, sampling goes on."""
        self.advance()
        return self.diagnostics()[0]

    def advance(self) -> None:
        stage, index = self._plan[min(self.sweep, self.sweeps - 1)]
        is_first, chains = self.sweep < self.sweeps and index == 0, self.chains
        self.sweep += 1
        with torch.inference_mode():
            chains.inverse_temperature = stage.inverse_temperatures[index]
            offer = stage.offer
            if stage.tempers_densities:
                offer = replace(offer, highest_exponent=chains.inverse_temperature)
            if is_first:
                self._use_model_of(stage)
                self._carry_over(stage)
            chains.cues = self._cues_for(stage)
            moves = self.emission.moves() | {"recut": recut}
            for name in stage.moves_at(index):
                if moved := self._moved(moves[name], offer):
                    self._take(moved)
            lattice = self.emission.lattice(chains.segmentation, offer, self.random)
            rates = sweep(chains, lattice, stage.update, self.settings, self._extent)
            self._latest_acceptance = np.reshape(rates, (-1, self.runs))
            for step in (chains.counts.steps | self.emission.steps()).values():
                chains.redraw(self._moved(step, offer) or chains.segmentation)
            self.emission.update(chains.segmentation, self.random)
            if stage.keeps_samples:
                self.votes.add(chains.segmentation)
                self.emission.vote(chains.segmentation)
                self._acceptance = np.concatenate([self._acceptance, self._latest_acceptance])
            self.log_joints.append(self._log_joint())

    def _use_model_of(self, stage: Stage) -> None:
        """From the next count on."""
        self.chains.lm = build_lm(stage.model, self.survey, self.emission.nodes.chains)
        self.emission = copy.copy(self.emission)
        self.emission.options = stage.model.emission.options
        self.chains.known = self._known if stage.holds_known else None

    def _cues_for(self, stage: Stage) -> Cues | None:
        cues, present, known = None, self.chains.segmentation, self.chains.known
        if stage.has_cues:
            self._lasting_cues = self.lasting_cues(present)
            cues = Cues(self._lasting_cues + present_cues(present))
        elif self._lesson is not None:
            cues = self._lesson.cues(present.nodes.chains)
        return cues if known is None else known.weighing_in(cues)

    def lasting_cues(self, found: Segmentation) -> Float[Tensor, "nodes"]:
        return lasting_cues(found) if self._lasting_cues is None else self._lasting_cues

    def _carry_over(self, stage: Stage) -> None:
        present = self.chains.segmentation
        if stage.start == "surprises":
            self._take(cut_at_surprises(present))
        elif stage.start == "phones":
            self.chains.seating = {}
            self.chains.redraw(self._started(present.symbol))
        elif stage.start == "model":
            self._take(self._segmented_by(self._finished_pilot()))
        elif stage.start == "best":
            pilot = self._finished_pilot()
            self._settle(best_restarts(pilot.chains.segmentation, pilot.log_joints, present))
        elif stage.start == "earlier":
            self._settle(self._as_earlier(stage))
        elif stage.start == "lesson":
            self._lesson, self.votes = self._taught(), Votes.none(self.emission.nodes)
            self._settle(self._lesson.applied_to(present, len(self.chains.counts.units) > 1))
        elif stage.holds_known and self.sweep == 1:
            self._take(present)

    def _settle(self, segmentation: Segmentation) -> None:
        self._take(segmentation)
        for _ in range(_DRAWS_TO_SETTLE):
            self.chains.redraw(self.chains.segmentation, hyperparameters=True)

    def _segmented_by(self, pilot: "Sampler") -> Segmentation:
        emission = self.emission.frozen(pilot.emission.learned(pilot.chains.segmentation))
        lattice = emission.lattice(None, Offer(), self.random)
        decoder = Decoder(pilot.chains.counts, lattice, self.random, self.chains.workspace)
        return decoder.sample(self.chains.segmentation, pilot.chains.longest_new_word)

    def _as_earlier(self, stage: Stage) -> Segmentation:
        """What the earlier run had keeps its words, and that run's model segments the rest."""
        earlier, number = self._earlier, self.material.earlier
        assert earlier is not None and number is not None
        given = self.survey, [replace(stage, holds_known=False)]
        pilot, present = Sampler(earlier.corpus, self.settings, given), self.chains.segmentation
        words = as_sample(earlier, pilot.emission)
        if (number < 0).any():
            pilot._settle(words)
            present = self._segmented_by(pilot)
        overlap = Overlap(present.nodes, words.nodes, number)
        symbol = overlap.overwritten(present.symbol, words.symbol)
        present = Segmentation(present.nodes, symbol, overlap.overwritten(present.mark, words.mark))
        # Cues from its last words would only confirm them.
        if stage.has_cues and earlier.cues is not None:
            cues = lasting_cues(present)
            kept = cues.new_tensor(earlier.cues).repeat(words.nodes.chains)
            self._lasting_cues = overlap.overwritten(cues, kept)
        return present

    def _taught(self) -> Lesson:
        assert self._known is not None
        last, agreed = self.chains.segmentation, self.agreed()
        best = best_chain(torch.stack(self.log_joints), self.stages[:-1])
        cues = [self.lasting_cues(agreed), present_cues(agreed)]
        found = Path(agreed, best), self.votes.frequency, cues
        return Lesson.of(last, *found, self.material, self._known, self.survey.alphabet)

    def _finished_pilot(self) -> "Sampler":
        stages, settings = [stage for stage in self.stages if stage.is_pilot], self.settings
        share, restarts = stages[-1].share, stages[-1].restarts
        part = part_of(self.emission.corpus, share, settings.seed)
        sampler = replace(settings.sampler, chains=settings.sampler.chains * restarts)
        # What is left of an earlier stage's share or restarts makes it the pilot's own pilot.
        stages = [
            replace(s, share=s.share / share, restarts=s.restarts // restarts) for s in stages
        ]
        given = self.survey, stages
        pilot = Sampler(part, replace(settings, sampler=sampler), given, run=self._run)
        pilot.chains.workspace = self.chains.workspace  # so a shortage of memory is met only once
        while pilot.sweep < pilot.sweeps:
            pilot.advance()
        return pilot

    def _started(self, symbol: Tensor) -> Segmentation:
        single = Segmentation.of_single_phones(self.emission.nodes, symbol)
        return first_segmentation(
            self.emission.corpus, self.settings, single, self.chains.lm, self.random
        )

    def _take(self, segmentation: Segmentation) -> None:
        self.chains.redraw(segmentation)
        self.emission.update(self.chains.segmentation, self.random)

    def _moved(self, move: Move, offer: Offer) -> Segmentation | None:
        chains, present, penalties = self.chains, self.chains.segmentation, self.stage.penalties
        conditions = self.random, offer, penalties, chains.resample, chains.cues
        moved = move(Search(present, chains.counts, *conditions))
        return None if moved is present else moved

    def _log_joint(self) -> Tensor:
        sound = self.emission.log_likelihood(self.chains.segmentation)
        return self.chains.counts.log_joint() + sound

    @property
    def _kept(self) -> Float[Tensor, "sweeps layers runs"]:
        return kept_samples(torch.stack(self.log_joints), self.stages).unflatten(1, (-1, self.runs))

    @property
    def _best_chains(self) -> Int[Tensor, "runs"]:
        layer = self._kept.mean(0).argmax(0)
        return layer * self.runs + indices_of(layer)

    def diagnostics(self) -> list[dict[str, float]]:
        """Of each run's best chain."""
        with torch.inference_mode():
            best, tokens = self._best_chains, self.chains.segmentation.tokens
            types = segment_count(take(tokens.chain, tokens.types.example), tokens.chains)
            columns = {"log_joint": self.log_joints[-1], "lexicon_size": types.double()}
            for restaurant in self.chains.counts.restaurants():
                if restaurant.prior.learned:
                    name, learned = f"hyperparameters/{restaurant.name}", restaurant.hyperparameters
                    columns[f"{name}_strength"] = learned.strength
                    columns[f"{name}_discount"] = learned.discount
            rows = [
                dict(zip(columns, row, strict=True))
                | {"temperature": 1 / self.chains.inverse_temperature}
                | self.emission.diagnostics(chain)
                for chain, row in zip(
                    best.tolist(), torch.stack([*columns.values()]).T[best].tolist(), strict=True
                )
            ]
        for row, rates in zip(rows, self._latest_acceptance.T, strict=True):
            row |= {"acceptance_rate": float(rates.mean())} if len(rates) else {}
        return rows

    def summary(self, run: int = 0) -> dict[str, float]:
        return chain_figures(self._kept[..., run], self._acceptance[:, run])

    def current(self) -> Analysis:
        """The best chain's present sample."""
        with torch.inference_mode():
            last, units = self.chains.segmentation, self.chains.counts.units
            best = int(self._best_chains[0])
            return self.material.of_whole(analyse(self.emission, last, best, units))

    def agreed(self) -> Segmentation:
        """Boundaries by a vote of all chains' kept samples, and phones by each chain's own."""
        last = self.chains.segmentation
        return self.votes.majority(self.emission.consensus(last), last.nodes)

    def consensus(self) -> Analysis:
        return self.outcome().analysis

    def outcome(self) -> Outcome:
        if not (self.sweep and self.stage.keeps_samples):
            return Outcome(self.current(), {})
        with torch.inference_mode():
            agreed, best, units = self.agreed(), int(self._best_chains[0]), self.chains.counts.units
            found = analyse(self.emission, agreed, best, units, self.votes.frequency)
            if self.settings.boundaries != "learn":
                return Outcome(replace(found, confidence=np.ones(found.word_end.sum())), {})
            path = Path(agreed, best)
            if self._lesson is not None:
                return as_taught(found, path, self._lesson, self.material)
            found = with_confidence(found, path.gaps, take(self.lasting_cues(agreed), path.node))
            return Outcome(self.material.of_whole(found), {})

    def state(self) -> dict[str, Tensor]:
        """Everything that a sampler with the same corpus and settings needs to go on from here."""
        state = {
            "symbol": self.chains.segmentation.symbol.int(),
            "mark": self.chains.segmentation.mark,
            "votes": self.votes.counts,
            "log_joints": torch.stack(self.log_joints),
            "acceptance": torch.tensor(self._acceptance.reshape(-1), device="cpu"),
            f"generator/{self.device.type}": self.random.generator.get_state(),
            **({"has_pilot": torch.tensor(True, device="cpu")} if self.stages[0].is_pilot else {}),
            **({} if self._lasting_cues is None else {"cues": self._lasting_cues}),
            **stored.under("lesson", vars(self._lesson) if self._lesson else {}),
            **stored.seating_state(self.chains.seating),
            **stored.under("emission", self.emission.state()),
        }
        return {name: value.to("cpu", copy=True).contiguous() for name, value in state.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        # Each kind of device has its own generator. On another kind, the seed's stream is used.
        if (generator := state.get(f"generator/{self.device.type}")) is not None:
            self.random.generator.set_state(generator)
        with torch.inference_mode():
            state = {name: value.to(self.device, copy=True) for name, value in state.items()}
            if self.stages[0].is_pilot and "has_pilot" not in state:  # it keeps its own stages
                self._follow(*prepare(self.material, self.settings, self.device, may_pilot=False))
            self.log_joints = list(state["log_joints"])
            self.sweep = len(self.log_joints) - 1
            self.votes = Votes(state["votes"])
            self._acceptance = as_array(state["acceptance"]).reshape(-1, self.runs)
            self._lasting_cues = state.get("cues")
            self._lesson = Lesson(**parts) if (parts := stored.section("lesson", state)) else None
            self._use_model_of(self.stage)
            if not self.sweep:  # the first sweep's start mends the words
                self.chains.known = None
            self.emission.restore(stored.section("emission", state))
            self.chains.seating = stored.seating_from(state)
            last = Segmentation(self.emission.nodes, state["symbol"].long(), state["mark"])
            self.chains.move_to(last)
