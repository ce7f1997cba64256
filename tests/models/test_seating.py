"""Table counts, hyperparameters and single tables, drawn for many chains at once."""

import math
from collections import Counter

import numpy as np
import oracles
import pytest
import torch
from harness import BIGRAM, UNIGRAM, cpu_random, holding
from monte_carlo import assert_drawn_from

from jointseg.kernels.keys import chain_key, scramble
from jointseg.model.restaurants.hierarchy import Hierarchy
from jointseg.model.restaurants.restaurant import Prior
from jointseg.model.restaurants.seating import Carry, Redraw


def seated(customers, base, prior, chains, rule, rounds):
    """One restaurant for each chain. Returns it, and its tables by chain and dish."""
    chain = torch.arange(chains).repeat_interleave(len(customers))
    dish = scramble(torch.arange(len(chain)))
    hierarchy = Hierarchy("word", [prior], chains, [chain_key(chain)], dish, chain)
    log_base = torch.tensor(base).log().float().repeat(chains)[hierarchy.dish_event]
    for each in [Carry({}), *[rule] * rounds]:
        hierarchy.seat(torch.tensor(customers).repeat(chains), each)
        hierarchy.predict(log_base)
    [restaurant] = hierarchy.levels
    return restaurant, restaurant.tables[restaurant.cells.index].view(chains, -1)


@pytest.mark.parametrize(("strength", "discount"), [(2.0, 0.0), (1.0, 0.5), (0.2, 0.85)])
def test_table_counts_are_drawn_from_their_posterior(strength, discount):
    customers, base = [12, 5, 1], [0.3, 0.6, 0.05]
    prior, cache = Prior(strength, discount, learned=False), oracles.Cache("", strength, discount)
    _, tables = seated(customers, base, prior, 4000, Redraw(cpu_random()), rounds=20)
    draws = [oracles.Draw(cache, "", dish, [prob]) for dish, prob in enumerate(base)]
    states = oracles.seatings(np.repeat(draws, customers))
    weights = {
        tuple(dict(state)[draw.cell][1] for draw in draws): prob for state, prob in states.items()
    }
    assert_drawn_from(map(tuple, tables.tolist()), weights)


def simulated_tables(strength, discount, customers):
    rng, sizes = np.random.default_rng(0), np.zeros(0)
    for _ in range(customers):
        weights = np.append(sizes - discount, strength + discount * len(sizes)).cumsum()
        table = np.searchsorted(weights, rng.random() * weights[-1])
        sizes = np.append(sizes, 0) if table == len(sizes) else sizes
        sizes[table] += 1
    return sizes.astype(int).tolist()


@pytest.mark.parametrize(("strength", "discount"), [(100.0, 0.0), (30.0, 0.3), (10.0, 0.7)])
def test_known_hyperparameters_are_recovered(strength, discount):
    """The chains are posterior draws: they must lie close together, and around the truth."""
    sizes, rule = simulated_tables(strength, discount, 4000), Redraw(cpu_random(), tables=False)
    restaurant, _ = seated(sizes, [1e-9] * len(sizes), Prior(), 100, rule, rounds=15)
    drawn = restaurant.hyperparameters
    for draws, truth, step, widest in (
        (drawn.strength.log(), np.log(strength), 0.15, 1.0),
        (drawn.discount, discount, 0.05, 0.06),
    ):
        assert abs(draws.mean() - truth) <= 3 * draws.std() + step / 2
        assert draws.std() < widest


def partitions(items):
    """Every partition, as each item's group, numbered by first appearance."""
    if not items:
        return [()]
    return [
        (*head, last) for head in partitions(items - 1) for last in range(max(head, default=-1) + 2)
    ]


def test_sampled_tables_follow_the_restaurant_process():
    chains, rate = 4000, UNIGRAM["alpha"] * 0.25  # the base gives "a" a quarter
    table = holding(["a|a|b|", "a|a|"], UNIGRAM, chains=chains).chains.counts.sample_tables(
        cpu_random()
    )
    rows = table.view(chains, -1)[:, [0, 1, 3, 4]].tolist()
    weights = {
        each: np.prod([rate * math.factorial(size - 1) for size in Counter(each).values()])
        for each in partitions(4)
    }
    assert_drawn_from((tuple(map(list(dict.fromkeys(row)).index, row)) for row in rows), weights)


@pytest.mark.parametrize("lm", [UNIGRAM, BIGRAM], ids=["unigram", "bigram"])
def test_a_sampled_table_serves_one_word_of_one_chain(lm):
    sampler = holding(["a|a|b|ab|", "a|a|", "ab|a|b|"], lm, chains=50)
    table, word = (
        sampler.chains.counts.sample_tables(cpu_random()),
        sampler.chains.segmentation.tokens.types,
    )
    assert len(torch.stack([table, word.index]).unique(dim=1).T) == len(table.unique()) < len(table)
