from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from harness import cpu_random
from monte_carlo import FALSE_ALARM, assert_drawn_from
from scipy import special, stats

from jointseg.kernels import ragged
from jointseg.kernels.keys import KeyTable, nth_uniform, pair_key, scramble, uniform_from
from jointseg.kernels.transitions import StepTable
from jointseg.model.strings import Strings

SEGMENT = torch.tensor([2, 0, 2, 3, 0, 2])
VALUES = torch.tensor([1.0, -2.0, 3.0, -400.0, 5.0, 0.5])


def test_reductions_allow_unsorted_and_empty_segments():
    assert ragged.segment_count(SEGMENT, 5).tolist() == [2, 0, 3, 1, 0]
    assert ragged.segment_sum(VALUES, SEGMENT, 5).tolist() == [3, 0, 4.5, -400, 0]
    assert ragged.segment_max(VALUES, SEGMENT, 5, 9).tolist() == [5, 9, 3, -400, 9]
    assert ragged.sum_before_in_group(VALUES, SEGMENT).tolist() == [0, 0, 1, 0, -2, 4]
    log_shares = ragged.segment_log_softmax(VALUES, SEGMENT, 5)
    for inside in (segment == SEGMENT for segment in SEGMENT.unique()):
        np.testing.assert_allclose(
            log_shares[inside], special.log_softmax(VALUES[inside].numpy()), atol=1e-6
        )


@pytest.mark.parametrize("counts", [[0, 2, 0, 0, 3, 1, 0], [0, 0], []])
def test_expand_ranges(counts):
    count = torch.tensor(counts, dtype=torch.int64)
    which, value = ragged.expand_ranges(10 * ragged.indices_of(count), count)
    expected = [(index, 10 * index + step) for index, n in enumerate(counts) for step in range(n)]
    assert list(zip(which.tolist(), value.tolist(), strict=True)) == expected


def test_shifted():
    assert ragged.shifted(torch.tensor([1, 2, 3]), 1, 0).tolist() == [0, 1, 2]
    assert ragged.shifted(torch.tensor([1, 2, 3]), -1, 0).tolist() == [2, 3, 0]
    assert ragged.shifted(torch.tensor([]), 1, 0).tolist() == []


@pytest.mark.parametrize("size", [0, 50, 20_000, 40_000])
def test_stable_order_at_sizes_with_and_without_padding(size):
    keys = torch.iinfo(torch.int64).max - cpu_random().integers(20, size)
    order = ragged.stable_order(keys)
    np.testing.assert_array_equal(order, np.argsort(keys.numpy(), kind="stable"))
    np.testing.assert_array_equal(order[ragged.inverse_permutation(order)], np.arange(size))


def test_draws_follow_their_weights():
    weight, runs, random = torch.tensor([0.0, 1.0, 0.0, 3.0, 0.5, 0.0]), 5000, cpu_random()
    weights, offsets = dict(enumerate(weight.tolist())), torch.arange(runs + 1) * len(weight)
    run = torch.arange(runs).repeat_interleave(len(weight))
    drawn = ragged.sample_segments(weight.repeat(runs), run, offsets, random.uniform(runs))
    assert_drawn_from((drawn - offsets[:-1]).tolist(), weights)
    assert_drawn_from(random.categorical(weight.log().expand(runs, -1)).tolist(), weights)


@pytest.mark.parametrize(
    "spread",
    [scramble, torch.clone, lambda keys: keys << 20],
    ids=["scrambled", "crowded", "one slot"],
)
@pytest.mark.parametrize("size", [0, 1, 3000])
def test_a_key_table_agrees_with_a_dictionary(size, spread):
    items = spread(cpu_random().integers(2000, size) - 1000)
    table = KeyTable(items)
    number = {key: n for n, key in enumerate(table.keys.tolist())}
    assert sorted(table.keys.tolist()) == sorted(set(items.tolist()))
    assert table.index.tolist() == [number[key] for key in items.tolist()]
    assert items[table.example].tolist() == list(number)
    queries = spread(torch.arange(-1100, 1100))
    assert table.find(queries).tolist() == [
        number.get(key, len(number)) for key in queries.tolist()
    ]


@pytest.mark.parametrize("symbols", [5, 5000], ids=["dense", "hashed"])
def test_a_step_table_agrees_with_a_dictionary(symbols):
    random, states = cpu_random(), 60
    pairs = [(state, symbol) for state in range(states) for symbol in (0, 1, 3, symbols - 1)]
    steps = {pairs[n]: n for n in random.permutation(len(pairs))[:100].tolist()}
    state, symbol = torch.tensor(list(steps)).T
    step = StepTable(states, symbols, state, symbol, torch.tensor([*steps.values()]), otherwise=-1)
    assert step(*torch.tensor(pairs).int().T).tolist() == [steps.get(pair, -1) for pair in pairs]


def keys_of(words, chain=0):
    length = torch.tensor([len(word) for word in words])
    symbols = torch.tensor([symbol for word in words for symbol in word])
    return Strings(symbols, length, torch.full_like(length, chain)).key


def test_distinct_strings_and_pairs_have_distinct_keys():
    words = [word for length in range(1, 8) for word in product(range(3), repeat=length)]
    keys = torch.cat([keys_of(words, chain) for chain in range(3)])
    small = torch.arange(300)
    for each in (keys, pair_key(keys[:300, None], keys[:300]), pair_key(small[:, None], small)):
        assert max(Counter(each.view(-1).tolist()).values()) == 1


def test_keyed_uniforms_are_uniform_and_independent_of_their_neighbours():
    seeds = pair_key(torch.arange(200)[:, None], torch.arange(200)).view(-1)
    first = uniform_from(seeds)
    assert first.min() > 0 and first.max() < 1
    assert stats.kstest(first, "uniform").pvalue > FALSE_ALARM
    further = [nth_uniform(scramble(seeds), draw) for draw in (1, 2)]
    for second in (uniform_from(seeds + 1), first.roll(1), first.roll(200), *further):
        cells = (first * 8).long() * 8 + (second * 8).long()
        assert_drawn_from(cells.tolist(), dict.fromkeys(range(64), 1))
