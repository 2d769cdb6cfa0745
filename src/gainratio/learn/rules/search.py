"""The search for each class's cheapest set of rules.

Adding or removing one rule at a time gets stuck where a better rule has to come before a worse
one can go. The way round costs one rule's bits, so annealing starts at about that temperature. The
search depends on nothing but the seed and the code lengths, so weights act as repeated rows.
"""

from itertools import count

import numpy as np

from gainratio._runtime.threads import heed_stop
from gainratio.learn.rules.bitsets import CaseBits
from gainratio.learn.rules.search_kernels import (
    BIT,
    CONTINUE,
    MODULUS,
    CheapestSet,
    ChosenRules,
    ClassRules,
    Sweeps,
    anneal,
    try_every_set,
)
from gainratio.model.information import first_best
from gainratio.model.numeric import TIE
from gainratio.model.options import Options

MOST_FOR_EVERY_SET = 10
RUN_CANDIDATES, LEAST_RUNS, MOST_RUNS = 2000, 2, 33
"""Runs times candidates. Among many candidates luck evens out, and every run ends much alike."""
SHARES = (0, 1, 0.5, 0.2, 0.8, 0.1, 0.3, 0.9, 0.4, 0.6, 0.7)
FIRST_TEMPERATURES, LAST_TEMPERATURE = (0.5, 0.5, 1.0, 0.15), 0.1
"""In units of a typical rule's part of the code length."""
QUICK_SWEEPS, SLOW_SWEEPS = 8, 100
CALL_STEPS = 1 << 26
STEPS_PER_MOVE = 30


def cheapest_sets(
    by_class: list[ClassRules], options: Options, bits: CaseBits
) -> list[CheapestSet]:
    jobs = [
        (index, it)
        for index, class_rules in enumerate(by_class)
        for it in _plans(class_rules, options)
    ]
    sweep_steps = [
        int((class_rules.stop - class_rules.covers.start).sum())
        + STEPS_PER_MOVE * len(class_rules.stop)
        for class_rules in by_class
    ]
    steps = bits.steps + sum(
        sweep_steps[index]
        * (len(plan.temperature) if plan else 2 ** len(by_class[index].stop) // 4)
        for index, plan in jobs
    )
    workers, finished = bits.workers, count(1)

    def search(job: tuple[int, Sweeps | None]) -> CheapestSet:
        index, plan = job
        class_rules, choice = by_class[index], _none_chosen(by_class[index])
        best = CheapestSet(np.full(1, np.inf), choice.chosen.copy())
        if plan is None:
            try_every_set.for_steps(steps)(class_rules, choice, best)
        else:
            run, at_once = anneal.for_steps(steps), max(1, CALL_STEPS // sweep_steps[index])
            for start in range(0, len(plan.temperature), at_once):
                heed_stop()
                run(
                    class_rules,
                    choice,
                    Sweeps._make(it[start : start + at_once] for it in plan),
                    best,
                )
        workers.report("Choosing rules", next(finished) / len(jobs))
        return best

    found: list[list[CheapestSet]] = [[] for _ in by_class]
    for (index, _), best in zip(jobs, workers.map(search, jobs, steps / 8), strict=True):
        found[index].append(best)
    return [some[first_best(-np.array([it.length[0] for it in some]), TIE)] for some in found]


def _plans(class_rules: ClassRules, options: Options) -> list[Sweeps | None]:
    """Two halves of the runs, for two threads to take; or None, to try every set."""
    if len(class_rules.stop) <= MOST_FOR_EVERY_SET:
        return [None]
    n_runs = min(max(RUN_CANDIDATES // len(class_rules.stop), LEAST_RUNS), MOST_RUNS)
    n_sweeps = SLOW_SWEEPS if options.annealing else QUICK_SWEEPS
    unit = max(1.0, float(class_rules.rule_bits.mean()) * BIT / 2)
    temperature = np.zeros((n_runs, n_sweeps + 1))
    temperature[:, :-1] = unit * np.linspace(
        np.resize(FIRST_TEMPERATURES, n_runs), LAST_TEMPERATURE, n_sweeps, axis=1
    )
    share = np.full_like(temperature, CONTINUE)
    share[:, 0] = np.resize(SHARES, n_runs)
    seed = np.random.default_rng(options.random_state).integers(1, MODULUS, temperature.shape)
    return [
        Sweeps._make(it[half::2].flatten() for it in (share, temperature, seed))
        for half in range(2)
    ]


def _none_chosen(class_rules: ClassRules) -> ChosenRules:
    n_rules, n_words = len(class_rules.stop), len(class_rules.layout.present)
    return ChosenRules(
        chosen=np.zeros(n_rules, np.bool_),
        sums=np.zeros(4, np.int64),
        digits=np.zeros((n_words, n_rules.bit_length()), np.int64),
        covered=np.zeros(n_words, np.int64),
        shared=np.zeros(n_words, np.int64),
    )
