"""The estimators and the model file follow the one table of options."""

import json

import numpy as np
import pytest

import gainratio
from gainratio import C45Classifier, CompactTreeClassifier, GainratioError, GainratioWarning, load
from gainratio.model.options import ALGORITHMS, OPTIONS, Options

NOT_OPTIONS = {"costs", "categorical_features", "numeric_features", "ordered_features", "n_jobs"}


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 2))
    return X, (X[:, 0] + random.normal(size=60) > 0.7).astype(int)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_estimator_has_its_algorithms_options_and_defaults(algorithm):
    parameters = getattr(gainratio, ALGORITHMS[algorithm].estimator)().get_params()
    defaults = vars(Options.of(algorithm))
    expected = {name: defaults[name] for name, it in OPTIONS.items() if algorithm in it.algorithms}
    assert {name: parameters[name] for name in parameters.keys() - NOT_OPTIONS} == expected


@pytest.mark.parametrize("class_weight", ["balanced", {np.int64(0): 1, 1: 2.5}])
def test_a_loaded_estimator_learns_the_same_model_again(class_weight, table, tmp_path):
    first = CompactTreeClassifier(class_weight=class_weight, cv=3).fit(*table)
    first.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.get_params() == first.get_params()
    assert loaded.fit(*table).to_text() == first.to_text()


@pytest.mark.parametrize("later", [{"sparkle": 3}, {"pruning": "gentle"}, {"algorithm": "c60"}])
def test_an_option_of_a_later_release_does_not_keep_a_model_shut(later, table, tmp_path):
    first, path = C45Classifier().fit(*table), tmp_path / "model.json"
    first.save(path)
    document = json.loads(path.read_text())
    document["options"] |= later
    path.write_text(json.dumps(document))
    with pytest.warns(GainratioWarning, match=next(iter(later))):
        loaded = load(path)
    assert np.array_equal(loaded.predict_proba(table[0]), first.predict_proba(table[0]))


def test_an_error_names_its_option_as_data(table):
    with pytest.raises(GainratioError, match=r"^random_state must be") as raised:
        C45Classifier(random_state=-1).fit(*table)
    assert [setting.as_flag() for setting in raised.value.settings] == ["--seed"]
