"""One run: a corpus, an emission and a language model, advanced a sweep at a time."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from jointseg.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.evaluation.convergence import split_r_hat
from jointseg.kernels.ragged import take
from jointseg.kernels.random import Random
from jointseg.model.interfaces import LanguageModel, Move
from jointseg.model.pieces import Pieces
from jointseg.model.seating import Redraw
from jointseg.model.segmentation import Segmentation
from jointseg.sampler import cutting, stored
from jointseg.sampler.analysing import analyse
from jointseg.sampler.chains import Chains
from jointseg.sampler.devices import (
    choose_device,
    keep_freed_memory,
    reproducible,
    working_memory_mb,
)
from jointseg.sampler.new_data import analyse_new_data
from jointseg.sampler.pilot import extended, pilot_run
from jointseg.sampler.recut import recut
from jointseg.sampler.schedule import Schedule, default_sweeps, plan
from jointseg.sampler.start import build_model, initial_segmentation
from jointseg.sampler.updates import awake, draw_tested, draw_uncorrected, update_exactly
from jointseg.sampler.votes import Votes
from jointseg.settings import Settings

# Pieces that are resampled together ignore each other's changes, which shows in a small corpus.
_PHONES_FOR_ONE_BATCH, _MOST_BATCHES = 4_000, 4
_PHONES_THAT_NEED_CORRECTION = 200
_EXACT_BATCHES = 64


class Sampler:
    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.corpus, self.settings = corpus, settings
        self.device = choose_device(settings.device)
        keep_freed_memory()
        options = settings.sampler
        with reproducible(self.device):
            self.emission, lm = build_model(corpus, settings, self.device)
            self._pilot = _pilot_for(corpus, settings, default_sweeps(self.emission, lm))
            self._phases = plan(settings, self.emission, lm, self._pilot is not None)
            self.sweep = 0
            self.random = Random(settings.seed, self.device)
            memory_mb = (
                working_memory_mb(self.device) if options.memory_mb == "auto" else options.memory_mb
            )
            lm, schedule = self._phase(0)
            self.chains = Chains(lm, schedule.stage(0), self.random, memory_mb)
            nodes = self.emission.nodes
            self._utterances = Pieces.whole(nodes.offsets, nodes.utterance_chain)
            self._votes = Votes.none(nodes)
            self._acceptance: list[float] = []
            symbol = self.emission.initial_symbols(self.random)
            first = initial_segmentation(corpus, settings, nodes, symbol, lm, self.random)
            self.chains.redraw(first)
            self.emission.update(first, self.chains.stage, self.random)
            self._log_joints = [self._log_joint()]  # after each sweep, from sweep 0

    @property
    def lm(self) -> LanguageModel:
        return self.chains.lm

    @property
    def schedule(self) -> Schedule:
        return self._phases[-1][1]

    @property
    def sweeps(self) -> int:
        return self.schedule.sweeps

    def _phase(self, sweep: int) -> tuple[LanguageModel, Schedule]:
        return [phase for phase in self._phases if phase[1].first_sweep <= sweep][-1]

    def step(self) -> dict[str, float]:
        """Run one sweep, and describe the best chain."""
        with reproducible(self.device):
            lm, schedule = self._phase(self.sweep)
            self.chains.stage = schedule.stage(self.sweep)
            if lm is not self.lm:
                self._hand_over(lm)
            if self._pilot and schedule.has_pilot and not self.sweep:
                self._start_from(self._pilot)
            if self.settings.sampler.moves and schedule.searches(self.sweep):
                self._search()
            acceptance = self._resample()
            self.emission.update(self.chains.segmentation, self.chains.stage, self.random)
            if self.schedule.keeps(self.sweep):
                self._votes.add(self.chains.segmentation)
                self.emission.vote(self.chains.segmentation)
                self._acceptance += acceptance
            self.sweep += 1
            self._log_joints.append(self._log_joint())
            rate = {"acceptance_rate": float(np.mean(acceptance))} if acceptance else {}
            return self._diagnostics() | rate

    def _hand_over(self, lm: LanguageModel) -> None:
        nodes, symbol = self.emission.nodes, self.chains.segmentation.symbol
        self.chains.lm, self.chains.seating = lm, {}
        self.chains.redraw(
            initial_segmentation(self.corpus, self.settings, nodes, symbol, lm, self.random)
        )

    def _start_from(self, pilot: "Sampler") -> None:
        chains, corpus, self._pilot = self.chains, self.corpus, None
        while pilot.sweep < pilot.sweeps:
            pilot.step()
        alphabet = self.emission.alphabet
        chains.redraw(extended(pilot.chains, pilot.emission, corpus, alphabet, chains.segmentation))
        self.emission.update(chains.segmentation, chains.stage, self.random)

    def _search(self) -> None:
        chains = self.chains
        moves: list[Move] = self.emission.moves(chains.stage)
        if self.settings.boundaries == "learn" and self.schedule.sampler != "paper":
            moves = [recut, *moves]
        for move in moves:
            moved = move(chains.segmentation, self.lm, self.random)
            if moved is not chains.segmentation:
                chains.redraw(moved)
                self.emission.update(moved, chains.stage, self.random)

    def _resample(self) -> list[float]:
        """Resample every piece once, and return the acceptance rates, if there was a test."""
        chains, rates = self.chains, []
        lattice = self.emission.lattice(chains.segmentation, chains.stage, self.random)
        every_piece = self._pieces()
        if every_piece is not self._utterances:
            lattice = cutting.confined(lattice, self.emission.nodes, every_piece)
        if self._is_corrected():
            for pieces in self._batches(every_piece, _EXACT_BATCHES):
                rates.append(update_exactly(chains, lattice, pieces))
            chains.reseat(Redraw(self.random, tables=False))
            return rates
        batches = min(_MOST_BATCHES, math.ceil(_PHONES_FOR_ONE_BATCH / self._size))
        for batch in self._batches(every_piece, batches):
            pieces = awake(batch, self.random).within(chains.segmentation.tokens)
            if not len(pieces):
                continue
            if self.schedule.sampler == "paper":
                drawn, rate = draw_tested(chains, lattice, pieces)
                rates.append(rate)
            else:
                drawn = draw_uncorrected(chains, lattice, pieces)
            chains.redraw(drawn, hyperparameters=True)
        refined = self.lm.refine(
            chains.segmentation, chains.stage, self.random, chains.workspace.memory_mb
        )
        if refined is not chains.segmentation:
            chains.redraw(refined)
        return rates

    @property
    def _size(self) -> int:
        """In phones. A long lattice can have a best path of almost none."""
        return max(len(self.corpus.phones), self.emission.nodes.longest)

    def _is_corrected(self) -> bool:
        is_tiny = self._size <= _PHONES_THAT_NEED_CORRECTION and self.lm.is_correctable
        wanted = self.schedule.sampler == "exact" or (self.schedule.sampler == "fast" and is_tiny)
        return wanted and self.schedule.keeps(self.sweep)

    def _pieces(self) -> Pieces:
        segmentation = self.chains.segmentation
        if self.settings.boundaries != "learn":
            return cutting.given_words(segmentation)
        if segmentation.nodes.longest > cutting.LONG_UTTERANCE:
            return cutting.cut_long_utterances(segmentation, self.random)
        return self._utterances

    def _batches(self, pieces: Pieces, default: int) -> list[Pieces]:
        batches = self.settings.sampler.batches
        return cutting.deal(pieces, default if batches == "auto" else batches, self.random)

    def _log_joint(self) -> Tensor:
        return self.lm.log_joint() + self.emission.log_likelihood(self.chains.segmentation)

    @property
    def _kept_log_joints(self) -> Tensor:
        """By sample and chain. During the burn-in, just the latest."""
        return torch.stack(self._log_joints[min(self.schedule.burn_in + 1, self.sweep) :])

    @property
    def _best_chain(self) -> int:
        return int(self._kept_log_joints.mean(0).argmax())

    def _diagnostics(self) -> dict[str, float]:
        best, segmentation = self._best_chain, self.chains.segmentation
        tokens = segmentation.tokens
        values = {
            "log_joint": float(self._log_joints[-1][best]),
            "temperature": 1 / self.chains.stage.inverse_temperature,
            "lexicon_size": int((take(tokens.chain, tokens.types.example) == best).sum()),
        }
        for restaurant in self.lm.restaurants():
            if restaurant.prior.learned:
                name, learned = f"hyperparameters/{restaurant.name}", restaurant.hyperparameters
                values[f"{name}_strength"] = float(learned.strength[best])
                values[f"{name}_discount"] = float(learned.discount[best])
        return values | self.emission.diagnostics(segmentation, best)

    def summary(self) -> dict[str, float]:
        with reproducible(self.device):
            latest, kept = self._diagnostics(), self._kept_log_joints
        values = {name: latest[name] for name in ("log_joint", "lexicon_size")}
        if self._acceptance:
            values["acceptance_rate"] = float(np.mean(self._acceptance))
        if self.settings.sampler.chains > 1 and len(kept) >= 4:
            values["log_joint_rhat"] = split_r_hat(kept.T.cpu().numpy())
        return values

    def current(self) -> Analysis:
        """The best chain's present sample."""
        return self._analyse(self.chains.segmentation)

    def consensus(self) -> Analysis:
        """Boundaries by a vote of all chains' kept samples, and phones by the best chain's."""
        if self.sweep <= self.schedule.burn_in:
            return self.current()
        return self._analyse(self._agreed(), self._votes.frequency)

    def _agreed(self) -> Segmentation:
        last = self.chains.segmentation
        if self.sweep <= self.schedule.burn_in:
            return last
        with reproducible(self.device):
            return self._votes.majority(self.emission.consensus(last), last.nodes)

    def _analyse(self, segmentation: Segmentation, frequency: Tensor | None = None) -> Analysis:
        with reproducible(self.device):
            chain, has_phrases = self._best_chain, self.lm.has_phrases
            return analyse(self.corpus, self.emission, segmentation, chain, has_phrases, frequency)

    def apply(self, corpus: Corpus) -> Analysis:
        """Segment new data with the best chain's model, which learns nothing from it."""
        with reproducible(self.device):
            emission = self.emission.frozen(self._agreed(), corpus)
            return analyse_new_data(corpus, self.settings, emission, self.chains, self._best_chain)

    def state(self) -> dict[str, Tensor]:
        """Everything that a sampler with the same corpus and settings needs to go on from here."""
        segmentation = self.chains.segmentation
        state = {
            "symbol": segmentation.symbol.int(),
            "mark": segmentation.mark,
            "votes": self._votes.counts,
            "log_joints": torch.stack(self._log_joints),
            "acceptance": torch.tensor(self._acceptance, dtype=torch.float64, device="cpu"),
            f"generator/{self.device.type}": self.random.generator.get_state(),
            **({"has_pilot": torch.tensor(True, device="cpu")} if self.schedule.has_pilot else {}),
            **stored.under("seating", stored.seating_state(self.chains.seating)),
            **stored.under("emission", self.emission.state()),
        }
        return {name: value.to("cpu", copy=True).contiguous() for name, value in state.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        # Each kind of device has its own generator. On another kind, the seed's stream is used.
        if (generator := state.get(f"generator/{self.device.type}")) is not None:
            self.random.generator.set_state(generator)
        with reproducible(self.device):
            state = {name: value.to(self.device, copy=True) for name, value in state.items()}
            # The run keeps the schedule that it was stored with.
            lm, _ = self._phases[-1]
            self._phases = plan(self.settings, self.emission, lm, "has_pilot" in state)
            self._log_joints = list(state["log_joints"])
            self.sweep = len(self._log_joints) - 1
            self._votes, self._acceptance = Votes(state["votes"]), state["acceptance"].tolist()
            self.emission.restore(stored.section("emission", state))
            latest = max(self.sweep - 1, 0)
            self.chains.lm, schedule = self._phase(latest)
            self.chains.stage = schedule.stage(latest)
            self.chains.seating = stored.seating_from(stored.section("seating", state))
            present = replace(
                self.chains.segmentation, symbol=state["symbol"].long(), mark=state["mark"]
            )
            self.chains.move_to(present, None)


def _pilot_for(corpus: Corpus, settings: Settings, most_sweeps: int) -> Sampler | None:
    run = pilot_run(corpus, settings, most_sweeps)
    try:
        return None if run is None else Sampler(*run)
    except JointsegError:  # the part may lack what the model needs, such as a sparse feature
        return None
