import pytest
from noisy_tables import diagonal_table, gappy_table, noisy_table
from numpy.testing import assert_allclose

from gainratio import BoostedC45Classifier, C45Classifier, GainratioError, load


def test_it_beats_one_tree():
    training, test = diagonal_table(), diagonal_table(1000, seed=1)
    boosted, single = BoostedC45Classifier().fit(*training), C45Classifier().fit(*training)
    assert len(boosted.estimator_weights_) == 10
    assert boosted.score(*test) > single.score(*test) + 0.04


def test_it_does_not_learn_the_noise():
    model = BoostedC45Classifier().fit(*noisy_table(1000, flipped=0.2))
    assert model.score(*noisy_table(seed=1, flipped=0)) > 0.95
    assert model.feature_importances_.argmin() == 2


def test_trees_that_are_wrong_on_most_rows_still_add_up():
    (table, _), (new, _) = diagonal_table(600), diagonal_table(1000, seed=1)
    labels, new_labels = (rows.sum(axis=1).round().clip(-3, 3) for rows in (table, new))
    one, many = (
        BoostedC45Classifier(n_estimators=n, max_depth=2).fit(table, labels) for n in (1, 20)
    )
    assert one.score(table, labels) < 0.5
    assert one.score(new, new_labels) + 0.1 < many.score(new, new_labels)


def test_it_stops_at_a_tree_that_makes_no_error():
    assert BoostedC45Classifier().fit(*noisy_table(flipped=0)).estimator_weights_ == (1.0,)


def test_many_turns_stay_sound():
    table, labels = noisy_table(80)
    model = BoostedC45Classifier(n_estimators=200).fit(table, labels)
    assert min(model.estimator_weights_) > 0
    assert_allclose(model.predict_proba(table).sum(axis=1), 1)


def test_it_survives_saving(tmp_path):
    table, labels = gappy_table()
    model = BoostedC45Classifier(n_estimators=4, confidence=0.1).fit(table, labels)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.get_params() == model.get_params()
    assert_allclose(loaded.predict_proba(table), model.predict_proba(table))
    assert (model.predict(table) == model.classes_[model.predict_proba(table).argmax(axis=1)]).all()


def test_what_needs_a_single_tree_says_so():
    table, labels = gappy_table()
    model = BoostedC45Classifier(n_estimators=2).fit(table, labels)
    for wish in model.to_svg, model.to_dot, model.to_frame:
        with pytest.raises(GainratioError, match="boosted model"):
            wish()
