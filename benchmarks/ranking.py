"""How well each model ranks the rows, and how far its probabilities can be believed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Table, geometric_mean, seconds
from benchmarks.monotone import cost_of_constraints
from benchmarks.tables import SHARED, load
from gainratio import BoostedC45Classifier, C45Classifier, CompactTreeClassifier, RiskTreeClassifier

RISK, TUNED = "Risk tree", "scikit-learn tuned"
LEARNERS = {
    RISK: RiskTreeClassifier(),
    "C4.5 tree": C45Classifier(),
    "C4.5 tree, not smoothed": C45Classifier(smoothing=False),
    "Compact tree": CompactTreeClassifier(),
    "Boosted, 10 trees": BoostedC45Classifier(),
}
PEERS = (TUNED, "LightGBM")
LEAST_PROBABILITY = 1e-15


def run() -> Iterator[Table]:
    peers = pd.read_csv(SHARED / "ranking" / "peers.tsv", sep="\t")
    tables = {name: table(name) for name in peers["data"].unique()}
    ours = pd.DataFrame(
        [
            (name, model, *cross_validated(learner, *tables[name]))
            for name in tables
            for model, learner in LEARNERS.items()
        ],
        columns=peers.columns,
    )
    results = pd.concat([ours, peers]).set_index(["model", "data"]).sort_index()
    yield summary(results)
    yield by_data_set(results, tables)
    yield cost_of_constraints(tables)


def table(name: str) -> tuple[pd.DataFrame, pd.Series]:
    path = SHARED / "ranking" / f"{name}.csv.gz"
    if not path.exists():
        return load(name)
    frame = pd.read_csv(path)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def cross_validated(learner, frame: pd.DataFrame, labels: pd.Series) -> tuple[float, float, float]:
    """The mean AUC, the pooled log loss and the mean leaves, on the folds of the peers' figures."""
    aucs, chances, leaves = [], [], []
    for grown, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(frame, labels):
        model = learner.fit(frame.iloc[grown], labels.iloc[grown])
        probabilities = model.predict_proba(frame.iloc[held_out])
        is_class = labels.to_numpy()[held_out, None] == model.classes_
        aucs.append(roc_auc_score(is_class, probabilities))
        chances.extend(probabilities[is_class])
        leaves.append(model.get_n_leaves())
    return np.mean(aucs), -np.log(np.maximum(chances, LEAST_PROBABILITY)).mean(), np.mean(leaves)


def summary(results: pd.DataFrame) -> Table:
    def cells(model: str) -> list[object]:
        own = results.loc[model]
        means = (f"{own[figure].mean():.3f}" for figure in ("auc", "log_loss"))
        return [model, *means, geometric_mean(own["leaves"])]

    return Table(
        "Mean AUC and log loss, and leaves in geometric mean",
        ["Model", "AUC", "Log loss", "Leaves"],
        [cells(model) for model in (*LEARNERS, *PEERS)],
    )


def by_data_set(results: pd.DataFrame, tables: dict[str, tuple[pd.DataFrame, pd.Series]]) -> Table:
    def cell(model: str, name: str) -> str:
        auc, _, leaves = results.loc[model, name]
        return f"{auc:.3f} ({leaves:.0f})"

    speeds = {name: speed_up(*tables[name]) for name in tables}
    rows = [
        [name, cell(RISK, name), cell(TUNED, name), f"{speed:.1f}x"]
        for name, speed in speeds.items()
    ]
    return Table(
        "AUC (and leaves) by data set",
        ["Data", RISK, TUNED, "Faster to fit"],
        rows,
        f"In geometric mean, the risk tree fits {geometric_mean(speeds.values()):.1f}x as fast.",
    )


def speed_up(frame: pd.DataFrame, labels: pd.Series) -> float:
    """The peer's search against our fit, each from the data frame and on one thread."""
    search = GridSearchCV(
        DecisionTreeClassifier(criterion="entropy", min_samples_leaf=20, random_state=0),
        {"max_leaf_nodes": [2, 4, 8, 16, 32, 64]},
        scoring="neg_brier_score",
        cv=3,
    )
    codes = pd.factorize(labels)[0]
    theirs = seconds(lambda: search.fit(pd.get_dummies(frame).to_numpy(np.float32), codes), 3)
    return theirs / seconds(lambda: RiskTreeClassifier(n_jobs=1).fit(frame, labels))
