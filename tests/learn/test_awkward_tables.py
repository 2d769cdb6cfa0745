"""Tables with many values, many classes or huge weights give small, exact models."""

import json
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gainratio
from gainratio import C45Classifier, GainratioError, ID3Classifier
from gainratio._runtime.jit import forced
from gainratio._runtime.threads import Workers, heed_stop
from gainratio.learn import limits, train
from gainratio.learn.prune import pessimistic
from gainratio.model import by_class
from gainratio.predict import routing

LEARNERS = {
    "c45": C45Classifier,
    "groups": lambda: C45Classifier(group_values=True),
    "id3": ID3Classifier,
    "rules": gainratio.C45RulesClassifier,
    "compact": gainratio.CompactTreeClassifier,
    "risk": gainratio.RiskTreeClassifier,
    "boost": lambda: gainratio.BoostedC45Classifier(n_estimators=2),
}


def many_classes(n_rows=1500, n_classes=300):
    random = np.random.default_rng(0)
    labels = np.arange(n_rows) % n_classes
    table = np.c_[labels + random.normal(size=n_rows), random.normal(size=n_rows)]
    table[random.random(table.shape) < 0.02] = np.nan
    return table, labels


def postcodes(n_rows=3000, n_values=200):
    random = np.random.default_rng(0)
    codes, number = random.integers(0, n_values, n_rows), random.normal(size=n_rows)
    labels = (codes % 5 == 0) & (number > -1) ^ (random.random(n_rows) < 0.05)
    return pd.DataFrame({"zip": [f"Z{code}" for code in codes], "number": number}), labels


@pytest.mark.parametrize("make_table", [many_classes, postcodes])
@pytest.mark.parametrize("learner", LEARNERS)
def test_the_short_forms_of_a_file_predict_the_same(learner, make_table, tmp_path):
    table, labels = make_table()
    model = LEARNERS[learner]().fit(table, labels)
    model.save(tmp_path / "model.json")
    loaded = gainratio.load(tmp_path / "model.json")
    assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    assert_allclose(model.predict_proba(table).sum(axis=1), 1)
    if make_table is many_classes:
        assert all(min(node["counts"].values()) > 0 for node in nodes_in(tmp_path / "model.json"))


def nodes_in(path):
    document = json.loads(path.read_text())
    if "rule_set" in document:
        return document["rule_set"]["rules"]
    trees = document.get("ensemble") or [document["tree"]]
    return [node for tree in trees for node in tree["nodes"]]


def test_a_group_test_stores_the_values_that_it_sets_apart(tmp_path):
    table, labels = postcodes()
    gainratio.CompactTreeClassifier().fit(table, labels).save(tmp_path / "model.json")
    [groups] = [node["groups"] for node in nodes_in(tmp_path / "model.json") if "groups" in node]
    assert len(groups["values"]) == 40


@pytest.mark.parametrize("learner", ["c45", "compact", "rules", "boost"])
def test_working_in_parts_changes_nothing(learner, monkeypatch):
    table, labels = many_classes(600, 120)
    whole = LEARNERS[learner]().fit(table, labels)
    expected = whole.predict_proba(table), whole.predict(table)
    monkeypatch.setattr(pessimistic, "MOST_SHARED_CELLS", 0)
    monkeypatch.setattr(by_class, "DENSE_CELLS", 4000)
    in_parts = LEARNERS[learner]().fit(table, labels)
    assert_array_equal(in_parts.predict_proba(table), expected[0])
    assert_array_equal(in_parts.predict(table), expected[1])


def test_a_prediction_goes_on_where_its_kernel_paused(monkeypatch):
    table, labels = many_classes(200, 20)
    model, table[::2] = C45Classifier().fit(table, labels), np.nan
    expected = model.predict_proba(table)
    monkeypatch.setattr(routing, "VISITS_PER_CALL", 3)
    with forced("interpreted"):
        assert_array_equal(model.predict_proba(table), expected)


@pytest.mark.parametrize(("learner", "weight", "least"), [("id3", 1, 1), ("c45", 1e12, 1e10)])
def test_small_parts_of_divided_cases_are_not_split(learner, weight, least):
    random = np.random.default_rng(0)
    table = np.where(random.random((100, 5)) < 0.4, np.nan, random.normal(size=(100, 5)))
    model = LEARNERS[learner]().fit(table, random.integers(0, 2, 100), np.full(100, weight))
    tree = model.model_.predictor
    assert least * 0.999 <= tree.weight[tree.tests.n_branches > 0].min() < 2 * least


@pytest.mark.parametrize("unit", [3.5e307, 5e-324])
def test_soft_thresholds_at_the_ends_of_the_floats_give_probabilities(unit):
    for seed in range(30):
        random = np.random.default_rng(seed)
        steps = random.integers(-5, 6, 30)
        table, labels = (steps * unit)[:, None], (steps > 0) ^ (random.random(30) < 0.3)
        answers = C45Classifier(soft_thresholds=True).fit(table, labels).predict_proba(table)
        assert (answers >= 0).all()
        assert_allclose(answers.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_NODES", "past 100 nodes.*column 'zip'"), ("MOST_CELLS", "'zip' has 200 values")],
)
def test_a_job_past_a_limit_is_refused_by_its_column(limit, message, monkeypatch):
    monkeypatch.setattr(limits, limit, 100)
    monkeypatch.setattr(limits, "MORE_NODES_PER_ROW", 0)
    with pytest.raises(GainratioError, match=message):
        ID3Classifier(max_depth=1).fit(*postcodes())


def test_running_out_of_memory_names_the_widest_column(monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(train, "learn_trees", exhaust)
    with pytest.raises(GainratioError, match="out of memory: column 'zip' has"):
        C45Classifier().fit(*postcodes(6000, 1100))


def test_an_interrupted_job_stops_the_jobs_inside_it():
    started, finished = threading.Event(), []

    def endless(_):
        started.set()
        for _ in range(1000):
            heed_stop()
            threading.Event().wait(0.01)
        finished.append(True)

    def outer(item):
        if item:
            Workers(2).map(endless, range(2), 1e9)
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Workers(2).map(outer, range(2), 1e9)
    assert not finished
