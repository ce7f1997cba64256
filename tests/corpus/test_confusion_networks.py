"""An epsilon in every slot, whose exact removal would square the number of arcs."""

import numpy as np
import pytest
from lattice_files import WRITERS, best_paths, compact, read_folder

import jointseg
from jointseg.corpus import load_corpus

EPSILON_COSTS = {"dear": (3, 7), "cheap": (1, 1.5), "often_best": (0, 1), "always_best": (0, 0.1)}
each_kind = pytest.mark.parametrize("kind", EPSILON_COSTS)


def network(slots, kind, epsilon="<eps>"):
    """Its arcs, and its costs by slot. Each phone is named after its place."""
    rng = np.random.default_rng(0)
    ranges = [(0.1, 1), (1, 3), EPSILON_COSTS[kind]]
    costs = np.stack([rng.uniform(*each, slots) for each in ranges], axis=1).round(6)
    arcs = [
        (slot, slot + 1, label, 0, costs[slot, choice])
        for slot in range(slots)
        for choice, label in enumerate([f"x{slot}_", f"y{slot}_", epsilon])
    ]
    return arcs, costs


@each_kind
@pytest.mark.parametrize("write", WRITERS)
def test_arcs_grow_in_proportion_and_the_best_path_is_exact(tmp_path, kind, write):
    arcs, costs = network(300, kind, epsilon="*DELETE*")
    corpus = read_folder(tmp_path, {"u": write("u", arcs, 300)})
    regret = costs[:, 0] - costs[:, 2]
    spoken = np.flatnonzero((regret < 0) | (regret == regret.min()))
    assert best_paths(corpus) == [" ".join(f"x{slot}_" for slot in spoken)]
    assert len(corpus.lattices.phone) < 10 * len(arcs)


@each_kind
def test_every_phone_keeps_the_best_path_through_it(tmp_path, kind):
    arcs, costs = network(200, kind)
    corpus = read_folder(tmp_path, {"u": compact("u", arcs, 200)})
    lattices = corpus.lattices
    steps = list(zip(lattices.source, lattices.target, lattices.acoustic_cost, strict=True))
    before, after = np.full((2, lattices.node_offsets[-1]), np.inf)
    before[0] = after[-1] = 0
    for source, target, cost in steps:
        before[target] = min(before[target], before[source] + cost)
    for source, target, cost in reversed(steps):
        after[source] = min(after[source], cost + after[target])
    found = np.full(len(corpus.symbols), np.inf)
    through = before[lattices.source] + lattices.acoustic_cost + after[lattices.target]
    np.minimum.at(found, lattices.phone, through)

    least = costs.min(axis=1)
    expected = {
        label: least.sum() - least[slot] + cost
        for slot, _, label, _, cost in arcs
        if label != "<eps>"
    }
    assert dict(zip(corpus.symbols, found, strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize("as_one", [False, True], ids=["utterances", "one_long_network"])
def test_the_sampler_corrects_phones_and_does_not_drop_them(tmp_path, as_one):
    rng, toy = np.random.default_rng(0), load_corpus("toy", limit=150)
    lines = [" ".join(best_paths(toy))] if as_one else best_paths(toy)
    entries = []
    for number, line in enumerate(lines):
        arcs = []
        for slot, phone in enumerate(line.split()):
            rivals = rng.choice([each for each in toy.symbols if each != phone], 2, replace=False)
            evidence = 2 * rng.normal([2, 0, 0, 0])
            costs = np.logaddexp.reduce(evidence) - evidence
            choices = zip([phone, *rivals, "<eps>"], costs, strict=True)
            arcs += [(slot, slot + 1, label, 0, cost) for label, cost in choices]
        entries.append(compact(f"u{number}", arcs, slot + 1))
    reference = "".join(f"u{number} {line}\n" for number, line in enumerate(lines))
    corpus = read_folder(tmp_path, {"all": "".join(entries)}, reference=reference)
    metrics = jointseg.fit(corpus, sampler={"sweeps": 20}, device="cpu").metrics
    assert metrics["phone_error_rate"] < metrics["best_path_error_rate"] / 2


def test_a_long_network_is_not_tiny_because_its_best_path_is(tmp_path):
    """The correction for tiny corpora takes memory as the square of the length."""
    corpus = read_folder(tmp_path, {"u": compact("u", network(250, "always_best")[0], 250)})
    metrics = jointseg.fit(corpus, sampler={"sweeps": 3}, device="cpu").metrics
    assert len(corpus.phones) == 1
    assert "acceptance_rate" not in metrics


def test_a_wide_fan_of_silences_loses_nothing(tmp_path):
    arcs = [(0, 1, "A", 0, 0)]
    for node in range(3, 103):
        arcs += [(1, node, "sil", 0, node), (node, 2, f"x{node}_", 0, 0), (0, node, "B", 0, 0)]
    corpus = read_folder(tmp_path, {"u": compact("u", arcs, 2)})
    assert len(corpus.lattices.phone) == 300
