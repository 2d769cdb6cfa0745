"""Searching for the set of one class's rules with the shortest code."""

import math

from gainratio.kernels.jit import EntryPoint
from gainratio.kernels.rule_coding import Choice, Pool, length_if_toggled, length_of, toggle
from gainratio.model.arrays import Flags
from gainratio.model.ties import TIE


@EntryPoint
def try_every_set(pool: Pool, choice: Choice, best: Flags) -> float:
    """Count in binary from the empty set, and keep the first best."""
    shortest = math.inf
    for number in range(1 << len(best)):
        for rule in range(len(best)):
            if choice.chosen[rule] != bool(number >> rule & 1):
                toggle(pool, choice, rule)
        length = length_of(pool, choice)
        if length < shortest - TIE:
            shortest = length
            for rule in range(len(best)):
                best[rule] = choice.chosen[rule]
    return shortest


@EntryPoint
def climb(pool: Pool, choice: Choice, start: Flags) -> float:
    for rule in range(len(start)):
        if choice.chosen[rule] != start[rule]:
            toggle(pool, choice, rule)
    length = length_of(pool, choice)
    while True:
        best, shortest = -1, length - TIE
        for rule in range(len(start)):
            new = length_if_toggled(pool, choice, rule)
            if new < shortest:
                best, shortest = rule, new
        if best < 0:
            return length
        toggle(pool, choice, best)
        length = shortest
