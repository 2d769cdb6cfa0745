"""`min_recall`: the cut-off, and that everything which names a class obeys it."""

import sqlite3

import numpy as np
import polars as pl
import pytest

import gainratio
from gainratio import C45Classifier, GainratioError, RiskTreeClassifier, load
from gainratio.model.options import ALGORITHMS


def table(n_rows, seed, n_classes=2):
    """Class c0 is rare, and grows likelier with `a`. Column `b` has gaps."""
    random = np.random.default_rng(seed)
    a, b = random.integers(0, 10, n_rows), random.integers(0, 4, n_rows)
    is_rare = random.random(n_rows) < (a / 9) ** 3 * (0.7 + 0.3 * (b > 1))
    y = np.where(is_rare, 0, 1 + (b > 1) * (n_classes - 2))
    gaps = np.flatnonzero(random.random(n_rows) < 0.1)
    X = pl.DataFrame({"a": a, "b": pl.Series(b).scatter(gaps, None)})
    return X, np.array([f"c{label}" for label in y])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("wanted", [0.6, 0.9])
def test_the_recall_holds_on_new_rows(wanted, n_classes):
    X, y = table(6000, 0, n_classes)
    model = RiskTreeClassifier(min_recall=wanted, positive="c0").fit(X, y)
    new, truth = table(6000, 1, n_classes)
    assert wanted - 0.03 < model.evaluate(new, truth).recall[0] < wanted + 0.2
    chances = model.predict_proba(new)
    assert np.array_equal(chances, RiskTreeClassifier().fit(X, y).predict_proba(new))
    against_rival = chances[:, 0] / (chances[:, 0] + chances[:, 1:].max(axis=1))
    rivals = model.classes_[1 + chances[:, 1:].argmax(axis=1)]
    assert np.array_equal(model.predict(new), np.where(against_rival > model.cutoff_, "c0", rivals))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_saved_models_and_exports_obey_it(algorithm, n_classes, tmp_path):
    X, y = table(600, 2, n_classes)
    kind = getattr(gainratio, ALGORITHMS[algorithm].estimator)
    wanted = 0.3 if algorithm == "rules" else 0.8
    fitted = kind(min_recall=wanted, positive="c0").fit(X, y)
    expected = fitted.predict(X).tolist()
    assert algorithm == "rules" or expected != kind().fit(X, y).predict(X).tolist()
    fitted.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert (model.get_params(), model.predict(X).tolist()) == (fitted.get_params(), expected)
    assert "Cut-off: c0 is predicted above a probability of" in model.to_text()

    module = {}
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in X.to_dicts()] == expected
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (a, b, n)")
    database.executemany("INSERT INTO t VALUES (?, ?, ?)", X.with_columns(n=np.arange(600)).rows())
    query = model.to_sql("t", "sqlite").rstrip().rstrip(";")
    scored = database.execute(f"SELECT prediction FROM ({query}\n) ORDER BY n").fetchall()
    database.close()
    assert [label for (label,) in scored] == expected


def test_the_text_and_the_table_of_leaves_obey_it():
    X, y = table(3000, 0)
    model = RiskTreeClassifier(min_recall=0.9).fit(X, y)
    flagged = model.to_frame().filter(pl.col("prediction") == "c0")
    assert flagged["rate_c0"].min() < 0.5
    assert model.to_text().count("-> c0") == len(flagged)
    assert flagged["cases"].sum() == pytest.approx(sum(model.predict(X) == "c0"), rel=0.05)


def test_a_table_of_counts_is_dealt_case_by_case():
    X, y = {"x": list("aabb")}, ["bad", "good"] * 2
    model = RiskTreeClassifier(min_recall=0.9).fit(X, y, [10, 990, 400, 600])
    assert model.predict({"x": ["a", "b"]}).tolist() == ["good", "bad"]


def test_refusals():
    X, y = {"x": ["a"] * 500 + ["b"] * 500}, np.repeat([1, 0, 1, 0], [50, 450, 200, 300])
    with pytest.raises(GainratioError, match=r"0.95 cannot be reached .* at most 80.0%$"):
        RiskTreeClassifier(min_recall=0.95).fit(X, y)
    with pytest.raises(GainratioError, match="gives every row one answer"):
        C45Classifier(min_recall=0.5).fit(X, y)
    with pytest.raises(GainratioError, match="give only one"):
        C45Classifier(min_recall=0.5, costs={(1, 0): 5}).fit(X, y)
    with pytest.raises(GainratioError, match="min_recall must be above 0 and at most 1"):
        C45Classifier(min_recall=95).fit(X, y)
