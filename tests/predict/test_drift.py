import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gainratio
from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    C45RulesClassifier,
    CompactTreeClassifier,
    GainratioError,
    ID3Classifier,
    RiskTreeClassifier,
)
from gainratio.predict.drift import counting
from gainratio.predict.drift.shifts import Shift

pytestmark = pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
LEARNERS = [
    C45Classifier(),
    C45Classifier(soft_thresholds=True),
    C45Classifier(pruning="reduced_error"),
    C45Classifier(class_weight={"yes": 3}),
    C45Classifier(costs={("yes", "no"): 4}),
    ID3Classifier(max_depth=5),
    CompactTreeClassifier(),
    RiskTreeClassifier(min_recall=0.8),
    BoostedC45Classifier(n_estimators=4, max_depth=3),
    BoostedC45Classifier(n_estimators=4),
    C45RulesClassifier(),
]


def people(n_rows, seed=0, gaps=0.05):
    """Income follows the region, and debt follows nothing. The region is tested first."""
    random = np.random.default_rng(seed)
    region = random.choice(["north", "south", "east"], n_rows, p=[0.4, 0.3, 0.3])
    income = random.normal(np.where(region == "north", 2, 0)).round(1)
    debt = random.normal(size=n_rows).astype(np.float32).round(1)
    is_yes = np.select(
        [region == "north", region == "south"], [debt > -1.2, income < -1], debt > 1.2
    )
    table = pl.DataFrame({"region": region, "income": income, "debt": debt})
    kept = (pl.when(pl.Series(random.random(n_rows) >= gaps)).then(c) for c in table.columns)
    return table.select(kept), np.where(is_yes ^ (random.random(n_rows) < 0.05), "yes", "no")


X, Y = people(2000)
NEW = people(2000, seed=1)[0]
RENAMED = NEW.with_columns(pl.col("region").replace("north", "N"))


@pytest.fixture(scope="module", params=LEARNERS, ids=repr)
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("drift") / "model.json"
    request.param.fit(X, Y).save(path)
    return gainratio.load(path)


def as_old(model):
    return type(model)()._adopt(replace(model.model_, frequencies=None))


def test_the_training_table_shows_no_drift(model):
    drift = model.drift(X, threshold=0)
    assert not drift.has_drifted
    assert [each.psi for each in drift.columns] == pytest.approx([0] * len(drift.columns))
    assert (drift.predicted.psi, drift.leaves.psi) == pytest.approx((0, 0), abs=1e-3)
    assert not as_old(model).drift(X).has_drifted


def test_samples_like_training_raise_no_alarm(model):
    rows, start = people(12_000, seed=2)[0], 0
    for size in [1, 2, 3, 5, 10, 20, 50, 200] * 4 + [10_000]:
        for each in model, as_old(model):
            assert not each.drift(rows[start : start + size]).has_drifted
        start += size


def test_a_renamed_value_is_named_and_no_other_column(model):
    for each in model, as_old(model):
        drift = each.drift(RENAMED)
        assert drift.moved == ["region"]
        assert drift.columns[0].unseen.now == (RENAMED["region"] == "N").sum() / len(NEW)
        assert "such as 'N'" in str(drift)
    for share in model.drift(RENAMED).predicted.shares:
        assert share.training == pytest.approx((model.predict(X) == share.name).mean())
        assert share.now == pytest.approx((model.predict(RENAMED) == share.name).mean())


@pytest.mark.parametrize("column", X.columns)
def test_a_blank_column_is_named(model, column):
    blank = NEW.with_columns(pl.lit(None, NEW[column].dtype).alias(column))
    assert model.drift(blank).moved == model.drift(blank[:20]).moved == [column]
    assert as_old(model).drift(blank).moved == [column]


def test_more_gaps_and_fewer_are_found(model):
    for gaps in 0, 0.3:
        drift = model.drift(people(2000, seed=3, gaps=gaps)[0])
        assert sorted(drift.moved) == sorted(X.columns)
        assert drift.columns[0].gaps.training == pytest.approx(0.05, abs=0.02)


def test_a_shifted_number_is_named_even_below_another_move(model):
    assert model.drift(NEW.with_columns(pl.col("debt") - 1)).moved == ["debt"]
    assert set(model.drift(RENAMED.with_columns(pl.col("debt") - 1)).moved) == {"region", "debt"}


