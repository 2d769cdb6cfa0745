"""ID3 and C4.5 trees: grow, prune, and pick the best trial."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.kernels.measures import first_best
from gainratio.kernels.threads import Workers
from gainratio.learn.backward import prune_by_chi_square, prune_by_validation
from gainratio.learn.draft import Draft
from gainratio.learn.grower import grow_tree, settings_for
from gainratio.learn.pessimistic import prune_pessimistically
from gainratio.learn.ranks import rank
from gainratio.learn.sampling import shuffled, stratified_share
from gainratio.learn.soft import soften
from gainratio.learn.trimming import trim_groups
from gainratio.learn.windowing import DEFAULT_TRIALS, Cycle, grow_by_windows
from gainratio.model.options import Options
from gainratio.model.ties import weight_tie
from gainratio.model.tree import Tree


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
    """One trial or, with windowing, several."""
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
        held_out = stratified_share(cases, options.validation_fraction, options.random_state)
        return cases.take(~held_out), cases.take(held_out)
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
    order, random = (
        shuffled(cases, options.random_state),
        np.random.default_rng(options.random_state),
    )
    n_trials, quiet, grown = options.trials or DEFAULT_TRIALS, Workers(workers.n_jobs), []
    for trial in range(n_trials):
        workers.report("Windowing", trial / n_trials)
        grown.append(grow_by_windows(ranked, random.permutation(order), settings, options, quiet))
    return grown


def prune(draft: Draft, options: Options, workers: Workers, validation: Cases | None) -> Draft:
    """By the method in `options`."""
    if options.pruning == "pessimistic":
        return prune_pessimistically(draft, draft.ranked.cases.weights, options, workers)
    if options.pruning == "chi_square":
        return prune_by_chi_square(draft, draft.to_tree(), options.significance)
    if validation is not None and validation.n_rows:
        return prune_by_validation(draft, draft.to_tree(options.algorithm == "id3"), validation)
    return draft
