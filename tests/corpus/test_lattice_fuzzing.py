"""Random lattices in every format: whole, they read back unchanged, and damaged, they are named."""

import os
import random
import re
import warnings

import numpy as np
import pytest
from lattice_files import WRITERS, acceptor, every_path, read_folder, slf, transducer

from jointseg.errors import JointsegError

PHONES = ["a:", "6", "2", "tS", "ʃ", "@", "{", "aI"]
NUMBER = {name: number for number, name in enumerate(["<eps>", *PHONES])}
TABLE = "".join(f"{name} {number}\n" for name, number in NUMBER.items())
ROUNDS = int(os.environ.get("JOINTSEG_FUZZ_ROUNDS", "150"))
ODD_NUMBERS = "0 -1 -2 1 7 nan inf -inf 1e308 -1e308 1e29 -1e29 1e-320 ² ٣"
ODD_PAIRS = "N=0 L=0 I=0 J=0 S=1 W= U=/ U=. base=0 p=0 p=1e308 t=inf start=-1 end=9 lmscale=0"
ODD_FIELDS = [*ODD_NUMBERS.split(), *ODD_PAIRS.split(), *'=,#"\\ \n\0\x1c']
ODD_FIELDS += ["", "\n\n", "\\377", "\\040", "9" * 19, "9" * 5000, "x" * 50_000]


def random_lattice(rng):
    """Arcs without epsilons or parallel twins, between states in any order, and the end."""
    state = rng.sample(range(50), rng.randint(2, 6))
    steps = [(0, 1, "tS"), *((n, n + 1, rng.choice(PHONES)) for n in range(len(state) - 1))]
    steps += [(*sorted(rng.sample(range(len(state)), 2)), rng.choice(PHONES)) for _ in range(6)]
    arcs = [
        (state[i], state[j], phone, rng.randint(-8, 40) / 8, rng.randint(-8, 400) / 8)
        for i, j, phone in dict.fromkeys(steps)
    ]
    return arcs, state[-1]


def paths_from(state, arcs, end):
    if state == end:
        return [((), 0, 0)]
    return [
        ((phone, *phones), graph + more_graph, acoustic + more_acoustic)
        for source, target, phone, graph, acoustic in arcs
        if source == state
        for phones, more_graph, more_acoustic in paths_from(target, arcs, end)
    ]


def numbered(arcs):
    return [(i, j, NUMBER[phone], *costs) for i, j, phone, *costs in arcs]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(
    ("relabel", "table"),
    [(list, None), (list, TABLE), (numbered, TABLE)],
    ids=["names", "listed", "ids"],
)
def test_random_lattices_read_back_unchanged(tmp_path, write, relabel, table):
    rng = random.Random(0)
    lattices = {f"u{number:02}": random_lattice(rng) for number in range(25)}
    files = {key: write(key, relabel(arcs), end) for key, (arcs, end) in lattices.items()}
    corpus = read_folder(tmp_path, files, symbols=table)
    assert corpus.ids == tuple(lattices)
    has_graph_cost = write not in (acceptor, transducer)
    for utterance, (arcs, end) in enumerate(lattices.values()):
        assert every_path(corpus, utterance) == sorted(
            (" ".join(phones), graph * has_graph_cost, acoustic)
            for phones, graph, acoustic in paths_from(arcs[0][0], arcs, end)
        )


def slf_with_scales(key, arcs, end):
    return "base=10 lmscale=9 wdpenalty=-2 acscale=1 tscale=1\n" + slf(key, arcs, end)


def slf_with_posteriors(key, arcs, end):
    return re.sub(r"l=\S+ a=-?", "p=", slf(key, arcs, end))


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        parts = re.split(rng.choice([r"([\s=,])", r"(\s)", r"(?<=\n)"]), text)
        here, there = rng.randrange(len(parts)), rng.randrange(len(parts))
        odd, other = rng.choice(ODD_FIELDS), parts[there]
        parts[here] = rng.choice([odd, odd, other, "", parts[here] + odd, parts[here] + other])
        text = "".join(parts)
    data = text.encode()
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data


@pytest.mark.parametrize("write", [*WRITERS, slf_with_scales, slf_with_posteriors])
def test_damage_gives_a_sound_corpus_or_a_message(tmp_path, write):
    outcomes = set()
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        arcs, end = random_lattice(rng)
        arcs = [(i, j, rng.choice([phone, phone, "<eps>"]), *costs) for i, j, phone, *costs in arcs]
        has_ids = rng.random() < 0.5
        files = {"u": write("u", numbered(arcs) if has_ids else arcs, end), "table.syms": TABLE}
        victim = rng.choice(["u", "u", "u", "table.syms"]) if has_ids else "u"
        files[victim] = damaged(files[victim], rng)
        table = files["table.syms"] if has_ids else None
        table = table.decode(errors="ignore") if isinstance(table, bytes) else table
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                warnings.simplefilter("ignore", UserWarning)
                corpus = read_folder(
                    tmp_path, files, symbols=table, beam=rng.choice([None, 1e-9, 5])
                )
        except JointsegError:
            outcomes.add("message")
        else:
            outcomes.add("corpus")
            assert_sound(corpus)
        (tmp_path / "symbols").unlink(missing_ok=True)
    assert outcomes == {"corpus", "message"}


def assert_sound(corpus):
    lattices = corpus.lattices
    nodes = set(range(lattices.node_offsets[-1]))
    assert nodes - set(lattices.target) == set(lattices.node_offsets[:-1])
    assert nodes - set(lattices.source) == set(lattices.node_offsets[1:] - 1)
    assert (lattices.source < lattices.target).all()
    assert np.isfinite(np.float32([lattices.acoustic_cost, lattices.graph_cost])).all()
    assert (np.diff(corpus.offsets) > 0).all()
    assert all(corpus.symbols)
    assert all(corpus.ids)
