"""Windowing: grow from a sample, add cases that the tree gets wrong, and grow again."""

import math
from typing import NamedTuple

import numpy as np

from gainratio.data.cases import Cases
from gainratio.infer.predict import decide, probabilities
from gainratio.kernels.layout import Settings
from gainratio.kernels.threads import Workers
from gainratio.learn.draft import Draft
from gainratio.learn.grower import grow_tree
from gainratio.learn.ranks import Ranked
from gainratio.model.arrays import Longs
from gainratio.model.options import Options

DEFAULT_TRIALS = 10


class Cycle(NamedTuple):
    """A row of the table of cycles. Cases and errors are counted in rows."""

    tree_size: int
    window_cases: int
    other_cases: int
    window_errors: int
    other_errors: int


def grow_by_windows(
    ranked: Ranked, order: Longs, settings: Settings, options: Options, workers: Workers
) -> tuple[Draft, tuple[Cycle, ...]]:
    """One trial, drawing cases in this order: the tree with fewest errors, and the cycles."""
    cases = ranked.cases
    size = min(
        cases.n_rows, options.window or int(max(2 * math.sqrt(cases.n_rows), cases.n_rows / 5))
    )
    increment = options.increment or max(1, size // 5)
    inside = np.zeros(cases.n_rows, np.bool_)
    inside[_evenly_by_class(cases, order)[:size]] = True
    best, fewest, cycles = None, math.inf, []
    while True:
        draft = grow_tree(ranked, ranked.arena_for(cases.weights * inside), settings, workers)
        wrong = decide(probabilities(draft.to_tree(settings.id3), cases, workers)) != cases.classes
        missed, size = order[(wrong & ~inside)[order]], int(inside.sum())
        errors_inside = int(wrong.sum()) - len(missed)
        cycles.append(Cycle(draft.size, size, cases.n_rows - size, errors_inside, len(missed)))
        if best is None or cases.weights[wrong].sum() < fewest:
            best, fewest = draft, cases.weights[wrong].sum()
        if not len(missed):
            return best, tuple(cycles)
        inside[missed[: max(increment, len(missed) // 2)]] = True


def _evenly_by_class(cases: Cases, order: Longs) -> Longs:
    """The first case of every class, then the second of every class, and so on."""
    by_class = np.argsort(cases.classes[order], kind="stable")
    classes = cases.classes[order][by_class]
    turn = np.empty(len(order), np.int64)
    turn[by_class] = np.arange(len(order)) - np.searchsorted(classes, classes)
    return order[np.argsort(turn, kind="stable")]
