"""The sampler alone, sweep by sweep and phase by phase. Nothing here needs Hydra."""

from functools import partial
from typing import Any

import torch

from benchmarks.jobs import Job
from benchmarks.processes import own_peak_mb
from benchmarks.stopwatch import Stopwatch
from benchmarks.tables import Row, token_f
from jointseg.corpus import Corpus
from jointseg.evaluation import evaluate
from jointseg.kernels.graph import Forward
from jointseg.model.phrases.derivation import PhraseCounts
from jointseg.model.phrases.predictor import PhrasePredictor
from jointseg.model.restaurants.hierarchy import Hierarchy
from jointseg.model.words.counts import WordCounts
from jointseg.model.words.predictor import WordPredictor
from jointseg.runs import inputs
from jointseg.sampler import Sampler
from jointseg.sampler.chains import Chains
from jointseg.sampler.resampling import Resampler
from jointseg.settings import Settings

MOVES, _PILOT, _REST = "moves", "pilot", "rest"


def read(job: Job) -> tuple[Corpus, Settings]:
    corpus, source = inputs.read(job.corpus)
    settings = inputs.settings_for(corpus, source, job.preset, job.overrides)
    return inputs.as_read_by(settings, corpus), settings


def time_sampler(job: Job) -> tuple[Row, Row]:
    """A whole run's figures, and the milliseconds of each phase in its mean sweep."""
    on_gpu = job.device.startswith("cuda")
    watch = Stopwatch(partial(torch.cuda.synchronize, job.device)) if on_gpu else Stopwatch()
    with watch.section("reading s"):
        corpus, settings = read(job)
    with watch.section("set-up s"):
        sampler = Sampler(corpus, settings)
    preparation = watch.take()
    sampler.chains.workspace.lanes = 1  # the stopwatch follows one thread

    phases = _phases(sampler)
    for name, functions in phases.items():
        for owner, function in functions:
            watch.wrap(owner, function, name, unless_in=(MOVES, _PILOT))
    watch.wrap(sampler, "_carry_over", _PILOT)
    with watch.section(_REST):
        while sampler.sweep < sampler.sweeps:
            sampler.step()
    seconds = watch.take()

    milliseconds = {name: 1000 * seconds[name] / sampler.sweeps for name in [*phases, _REST]}
    sweep = sum(milliseconds.values())
    run = {
        **preparation,
        "sweeps": sampler.sweeps,
        "ms a sweep": sweep,
        "without moves": sweep - milliseconds[MOVES],
        "moves s": seconds[MOVES],
        "pilot s": seconds[_PILOT],
        **token_f(evaluate(corpus, sampler.consensus())),
        "peak MB": own_peak_mb(),
    }
    if on_gpu:
        run["GPU MB"] = torch.cuda.max_memory_allocated(job.device) >> 20
    return run, milliseconds


def _phases(sampler: Sampler) -> dict[str, list[tuple[Any, str]]]:
    """The functions of each phase. A call within another counts only towards its own."""
    # Classes, because each count and each stage has objects of its own.
    emission, counts = type(sampler.emission), (WordCounts, PhraseCounts)
    return {
        "emission": [(emission, "lattice"), (emission, "update"), (emission, "vote")],
        "holding out": [(each, "predictor") for each in counts],
        "layout": [(Resampler, "sample"), (Resampler, "log_totals")],
        "word lattice": [(WordPredictor, "word_graph"), (PhrasePredictor, "word_graph")],
        "forward": [(Forward, "__init__")],
        "backward": [(Forward, "sample")],
        "counting": [(Chains, "move_to")],
        "seating": [(Hierarchy, "seat"), (Hierarchy, "predict")],
        "log joint": [*((each, "log_joint") for each in counts), (emission, "log_likelihood")],
        MOVES: [(sampler, "_moved")],
    }
