"""The search for each class's cheapest set of rules."""

import numpy as np

from gainratio.kernels.rule_coding import Choice, Pool
from gainratio.kernels.rule_search import climb, try_every_set
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Flags
from gainratio.model.options import Options

MOST_FOR_EVERY_SET = 10


def cheapest_sets(
    pools: list[Pool], options: Options, workers: Workers
) -> list[tuple[float, Flags]]:
    def search(pool: Pool) -> tuple[float, Flags]:
        n_rules, choice = len(pool.stop), _empty_choice(pool)
        size = int((pool.stop - pool.covers.start).sum())
        if n_rules <= MOST_FOR_EVERY_SET:
            best = np.zeros(n_rules, np.bool_)
            return try_every_set.for_steps((30 + 20 * size // n_rules) << n_rules)(
                pool, choice, best
            ), best
        random, found = np.random.default_rng(options.random_state), []
        for share in range(11):
            length = climb.for_steps(1e9)(pool, choice, random.random(n_rules) < share / 10)
            found.append((length, choice.chosen.copy()))
        return min(found, key=lambda it: it[0])

    return [search(pool) for pool in pools]


def _empty_choice(pool: Pool) -> Choice:
    n_rules, n_words = len(pool.stop), len(pool.layout.present)
    return Choice(
        chosen=np.zeros(n_rules, np.bool_),
        sums=np.zeros(4, np.int64),
        digits=np.zeros((n_words, n_rules.bit_length()), np.int64),
        covered=np.zeros(n_words, np.int64),
        shared=np.zeros(n_words, np.int64),
    )
