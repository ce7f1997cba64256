"""Segmenting and scoring new data under a frozen model."""

from dataclasses import replace

import numpy as np
import torch

from jointseg.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.kernels.keys import chain_key
from jointseg.kernels.ragged import segment_sum, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.interfaces import Emission, Stage
from jointseg.model.pieces import Pieces
from jointseg.model.resampling import Resampler, Workspace
from jointseg.model.segmentation import Segmentation
from jointseg.sampler import cutting
from jointseg.sampler.analysing import analyse, as_array
from jointseg.sampler.chains import Chains
from jointseg.sampler.start import initial_segmentation
from jointseg.sampler.votes import Votes
from jointseg.settings import Settings

_FREQUENCY_SAMPLES = 10
_LONGEST_UNSEEN_WORD = 48


def analyse_new_data(
    corpus: Corpus, settings: Settings, emission: Emission, trained: Chains, chain: int
) -> Analysis:
    """The best path of each utterance under one chain's model. `emission` is a frozen one."""
    nodes, random = emission.nodes, Random(0, emission.alphabet.device)
    pieces = Pieces.whole(nodes.offsets, nodes.utterance_chain)
    longest = max(trained.segmentation.tokens.longest_new_word, _LONGEST_UNSEEN_WORD)
    if settings.boundaries != "learn":  # each given word is read on its own
        symbol = emission.initial_symbols(random)
        given = initial_segmentation(corpus, settings, nodes, symbol, trained.lm, random)
        pieces, longest = cutting.given_words(given), given.tokens.longest_new_word
        edge = chain_key(pieces.chain)
        pieces = replace(pieces, left_key=edge, right_key=edge)
    pieces = pieces.select(true_indices(pieces.chain == chain))
    lattice, predictor = emission.lattice(None, Stage(), random), trained.lm.predictor(None)
    workspace = Workspace(trained.workspace.memory_mb)
    resampler = Resampler(nodes, lattice, predictor, pieces, random.key(), longest, 1.0, workspace)

    no_marks = torch.zeros_like(nodes.depth, dtype=torch.int8)
    empty = Segmentation(nodes, torch.full_like(nodes.depth, -1), no_marks)
    best, _ = replace(resampler, best=True).sample(empty)

    # Where phones are ambiguous, each forward pass gives an unbiased estimate of the totals.
    passes = 1 if resampler.lattice.log_share is None else _FREQUENCY_SAMPLES
    votes, totals = Votes.none(nodes), []
    for _ in range(passes):
        samples, total = replace(resampler, seed=random.key()).samples(
            empty, _FREQUENCY_SAMPLES // passes
        )
        totals.append(total.double())
        for sample in samples:
            votes.add(sample)
    log_total = torch.stack(totals).logsumexp(0) - np.log(passes)
    utterance = take(nodes.utterance, pieces.last_node % nodes.per_chain)
    return replace(
        analyse(corpus, emission, best, chain, trained.lm.has_phrases, votes.frequency),
        word_log_prob=as_array(resampler.predictor.log_prob(best.tokens, pieces)[0].double()),
        utterance_log_prob=as_array(segment_sum(log_total, utterance, len(corpus))),
    )
