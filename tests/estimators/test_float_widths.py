"""A value takes the same branch as a 32-bit and as a 64-bit float, in every interface."""

import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold

import gainratio
from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    C45RulesClassifier,
    CompactTreeClassifier,
    ID3Classifier,
)
from gainratio.cli.main import main

WIDTHS = (np.float32, np.float64)
ESTIMATORS = [
    C45Classifier(),
    C45Classifier(soft_thresholds=True),
    ID3Classifier(),
    C45RulesClassifier(),
    CompactTreeClassifier(),
    BoostedC45Classifier(),
]


def exported(model):
    module = {}
    exec(model.to_python(), module)
    return module["predict"]


def two_values(low, high, width=np.float64):
    return np.array([[low], [high]] * 5, width), ["low", "high"] * 5


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_iris_gets_one_answer_at_either_width(estimator, width):
    X, y = load_iris(return_X_y=True)
    expected = estimator.fit(X.astype(width), y).predict(X).tolist()
    assert not re.search(r"\.\d{7}", estimator.to_text())
    predict = exported(estimator)
    for rows in (X, X.astype(np.float32), X.astype(np.float32).tolist()):
        assert estimator.predict(rows).tolist() == expected
        assert [predict(row) for row in rows] == expected


@pytest.mark.parametrize("low", [0.1, 0.7, -0.1, -0.7, 1e-30, 123456.7, 3e10, 1.1e30])
@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("estimator", [C45Classifier, C45RulesClassifier])
def test_a_threshold_prints_short_and_holds_its_own_value(estimator, width, low):
    model = estimator().fit(*two_values(low, low + abs(low), width))
    assert float(re.search(r"<= ([-+.\de]+)", model.to_text())[1]) == low
    for value in (low, np.float32(low), float(np.float32(low))):
        assert model.predict([[value]]).tolist() == ["low"]
        assert model.explain([[value]])[0].prediction == "low"
        assert exported(model)([value]) == "low"
        consultation = gainratio.Consultation(model)
        consultation.answer(value)
        assert consultation.decision.label == "low"


@pytest.mark.parametrize(
    ("low", "high"), [(0.3, 0.1 + 0.2), (1 - 1e-16, 1.0), (1_700_000_100, 1_700_000_128)]
)
@pytest.mark.parametrize("estimator", [C45Classifier, C45RulesClassifier])
def test_close_doubles_stay_apart(estimator, low, high):
    X, y = two_values(low, high)
    assert estimator().fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_frames_and_the_working_print_short(frame):
    X, y = two_values(0.7, 0.9, np.float32)
    table = frame({"ratio": list(X[:, 0]) if frame is dict else X[:, 0]})
    assert "ratio <= 0.7 " in C45Classifier().fit(table, y).to_text()
    assert "0.69" not in str(gainratio.steps(table, y))


def test_the_commands_agree_on_parquet_and_text(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = two_values(0.1, 0.9, np.float32)
    table = pl.DataFrame({"ratio": X[:, 0], "level": y})
    table.write_parquet("t.parquet")
    table.write_csv("t.csv")
    for learned, scored in [("t.parquet", "t.csv"), ("t.csv", "t.parquet")]:
        main(["train", learned, "-o", f"{learned}.json"])
        assert "ratio <= 0.1 " in capsys.readouterr().out
        main(["predict", f"{learned}.json", scored, "-o", f"{scored}.csv"])
        assert pl.read_csv(f"{scored}.csv")["prediction"].to_list() == y


def test_a_model_of_the_first_release_compares_exactly(tmp_path):
    path = tmp_path / "model.json"
    C45Classifier().fit(*two_values(0.1, 0.9)).save(path)
    assert gainratio.load(path).predict(np.float32([[0.1]])).tolist() == ["low"]
    document = json.loads(path.read_text())
    del document["schema"]["twins"]
    path.write_text(json.dumps(document))
    assert gainratio.load(path).predict(np.float32([[0.1]])).tolist() == ["high"]


def test_a_value_in_the_very_middle_of_a_cut_is_its_threshold_in_either_width():
    for low in range(1, 60):
        X = (
            np.array([[0, low], [0, low + 2], [1, low + 1], [1, low + 1], [1, low], [1, low + 2]])
            / 10
        )
        wide, narrow = (
            gainratio.ID3Classifier().fit(X.astype(width), [0, 1, 2, 2, 2, 2]).to_text()
            for width in (np.float64, np.float32)
        )
        assert f"x1 <= {(low + 1) / 10:g} " in wide
        assert narrow == wide


@pytest.mark.parametrize("seed", range(5))
def test_the_same_folds_give_one_compact_tree_at_either_width(seed):
    X, y = load_iris(return_X_y=True)
    model = CompactTreeClassifier(cv=KFold(5, shuffle=True, random_state=seed))
    narrow, wide = ((model.fit(X.astype(it), y).to_text(), model.size_curve_) for it in WIDTHS)
    assert narrow == wide