@pytest.mark.parametrize("learner", [C45Classifier(), BoostedC45Classifier()], ids=repr)
def test_a_column_is_not_blamed_for_the_rows_that_a_test_above_sends_it(learner):
    model, rows = learner.fit(X, Y), people(20_000, seed=4)[0]
    northern = rows.filter((pl.col("region") == "north") | (pl.int_range(len(rows)) % 8 == 0))
    drift = model.drift(
        northern.drop_nulls("region").vstack(rows.filter(pl.col("region").is_null())[:400])
    )
    assert drift.moved == ["region"]
    assert {each.column: each.follows for each in drift.columns}["income"] == ["region"]


def test_weights_and_batches_count_as_rows(monkeypatch):
    weights = np.random.default_rng(0).integers(0, 4, len(X)) * (1 + 4 * (Y == "yes"))
    model = C45Classifier().fit(X, Y, sample_weight=weights)
    assert model.drift(X).has_drifted
    assert not model.drift(X, weights).has_drifted
    assert not model.drift(X, weights / 7).has_drifted
    whole = str(model.drift(RENAMED))
    monkeypatch.setattr(counting, "BATCH_ROWS", 77)
    assert str(model.drift(RENAMED)) == whole


def test_rare_values_that_are_due_are_no_drift():
    def table(seed):
        towns = np.random.default_rng(seed).zipf(1.4, 1500)
        return pl.DataFrame({"town": towns.astype(str)}), towns % 2

    model = C45Classifier(categorical_features=["town"], pruning=None).fit(*table(0))
    drift = model.drift(table(1)[0])
    assert drift.columns[0].unseen.now > 0.05
    assert not drift.moved


@given(st.lists(st.tuples(st.integers(50, 500), st.integers(50, 500)), min_size=2, max_size=6))
def test_the_index_and_its_chance_are_the_textbook_ones(counts):
    from scipy.stats import chi2_contingency

    table = np.array(counts, float).T
    before, now = table / table.sum(axis=1, keepdims=True)
    shift = Shift.between(*table)
    assert shift.psi == pytest.approx(sum((now - before) * np.log(now / before)))
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood")
    assert shift.deviance == pytest.approx(expected.statistic, abs=1e-9)
    assert shift.p_value == pytest.approx(expected.pvalue, abs=0.06)


@pytest.mark.parametrize("kind", ["tree", "id3", "compact", "boosted", "rules"])
def test_models_of_the_first_release_say_what_they_lack(kind):
    model = gainratio.load(Path(__file__).parents[1] / "saved" / f"format-1-{kind}.json")
    names = list(model.feature_names_in_)
    drift = model.drift(pl.DataFrame({name: [None] * 200 for name in names}))
    assert len(drift.moved) == len(model.model_.predictor.used_attributes)
    assert drift.columns[0].gaps.training is None
    assert "does not record" in drift.notes[-1]


@pytest.mark.parametrize("factors", [{"yes": 3.3, "no": 1}, "balanced"])
@pytest.mark.parametrize("learner", [C45Classifier(), C45RulesClassifier()], ids=repr)
def test_old_counts_with_class_weights_in_them_are_not_taken_for_rows(learner, factors):
    from sklearn.utils.class_weight import compute_sample_weight

    kept = (Y == "no") | (np.arange(len(Y)) % 4 == 0)
    table, labels = X.filter(kept), Y[kept]
    model = as_old(learner.fit(table, labels, compute_sample_weight(factors, labels)))
    assert not model.drift(table).has_drifted
    assert model.drift(RENAMED).moved == ["region"]


def test_a_lone_leaf_arrays_and_refusals():
    assert not C45Classifier().fit([[1], [2]], ["a", "a"]).drift([[9]]).has_drifted
    matrix = X.drop("region").to_numpy()
    model = C45Classifier().fit(matrix, Y)
    assert model.drift(matrix + np.array([2, 0])).moved == ["x0"]
    assert json.loads(json.dumps(model.drift(matrix).to_dict(), allow_nan=False))["moved"] == []
    with pytest.raises(GainratioError, match="no rows"):
        model.drift(matrix[:0])
    with pytest.raises(GainratioError, match="threshold"):
        model.drift(matrix, threshold=-1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record["columns"].pop(),
        lambda record: record["columns"][0]["known"].pop(),
        lambda record: record["columns"][0].update(unknown=-1),
        lambda record: record["columns"][1].update(cuts=[None]),
        lambda record: record.update(predicted=[1]),
    ],
)
def test_damaged_frequencies_are_refused(damage, tmp_path):
    C45Classifier().fit(X, Y).save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    damage(document["frequencies"])
    path.write_text(json.dumps(document))
    with pytest.raises(GainratioError, match="damaged"):
        gainratio.load(path)
