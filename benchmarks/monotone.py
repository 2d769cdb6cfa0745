"""What monotone constraints cost in AUC, on the ranking tables that have two classes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Table
from gainratio import CompactTreeClassifier, RiskTreeClassifier

LEAST_Z = 3
"""A column is constrained if its rank correlation with the class is so many standard errors."""
MODELS = ("Risk tree", "Compact tree", "scikit-learn, 16 leaves")


def cost_of_constraints(tables: dict[str, tuple[pd.DataFrame, pd.Series]]) -> Table:
    rows = {name: figures(*it) for name, it in tables.items() if it[1].nunique() == 2}
    rows = {name: row for name, row in rows.items() if row[0]}
    rows["Mean"] = np.mean(list(rows.values()), axis=0)
    return Table(
        "AUC without and with monotone constraints",
        ["Data", "Constrained columns", *MODELS],
        [
            [name, f"{row[0]:.1f}", *(f"{a:.3f}, {b:.3f}" for a, b in row[1:].reshape(-1, 2))]
            for name, row in rows.items()
        ],
    )


def figures(frame: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """The constrained columns, then each model's AUC without and with them, as means of folds."""
    is_second = (labels == max(labels.unique())).to_numpy()
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(frame, labels)
    return np.mean([list(on_fold(frame, is_second, *fold)) for fold in folds], axis=0)


def on_fold(frame: pd.DataFrame, y: np.ndarray, grown, held_out) -> Iterator[float]:
    def auc(model, X: pd.DataFrame) -> float:
        model.fit(X.iloc[grown], y[grown])
        return roc_auc_score(y[held_out], model.predict_proba(X.iloc[held_out])[:, 1])

    signs = directions(frame.iloc[grown], y[grown])
    yield len(signs)
    for learner in RiskTreeClassifier, CompactTreeClassifier:
        yield from (auc(learner(monotonic_cst=each), frame) for each in (None, signs))
    # scikit-learn's tree takes no constraints together with gaps.
    dummies = pd.get_dummies(frame).astype(float)
    dummies = dummies.fillna(dummies.iloc[grown].median())
    peer = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=20, max_leaf_nodes=16, random_state=0
    )
    for each in None, [signs.get(name, 0) for name in dummies]:
        yield auc(peer.set_params(monotonic_cst=each), dummies)


def directions(frame: pd.DataFrame, y: np.ndarray) -> dict[str, int]:
    numbers = frame.select_dtypes(["number", "bool"]).astype(float)
    numbers = numbers.loc[:, numbers.nunique() > 1]
    z = numbers.rank().corrwith(pd.Series(y, frame.index, float)) * np.sqrt(numbers.count())
    return {name: int(np.sign(it)) for name, it in z.items() if abs(it) >= LEAST_Z}
