"""Cross-validated error, size and cost of every learner, beside the peers' on the same folds."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.harness import Table, geometric_mean
from benchmarks.peers import run_r
from benchmarks.tables import SHARED, load
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.data.costs import cost_matrix
from gainratio.io.formats.c45 import read_cases
from gainratio.learn.train import Training
from gainratio.model.answers import decide
from gainratio.model.options import Options
from gainratio.predict.probabilities import probabilities

LEARNERS = {
    "C4.5 tree": "c45",
    "C4.5 rules": "rules",
    "Compact tree": "compact",
    "Risk tree": "risk",
    "Boosted, 10 trees": "boost",
}
PEERS = ("C5.0 tree", "C5.0 rules", "C5.0 10 trials", "scikit-learn default", "scikit-learn tuned")
CREDIT_COSTS = {("bad", "good"): 5}
C50_SETTINGS = {"c45": (0, 1), "rules": (1, 1), "compact": (0, 1), "boost": (0, 10)}
"""Whether the nearest C5.0 model has rules, and its trials."""


def run() -> Iterator[Table]:
    peers = pd.read_csv(SHARED / "peer-accuracy.tsv", sep="\t")
    names = sorted(set(peers["data"]))
    ours = pd.DataFrame(
        [(name, model, *error_and_size(name, model)) for name in names for model in LEARNERS],
        columns=peers.columns,
    )
    results = pd.concat([ours, peers[peers["model"].isin(PEERS)]]).set_index(["model", "data"])
    yield by_data_set(results, names)
    yield summary(results, {"tuning": names[1::2], "held out": names[::2], "all": names})
    yield credit_costs()


def fold_numbers(cases: Cases) -> np.ndarray:
    """The folds that the peers were measured on."""
    numbers = np.empty(cases.n_rows, int)
    splitter = StratifiedKFold(10, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
        splits = list(splitter.split(cases.classes, cases.classes))
    for number, (_, held_out) in enumerate(splits):
        numbers[held_out] = number
    return numbers


def cross_validated(cases: Cases, algorithm: str, costs=None) -> tuple[np.ndarray, float]:
    """Each row's class by the model that did not see it, and the models' mean size."""
    folds, predicted, sizes = fold_numbers(cases), np.empty(cases.n_rows, int), []
    for fold in range(10):
        model = Training(
            cases.take(folds != fold), Options.of(algorithm), Workers(), costs=costs
        ).model()
        answers = probabilities(model, cases.take(folds == fold), Workers())
        predicted[folds == fold] = decide(answers, costs)
        sizes.append(model.n_leaves)
    return predicted, float(np.mean(sizes))


def error_and_size(name: str, model: str) -> tuple[float, float]:
    cases = read_cases(SHARED / "data" / name)
    predicted, size = cross_validated(cases, LEARNERS[model])
    return 100 * float(np.mean(predicted != cases.classes)), size


def by_data_set(results: pd.DataFrame, names: list[str]) -> Table:
    def cell(model: str, name: str) -> str:
        error, size = results.loc[model, name]
        return f"{error:.2f} ({size:,.1f})"

    rows = [[name, *(cell(model, name) for model in LEARNERS)] for name in names]
    return Table("Error in percent (and leaves or rules), by data set", ["Data", *LEARNERS], rows)


def summary(results: pd.DataFrame, halves: dict[str, list[str]]) -> Table:
    def cells(model: str) -> list[object]:
        parts = [results.loc[model].loc[names] for names in halves.values()]
        sizes = [geometric_mean(part["leaves_or_rules"]) for part in parts]
        errors = [f"{part['error_percent'].mean():.2f}%" for part in parts]
        return [*errors, *("" if np.isnan(size) else size for size in sizes)]

    columns = [f"{figure}, {half}" for figure in ("Error", "Size") for half in halves]
    return Table(
        "Mean error, and leaves or rules in geometric mean",
        ["Model", *columns],
        [[model, *cells(model)] for model in (*LEARNERS, *PEERS)],
        "In alphabetical order, every second data set is for tuning, and the others are held out.",
    )


def credit_costs() -> Table:
    cases = read_cases(SHARED / "data" / "credit-g")
    costs = cost_matrix(cases.schema, CREDIT_COSTS)

    def average_cost(predicted: np.ndarray) -> float:
        return float(costs[cases.classes, predicted].mean())

    rows = [
        [
            model,
            average_cost(cross_validated(cases, algorithm)[0]),
            average_cost(cross_validated(cases, algorithm, costs)[0]),
            average_cost(c50_cross_validated(cases, algorithm, costs)),
        ]
        for model, algorithm in LEARNERS.items()
        if algorithm in C50_SETTINGS
    ]
    return Table(
        "Average cost on credit-g, where a missed bad credit costs 5",
        ["Model", "Without costs", "With costs", "C5.0's of that kind, with costs"],
        rows,
    )


def c50_cross_validated(cases: Cases, algorithm: str, costs: np.ndarray) -> np.ndarray:
    order = np.argsort(cases.schema.classes)  # R gets the classes in sorted order
    printed = run_r(
        Path(__file__).with_name("c50_folds.R"),
        *load("credit-g"),
        "".join(map(str, fold_numbers(cases))),
        *C50_SETTINGS[algorithm],
        *costs[np.ix_(order, order)].ravel(),
    )
    return order[np.array(printed.split(), int)]
