"""The peers. Each gets its table in the form that suits it best, and that work is not timed."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import MOST_REPEATS, PATIENCE, seconds
from gainratio._runtime.threads import usable_cores

RSCRIPT = os.environ.get("GAINRATIO_RSCRIPT") or shutil.which("Rscript")
"""An R that has the C50 package."""


def ordinal(frame: pd.DataFrame, labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The float32 matrix that scikit-learn's trees use inside, and the classes as codes."""
    matrix = np.empty(frame.shape, np.float32, order="F")
    for place, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            codes = column.astype("category").cat.codes
            column = codes.where(codes >= 0)
        matrix[:, place] = column
    return matrix, labels.astype("category").cat.codes.to_numpy()


def sklearn_tree(**settings):
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, random_state=0, **settings
    )


def sklearn_seconds(frame: pd.DataFrame, labels: pd.Series) -> float:
    matrix, classes = ordinal(frame, labels)
    return seconds(lambda: sklearn_tree().fit(matrix, classes))


def ydf_seconds(frame: pd.DataFrame, labels: pd.Series, weights: np.ndarray | None = None) -> float:
    import ydf

    table = frame.assign(_class=labels)
    if weights is not None:
        table["_weight"] = weights
    learner = ydf.CartLearner(
        label="_class",
        weights=None if weights is None else "_weight",
        max_depth=-1,
        min_examples=2,
        num_threads=usable_cores(),
    )
    return seconds(lambda: learner.train(table, verbose=0))


def run_r(script: Path, frame: pd.DataFrame, labels: pd.Series, *arguments: object) -> str:
    """Run an R script on a CSV file of the table, whose last column is the class."""
    if not RSCRIPT:
        raise SystemExit("C5.0 needs R's C50 package: name its Rscript in GAINRATIO_RSCRIPT")
    # C5.0's own file format cannot hold every name, so names and values are plain.
    plain = {}
    for place, column in enumerate([*(column for _, column in frame.items()), labels]):
        if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
            column = column.astype("category")
            names = [f"v{code}" for code in range(len(column.cat.categories))]
            column = column.cat.rename_categories(names)
        plain[f"a{place}"] = column
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pd.DataFrame(plain).to_csv(path, index=False, na_rep="NA")
        command = [RSCRIPT, script, path, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def c50_seconds(
    frame: pd.DataFrame, labels: pd.Series, *, rules: bool = False, trials: int = 1
) -> float:
    """The time inside C5.0's compiled code alone, without R's preparation of the table."""
    script = Path(__file__).with_name("c50.R")
    return float(run_r(script, frame, labels, int(rules), trials, MOST_REPEATS, PATIENCE))
