"""Matching a lexicon, against a search of the text."""

import numpy as np
import pytest
import torch
from harness import sampler_for, strings, text_corpus

from jointseg.kernels.ragged import indices_of
from jointseg.model.counts import Offer
from jointseg.model.lattices.batch import Batch
from jointseg.model.lattices.lexicon import Lexicon
from jointseg.model.lattices.spans import Spans
from jointseg.model.pieces import Pieces


@pytest.mark.parametrize("symbols", [2, 3000], ids=["dense", "hashed"])
@pytest.mark.parametrize("as_transcript", [True, False])
def test_every_occurrence_of_every_entry_is_found(symbols, as_transcript):
    rng, letters = np.random.default_rng(0), [chr(0x4E00 + n) for n in range(symbols)]
    lines = ["".join(rng.choice(letters[-2:], rng.integers(1, 12))) for _ in range(30)]
    entries = sorted({"".join(rng.choice(letters[-2:], rng.integers(1, 7))) for _ in range(60)})
    lines += letters
    sampler = sampler_for(text_corpus(*lines))
    nodes = sampler.emission.nodes
    lattice = sampler.emission.lattice(None, Offer(), sampler.random)
    batch = Batch(nodes, lattice, Pieces.whole(nodes))
    batch.is_single_path = as_transcript
    with torch.inference_mode():
        spans = Spans(batch, indices_of(batch.piece), longest=3)
        matches = Lexicon(strings(sampler, entries), chains=1).match(spans)

    text = " " + " ".join(lines)  # the phone that ends at each node
    expected = [
        (at - 1, at - 1 + len(word), entry)
        for entry, word in enumerate(entries)
        for at in range(len(text))
        if text.startswith(word, at)
    ]
    found = batch.corpus_node[matches.start], batch.corpus_node[matches.end], matches.entry
    assert sorted(zip(*(part.tolist() for part in found), strict=True)) == sorted(expected)
