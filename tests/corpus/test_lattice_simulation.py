import numpy as np
import pytest

from jointseg.corpus import Corpus, load_corpus
from jointseg.corpus.lattices import write_kaldi
from jointseg.corpus.preparation.noise import simulate_lattices
from jointseg.errors import JointsegError

WORDS = np.random.default_rng(0).choice(["b0k", "d#g", "6", "kat"], (1000, 6))
CLEAN = Corpus.from_text(" ".join(line) for line in WORDS)


@pytest.mark.parametrize("rate", [0, 0.2, 0.6])
def test_the_best_path_fails_at_the_chosen_rate(rate):
    noisy = simulate_lattices(CLEAN, rate, seed=1)
    assert (noisy.phones != CLEAN.phones).mean() == pytest.approx(rate, abs=1e-3 * rate)
    choices = noisy.lattices.phone.reshape(-1, 3)
    assert (np.diff(choices) > 0).all()
    assert (choices == CLEAN.phones[:, None]).any(axis=1).all()
    assert noisy.reference is CLEAN
    assert noisy.gold_word_end is None


def test_the_costs_are_calibrated():
    lattices = simulate_lattices(CLEAN, 0.2, seed=1).lattices
    probability = np.exp(-lattices.acoustic_cost)
    is_true = lattices.phone == CLEAN.phones.repeat(3)
    for band in range(5):
        chosen = (probability * 5).astype(int) == band
        assert is_true[chosen].mean() == pytest.approx(probability[chosen].mean(), abs=0.025)


def test_a_seed_repeats_its_lattices():
    first, again, other = (simulate_lattices(CLEAN, 0.2, seed).phones for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_written_lattices_read_back(tmp_path):
    noisy = simulate_lattices(CLEAN.head(30), 0.2, seed=1)
    write_kaldi(noisy, tmp_path)
    back = load_corpus(
        "lattice", tmp_path, symbols=tmp_path / "phones.syms", reference=tmp_path / "reference.txt"
    )
    assert (back.ids, back.symbols) == (noisy.ids, noisy.symbols)
    for name in ("node_offsets", "source", "target", "phone", "acoustic_cost", "best_path"):
        assert getattr(back.lattices, name) == pytest.approx(getattr(noisy.lattices, name))
    for name in ("phones", "offsets", "gold_word_end"):
        assert (getattr(back.reference, name) == getattr(noisy.reference, name)).all()
    with pytest.raises(JointsegError, match="in use"):
        write_kaldi(noisy, tmp_path)


@pytest.mark.parametrize(
    ("corpus", "rate", "message"),
    [
        (CLEAN, 0.7, "from 0 to 0.66"),
        (Corpus.from_text("abab"), 0.2, "at least 3 distinct"),
        (simulate_lattices(CLEAN, 0.1), 0.2, "has lattices"),
    ],
)
def test_impossible_requests_are_explained(corpus, rate, message):
    with pytest.raises(JointsegError, match=message):
        simulate_lattices(corpus, rate)
