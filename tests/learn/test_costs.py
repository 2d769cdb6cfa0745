"""Misclassification costs, through the estimators and the commands."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from noisy_tables import gappy_table, noisy_table
from numpy.testing import assert_allclose
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import gainratio
from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    C45RulesClassifier,
    CompactTreeClassifier,
    GainratioError,
    ID3Classifier,
    load,
)
from gainratio.cli.main import main

TREES = [C45Classifier, ID3Classifier, CompactTreeClassifier]
every = pytest.mark.parametrize("estimator", [*TREES, C45RulesClassifier, BoostedC45Classifier])
WARD = pl.DataFrame({"ward": ["a"] * 10}), ["healthy"] * 8 + ["sick"] * 2


@every
def test_a_missed_sick_case_outweighs_four_false_alarms(estimator):
    table, labels = WARD
    model = estimator(costs={("sick", "healthy"): 10, ("healthy", "sick"): 1}).fit(table, labels)
    assert model.predict(table[:1]).tolist() == ["sick"]
    assert_allclose(model.predict_proba(table[:1]), [[0.8, 0.2]])
    assert model.evaluate(table, labels).average_cost == pytest.approx(0.8)
    assert (
        estimator(costs={("sick", "healthy"): 3}).fit(table, labels).predict(table)[0] == "healthy"
    )


@every
def test_costs_keep_a_test_that_errors_alone_would_prune(estimator):
    table = pl.DataFrame({"smokes": [False] * 200 + [True] * 100})
    labels = ["sick"] * 4 + ["healthy"] * 266 + ["sick"] * 30
    assert not C45Classifier().fit(table, labels).feature_importances_.any()
    model = estimator(costs={("sick", "healthy"): 8}).fit(table, labels)
    assert model.predict(table[[0, -1]]).tolist() == ["healthy", "sick"]
    assert_allclose(model.predict_proba(table[[0, -1]])[:, 1], [0.02, 0.3], atol=0.07)


@pytest.mark.parametrize("estimator", TREES)
def test_a_tree_counts_real_cases(estimator):
    table, labels = noisy_table()
    counts = estimator(costs={("yes", "no"): 3.7}).fit(table, labels).model_.predictor.counts
    assert counts[0].tolist() == [sum(labels == "no"), sum(labels == "yes")]
    assert not (counts.value % 1).any()


@every
def test_equal_costs_change_nothing(estimator):
    table, labels = noisy_table()
    costly = estimator(costs={("yes", "no"): 7, ("no", "yes"): 7}).fit(table, labels)
    assert_allclose(
        costly.predict_proba(table), estimator().fit(table, labels).predict_proba(table)
    )


@every
@pytest.mark.parametrize(
    "costs",
    [
        {("high", "low"): 10, ("high", "middle"): 0.5, ("low", "low"): 0.25},
        {("high", "low"): 0, ("high", "middle"): 0},
        {("high", "low"): 1e15},
    ],
    ids=["mixed", "free", "huge"],
)
def test_the_class_has_the_lowest_expected_cost(estimator, costs, tmp_path):
    table, labels = gappy_table()
    estimator(costs=costs).fit(table, labels).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.costs == costs
    matrix = [[costs.get((t, p), t != p) for p in model.classes_] for t in model.classes_]
    expected = model.predict_proba(table) @ np.array(matrix, float)
    chosen = expected[np.arange(len(table)), model.classes_.searchsorted(model.predict(table))]
    assert_allclose(chosen, expected.min(axis=1), atol=1e-8)


@every
def test_the_unit_of_cost_does_not_matter(estimator):
    table, labels = noisy_table()
    large, small = ({("yes", "no"): 5 * unit, ("no", "yes"): unit} for unit in (1e6, 1e-4))
    predictions = [estimator(costs=c).fit(table, labels).predict(table) for c in (large, small)]
    assert predictions[0].tolist() == predictions[1].tolist()


def test_validation_rows_are_judged_by_their_cost():
    table = pl.DataFrame({"smokes": [False] * 20 + [True] * 10})
    labels = ["healthy"] * 27 + ["sick"] * 3
    model = C45Classifier(pruning="reduced_error", costs={("sick", "healthy"): 8})
    assert model.fit(table, labels, validation=(table, labels)).get_n_leaves() == 2


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({("ill", "healthy"): 2}, "name the class 'ill', but the classes are healthy, sick"),
        ({("sick", "healthy"): -1}, "a cost must be a number from 0"),
        ({("sick", "healthy"): 8e-12, ("healthy", "sick"): 1e-12}, "8e-12 is too small"),
        ({("sick", "healthy"): np.nan}, "not nan"),
        ({("sick", "healthy"): "5"}, "not '5'"),
        ({"sick": 5}, r"\(true class, predicted class\): cost"),
        ([[0, 1], [5, 0]], "must be a dict"),
    ],
)
def test_bad_costs_are_refused(costs, message):
    with pytest.raises(GainratioError, match=message):
        C45Classifier(costs=costs).fit(*WARD)


@pytest.mark.parametrize("estimator", [C45Classifier, CompactTreeClassifier, BoostedC45Classifier])
def test_costs_pay_on_german_credit(estimator, shared_data):
    table = gainratio.read_table(shared_data / "data" / "credit-g.data")
    labels, folds = (
        np.array(table.drop_in_place("class")),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )

    def average_cost(costs):
        predicted = cross_val_predict(estimator(costs=costs), table, labels, cv=folds)
        return np.mean((predicted != labels) * np.where(labels == "bad", 5, 1))

    assert average_cost({("bad", "good"): 5}) < 0.7 < average_cost(None)


@pytest.fixture
def command(tmp_path, examples, monkeypatch, capsys):
    """Runs a command line among the examples, and gives its status, results and messages."""
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.costs", b"| predicted, true\n\nYes, No: 4.5  | rained off\n"),
        ("a.costs", b"\xef\xbb\xbfyes,no:4.5.\r\nYes, No: 4.5"),
        ("a.txt", b"Yes, No: 4.5\r\n"),
        ("a.txt", "Yes, No: 4.5\r\n".encode("utf-16")),
        ("a.csv", b"true,predicted,cost\nNo,Yes,4.5\n"),
        ("a.csv", b"Predicted;Cost;True;Why\r\nYes;4,5;No;rain\r\n\r\nNo;1;Yes;\r\n"),
        ("a.csv", b'true, predicted, cost\n"No", Yes, 4.5\n'),
    ],
)
def test_a_costs_file_is_read_however_it_is_saved(command, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert command(f"train tennis.csv --costs {name} -o model.json")[0] == 0
    assert load("model.json").costs == {("No", "Yes"): 4.5}


def test_a_workbook_of_costs_for_numbered_classes(command):
    pl.DataFrame({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}).write_csv("rows.csv")
    pl.DataFrame({"true": [1], "predicted": [0], "cost": [3]}).write_excel("costs.xlsx")
    assert command("train rows.csv --costs costs.xlsx -o model.json")[0] == 0
    assert load("model.json").costs == {(1, 0): 3}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.costs", "\nYes, Maybe: 2", "a.costs, line 2: the costs name the class 'Maybe'"),
        ("a.costs", "Yes No 2", "line 1: 'Yes No 2' is not 'predicted class, true class: cost'"),
        ("a.costs", "Yes, No: 2\nYes, No: 3", "line 2: this pair of classes already costs 2"),
        ("a.costs", "Yes, No: -2", "line 1: a cost must be a number from 0"),
        ("a.csv", "true,predicted,cost\nNo,Yes,lots", "a.csv, row 2: a cost must be a number"),
        ("a.csv", "true,predicted,cost\nNo,Yes,", "a.csv, row 2: a cost must be a number"),
        ("a.csv", "true;predicted;cost\nNo;Yes;1,500", "'1,500' is ambiguous"),
        ("a.csv", "class,No,Yes\nNo,0,5\nYes,1,0", "needs the columns true, predicted and cost"),
        ("a.csv", "true,predicted,cost\n", "a.csv has no costs"),
    ],
)
def test_a_faulty_costs_file_gets_one_line(command, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    status, out, err = command(f"cv tennis.csv --costs {name}")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


@pytest.mark.parametrize("data", ["golf", "golf.data", "golf.names"])
def test_the_costs_beside_c45_files_are_used(command, tmp_path, data):
    (tmp_path / "golf.costs").write_text("Play, Don't Play: 6\n")
    (tmp_path / "other.costs").write_text("Play, Don't Play: 2\n")
    assert "the costs in golf.costs are used" in command(f"train {data} -o model.json")[2]
    assert load("model.json").costs == {("Don't Play", "Play"): 6}
    command(f"train {data} --costs other.costs -o model.json")
    assert load("model.json").costs == {("Don't Play", "Play"): 2}


@pytest.mark.parametrize("algorithm", ["c45", "rules", "compact", "boost"])
def test_the_commands_show_the_average_cost(command, tmp_path, algorithm):
    table, labels = WARD
    table.with_columns(state=pl.Series(labels)).write_csv("ward.csv")
    (tmp_path / "a.costs").write_text("healthy, sick: 10")
    assert "average cost" in command(f"train ward.csv -a {algorithm} --costs a.costs -o m.json")[1]
    assert json.loads(command("evaluate m.json ward.csv --json")[1])["average_cost"] == 0.8
    assert command("predict m.json ward.csv")[1].splitlines()[1].startswith("a,healthy,sick,")
    assert "average cost" in command(f"cv ward.csv -k 2 -a {algorithm} --costs a.costs")[1]
