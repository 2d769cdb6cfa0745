"""ID3 and C4.5 trees: grow, at once or by windowing, then prune and pick the best trial."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.learn.folds import one_fold, shuffled
from gainratio.learn.prune import prune
from gainratio.learn.soft_thresholds import soften
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.grower import grow_tree, settings_for
from gainratio.learn.tree.layout import Settings
from gainratio.learn.tree.ranks import Ranked, rank
from gainratio.model.information import first_best
from gainratio.model.numeric import Longs, weight_tie
from gainratio.model.options import Options
from gainratio.model.tree import Tree
from gainratio.predict.probabilities import predicted_classes

DEFAULT_TRIALS = 10
"""As in C4.5 Release 8, which the first window's size and the increment also follow."""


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
    """Run one trial, drawing cases in this order. Returns its best tree, and its cycles."""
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
        wrong = predicted_classes(draft.to_tree(settings.id3), cases, workers) != cases.classes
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


@dataclass(frozen=True)
class Trial:
    grown: Draft
    pruned: Tree
    simplified: bool
    """Whether pruning made a leaf or raised a subtree."""
    cycles: tuple[Cycle, ...]

    @cached_property
    def unpruned(self) -> Tree:
        return self.grown.to_tree(self.pruned.skips_empty)


@dataclass(frozen=True)
class Trials:
    trials: list[Trial]
    best: int


def learn_trees(
    cases: Cases, options: Options, workers: Workers, validation: Cases | None = None
) -> Trials:
    """Grow and prune one tree or, with windowing, one for each trial."""
    cases, validation = set_aside_validation(cases, options, validation)
    trials = []
    for draft, cycles in grow_trials(cases, options, workers):
        pruned = prune(draft, options, workers, validation)
        simplified = pruned.size < draft.size
        trimmed = pruned if options.pruning is None else trim_groups(pruned)
        trials.append(Trial(draft, trimmed.to_tree(options.algorithm == "id3"), simplified, cycles))
    estimates = np.array([trial.pruned.errors.sum() for trial in trials])
    best = first_best(-estimates, weight_tie(float(cases.weights.sum())))
    if options.soft_thresholds:
        trials[best] = replace(trials[best], pruned=soften(trials[best].pruned, cases, workers))
    return Trials(trials, best)


def set_aside_validation(
    cases: Cases, options: Options, validation: Cases | None
) -> tuple[Cases, Cases | None]:
    """The cases to grow from, and those for reduced-error pruning if it is asked for."""
    if options.pruning != "reduced_error":
        if validation is not None:
            raise GainratioError("only reduced-error pruning uses a validation set")
    elif validation is None:
        return one_fold(cases, options.validation_fraction, options.random_state).divide(cases)
    return cases, validation


def grow_trials(
    cases: Cases, options: Options, workers: Workers
) -> list[tuple[Draft, tuple[Cycle, ...]]]:
    ranked = rank(cases, workers)
    settings = settings_for(ranked, options)
    if not options.windowing:
        draft = grow_tree(ranked, ranked.arena, settings, workers)
        # The arena is used up, and is as large as the table.
        return [(replace(draft, ranked=replace(ranked, arena=ranked.arena[:, :0].copy())), ())]
    order = shuffled(cases, options.random_state)
    random = np.random.default_rng(options.random_state)
    n_trials, quiet, grown = options.trials or DEFAULT_TRIALS, Workers(workers.n_jobs), []
    for trial in range(n_trials):
        workers.report("Windowing", trial / n_trials)
        grown.append(grow_by_windows(ranked, random.permutation(order), settings, options, quiet))
    return grown
