"""The estimators as scikit-learn citizens, and their own methods."""

import subprocess
import sys
from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import gainratio
from gainratio import (
    C45Classifier,
    C45RulesClassifier,
    GainratioError,
    GainratioWarning,
    ID3Classifier,
    load,
)

ESTIMATORS = [C45Classifier, ID3Classifier, C45RulesClassifier]


@pytest.fixture
def golf(examples):
    names = ["outlook", "temperature", "humidity", "windy", "play"]
    frame = pd.read_csv(examples / "golf.data", names=names, skipinitialspace=True)
    return frame.drop(columns="play"), frame["play"]


@parametrize_with_checks([estimator() for estimator in ESTIMATORS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_importing_loads_no_library():
    code = "import sys, gainratio; print({'numpy', 'sklearn', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_resolves():
    assert all(getattr(gainratio, name) for name in dir(gainratio))
    assert not hasattr(gainratio, "C50Classifier")


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_a_grid_search_over_a_pipeline_takes_text(golf, library):
    table, labels = library(pd.concat([golf[0]] * 3)), list(golf[1]) * 3
    grid = {"c45classifier__max_depth": np.arange(3)}
    search = GridSearchCV(make_pipeline(C45Classifier()), grid, cv=3, scoring="roc_auc")
    assert search.fit(table, labels).best_params_ == {"c45classifier__max_depth": 2}


def test_the_golf_tree(golf):
    model = C45Classifier().fit(*golf)
    assert (model.get_n_leaves(), model.get_depth(), model.score(*golf)) == (5, 2, 1)
    assert model.feature_names_in_.tolist() == list(golf[0])
    assert model.model_.schema.target.name == "play"
    assert model.evaluate(*golf).baseline_error == pytest.approx(5 / 14)
    assert "outlook = overcast" in model.to_statement("Play")
    # Outlook gains 0.2467 of the 0.9403 bits, and the two tests below it share the rest.
    assert_allclose(model.feature_importances_, [0.2624, 0, 0.3688, 0.3688], atol=1e-4)
    assert not hasattr(model.fit(golf[0].to_numpy(), golf[1]), "feature_names_in_")


@pytest.mark.parametrize(
    "model",
    [
        C45Classifier(confidence=0.1, min_cases=1, group_values=True, soft_thresholds=True),
        C45Classifier(criterion="gain", subtree_raising=False, trials=2, window=8, increment=2),
        ID3Classifier(pruning="chi_square", significance=0.2, max_depth=3),
        ID3Classifier(pruning="reduced_error", validation_fraction=0.3, random_state=5),
        C45RulesClassifier(redundancy=2, fisher_level=0.5, annealing=True),
        C45Classifier(categorical_features=["humidity"]),
    ],
    ids=repr,
)
def test_parameters_reach_the_learner_and_come_back_from_the_file(model, golf, tmp_path):
    options, parameters = asdict(model.fit(*golf).model_.options), model.get_params()
    assert parameters.keys() - options.keys() <= {
        "categorical_features",
        "numeric_features",
        "ordered_features",
        "class_weight",
        "costs",
        "n_jobs",
    }
    assert all(options[name] == parameters[name] for name in options.keys() & parameters.keys())
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert type(loaded) is type(model) and loaded.get_params() == parameters
    assert loaded.to_text() == clone(loaded).fit(*golf).to_text() == model.to_text()


@pytest.mark.parametrize("wrong", [{"confidence": 25}, {"pruning": "yes"}, {"n_jobs": 0}])
def test_a_wrong_parameter_is_refused_by_name(wrong, golf):
    with pytest.raises(GainratioError, match=f"{next(iter(wrong))} must be"):
        C45Classifier(**wrong).fit(*golf)


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_a_drawn_seed_is_kept_in_the_model(state, golf):
    model = C45Classifier(trials=2, random_state=state).fit(*golf)
    again = C45Classifier(trials=2, random_state=model.model_.options.random_state).fit(*golf)
    assert again.to_text() == model.to_text()


def test_reduced_error_pruning_takes_the_users_validation_rows(golf):
    table, labels = golf
    model = C45Classifier(pruning="reduced_error")
    assert model.fit(*golf, validation=golf).get_n_leaves() == 5
    assert model.fit(*golf, validation=(table, ["Play"] * 14)).get_n_leaves() == 1
    with pytest.raises(GainratioError, match="only with pruning='reduced_error'"):
        C45Classifier().fit(table, labels, validation=golf)


def test_class_weight_shifts_the_answer():
    table, labels = [[0]] * 10, ["well"] * 8 + ["sick"] * 2
    assert C45Classifier(class_weight={"sick": 10}).fit(table, labels).predict([[0]]) == ["sick"]


def test_a_column_that_matches_nothing_gets_a_notice():
    model = C45Classifier().fit({"zip": ["00501", "02134"] * 20}, [0, 1] * 20)
    with pytest.warns(GainratioWarning, match="'zip': 40 values never seen .* '501'"):
        model.predict({"zip": [501, 2134] * 20})


def test_numbers_in_an_array_of_text_are_numbers(golf):
    as_text = C45Classifier().fit(golf[0].to_numpy().astype(str), golf[1])
    assert "x2 <= 75" in as_text.to_text()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_no_rows_give_no_predictions(estimator, golf):
    model = estimator().fit(*golf)
    assert model.predict_proba(golf[0][:0]).shape == (0, 2)
    assert model.predict(pl.from_pandas(golf[0]).clear()).shape == (0,)


@pytest.mark.parametrize("method", ["to_text", "to_svg", "to_python", "to_html", "get_n_leaves"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(C45Classifier(), method)()


def test_a_fitted_model_shows_itself_in_a_notebook(golf):
    assert "sk-estimator" in C45Classifier()._repr_html_()
    tree, rules = C45Classifier().fit(*golf), C45RulesClassifier().fit(*golf)
    assert tree._repr_mimebundle_()["image/svg+xml"] == tree.to_svg()
    assert tree.to_svg() in tree._repr_html_()
    assert "humidity &gt; 75" in rules._repr_html_()
    assert "sk-estimator" in make_pipeline(rules)._repr_html_()
    with sklearn.config_context(display="text"):
        assert tree._repr_mimebundle_() == {"text/plain": "C45Classifier()"}
        assert not hasattr(tree, "_repr_html_")


def test_rules_as_data(golf):
    model = C45RulesClassifier().fit(*golf)
    rules = model.rules_
    assert sorted(round(rule.confidence, 3) for rule in rules) == [0.5, 0.63, 0.63, 0.707]
    best = max(rules, key=lambda rule: rule.confidence)
    assert str(best) == "if outlook = overcast then Play [70.7%]"
    assert (best.conditions[0].values, best.cases, best.errors) == (("overcast",), 4, 0)
    assert rules.default.prediction == "Play" and rules[:2] == list(rules)[:2]
    frame = rules.to_frame()
    assert frame.columns == ["rule", "conditions", "prediction", "confidence", "cases", "errors"]
    says = dict(frame.select("rule", "prediction").rows()) | {0: "Play"}
    assert [says[number] for number in model.deciding_rules(golf[0])] == list(golf[1])


def test_rule_bounds_are_in_the_columns_own_units():
    days = [date(2024, 3, 1) + timedelta(days) for days in range(20)]
    rules = C45RulesClassifier().fit({"day": days}, [0] * 10 + [1] * 10).rules_
    bounds = {(rule.conditions[0].above, rule.conditions[0].up_to) for rule in rules}
    assert bounds == {(None, date(2024, 3, 10)), (date(2024, 3, 10), None)}
