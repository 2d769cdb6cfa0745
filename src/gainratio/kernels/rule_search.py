"""Searching for the set of one class's rules with the shortest code."""

from typing import NamedTuple

import numpy as np

from gainratio.kernels.jit import EntryPoint, inline_kernel
from gainratio.kernels.rule_coding import Choice, Pool, length_after, own_weights, toggle
from gainratio.model.arrays import Flags, Floats, Longs
from gainratio.model.ties import TIE

MODULUS, _MULTIPLIER = 2**31 - 1, 48271
"""Park and Miller's generator, whose products fit in a word."""
CONTINUE = -1.0
_EXPONENTIAL = -np.log((np.arange(1024) + 0.5) / 1024)


class Sweeps(NamedTuple):
    """Passes over the candidates, in each of which every one may come or go."""

    share: Floats
    """Start afresh from a random set with this share of the candidates, or CONTINUE."""
    heat: Floats
    """The mean of the loss in bits that a move may bring. At 0, sweep until no move gains."""
    seed: Longs


class Best(NamedTuple):
    length: Floats
    """Has one element."""
    chosen: Flags


@EntryPoint
def try_every_set(pool: Pool, choice: Choice, best: Best) -> None:
    """Count in binary from the empty set."""
    for number in range(1 << len(best.chosen)):
        for rule in range(len(best.chosen)):
            _put(pool, choice, rule, number >> rule & 1 == 1)
        _keep_if_best(length_after(pool, choice, 0, 0, 0, 0), choice, best)


@EntryPoint
def anneal(pool: Pool, choice: Choice, sweeps: Sweeps, best: Best) -> None:
    for sweep in range(len(sweeps.heat)):
        share, heat, random = sweeps.share[sweep], sweeps.heat[sweep], sweeps.seed[sweep]
        if share != CONTINUE:
            for rule in range(len(best.chosen)):
                random = random * _MULTIPLIER % MODULUS
                _put(pool, choice, rule, random < share * MODULUS)
        length, again = length_after(pool, choice, 0, 0, 0, 0), True
        while again:
            again = False
            for rule in range(len(best.chosen)):
                right, wrong = own_weights(pool, choice, rule)
                sign = -1 if choice.chosen[rule] else 1
                new_length = length_after(pool, choice, rule, sign, right, wrong)
                random = random * _MULTIPLIER % MODULUS
                if new_length < length + heat * _EXPONENTIAL[random & 1023] - TIE:
                    toggle(pool, choice, rule, right, wrong)
                    length, again = new_length, heat == 0
        _keep_if_best(length, choice, best)


@inline_kernel
def _put(pool: Pool, choice: Choice, rule: int, chosen: bool) -> None:
    if choice.chosen[rule] != chosen:
        right, wrong = own_weights(pool, choice, rule)
        toggle(pool, choice, rule, right, wrong)


@inline_kernel
def _keep_if_best(length: float, choice: Choice, best: Best) -> None:
    if length < best.length[0] - TIE:
        best.length[0] = length
        for rule in range(len(best.chosen)):
            best.chosen[rule] = choice.chosen[rule]
