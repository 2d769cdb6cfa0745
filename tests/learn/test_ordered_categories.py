"""An ordered category is learned as its codes would be, and reads as a cut."""

import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gainratio
from gainratio import C45Classifier, GainratioError, GainratioWarning, ID3Classifier, load

SIZES = ["XS", "S", "M", "L", "XL", "XXL"]
LEARNERS = [
    C45Classifier(),
    C45Classifier(group_values=True, pruning="reduced_error"),
    C45Classifier(trials=2, class_weight="balanced"),
    ID3Classifier(max_depth=4),
    gainratio.C45RulesClassifier(),
    gainratio.CompactTreeClassifier(),
    gainratio.RiskTreeClassifier(),
    gainratio.BoostedC45Classifier(n_estimators=3),
]


def sized(values):
    return pd.DataFrame({"size": pd.Categorical(values, SIZES, ordered=True)})


def noisy_table(seed, codes):
    """The table, the same with the sizes as numbers, and classes that the gaps tell of."""
    random = np.random.default_rng(seed)
    size, colour = random.choice(codes, 500), random.integers(3, size=500)
    risk = np.array([0.1, 0.1, 0.8, 0.9, 0.2, 0.2, 0.95])[size] * np.where(colour, 1, 0.4)
    X = pd.DataFrame({"size": pd.Categorical.from_codes(size, SIZES, ordered=True)})
    X["colour"] = np.array(["red", "green", "blue"])[colour]
    return X, X.assign(size=np.where(size < 0, np.nan, size)), random.random(500) < risk


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_every_learner_cuts_it_as_a_number_and_every_copy_agrees(learner, tmp_path):
    X, numbers, y = noisy_table(0, [-1, 0, 2, 3, 5])
    rows, as_numbers, _ = noisy_table(1, range(-1, 6))
    expected = learner.fit(numbers, y).predict_proba(as_numbers)
    learner.fit(X, y).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert "size <= " in learner.to_text()
    assert "size in" not in learner.to_text()
    assert loaded.to_text() == learner.to_text()
    for model in learner, loaded:
        np.testing.assert_allclose(model.predict_proba(rows), expected, atol=1e-9)

    texts = rows.astype(object).where(rows.notna(), None)
    assert loaded.fit(X.astype({"size": object}), y).to_text() == learner.to_text()
    exported = {}
    exec(learner.to_python(), exported)
    by_code = [exported["predict"](row) for row in texts.to_dict("records")]
    assert by_code == learner.predict(rows).tolist()
    database = sqlite3.connect(":memory:")
    texts.to_sql("t", database)
    scored = pd.read_sql(learner.to_sql("t", "sqlite"), database).sort_values("index")
    database.close()
    np.testing.assert_allclose(scored["probability_true"], expected[:, 1], atol=1e-9)


@pytest.fixture
def shirts():
    X = sized(["XS", "M", "L", "XXL"] * 10)
    return X, np.where(X["size"] <= "M", "fits", "loose")


def test_a_test_reads_as_a_cut_everywhere(shirts):
    model = C45Classifier(soft_thresholds=True).fit(*shirts)
    assert model.to_text().splitlines()[0].startswith("size <= M : fits")
    assert model.to_text().splitlines()[1].startswith("size > M : loose")
    assert "size <= M  (it is S)" in str(model.explain(sized(["S"])))
    assert "size <= M" in model.to_statement("fits")
    assert "size &lt;= M" in model.to_svg()
    assert "size <= M" in str(gainratio.steps(*shirts))
    assert "size > M" in gainratio.C45RulesClassifier().fit(*shirts).to_text()


def test_two_cuts_on_a_path_read_as_a_range():
    X = sized(SIZES * 10)
    model = ID3Classifier().fit(X, X["size"].isin(["M", "L"]))
    assert "S < size <= L" in model.to_statement(True)


def test_an_unseen_value_goes_with_its_neighbours_and_an_undeclared_one_is_unknown(shirts):
    model = ID3Classifier().fit(*shirts)
    with pytest.warns(GainratioWarning, match="huge"):
        loose = model.predict_proba(pd.DataFrame({"size": ["S", "XL", "huge", None]}))[:, 1]
    assert loose.tolist() == [0, 1, 0.5, 0.5]


def test_each_way_to_declare_an_order_gives_one_tree(shirts):
    X, y = shirts
    expected = C45Classifier().fit(X, y).to_text()
    enum = pl.DataFrame({"size": pl.Series(list(X["size"]), dtype=pl.Enum(SIZES))})
    parts = [X[:1].apply(lambda it: it.cat.remove_categories("S")), X[1:]]
    for table, ordered in [
        (pa.table(X), None),
        (pa.concat_tables(map(pa.table, parts)).select(["size"]), None),
        (enum, ["size"]),
        (X.astype(str), {"size": SIZES}),
        (X.astype(str), {0: ["xs", "S", "m", "L", "XL", "XXL"]}),
    ]:
        assert C45Classifier(ordered_features=ordered).fit(table, y).to_text() == expected
    assert "size = M" in C45Classifier().fit(enum, y).to_text()


def test_a_training_value_outside_the_order_is_unknown_with_a_warning(shirts):
    with pytest.warns(GainratioWarning, match="XXL read as unknown"):
        model = ID3Classifier(ordered_features={"size": SIZES[:-1]}).fit(*shirts)
    assert "size > M : loose (13.3)" in model.to_text()


@pytest.mark.parametrize(
    ("ordered", "cause"),
    [
        ({"size": ["S", "M", "S"]}, "has 'S' twice"),
        ({"size": ["a", "b"]}, "none of the column's values"),
        ({"size": "S,M"}, "must be a list"),
        ({"size": ["M", None]}, "an unknown value"),
        ({"sise": SIZES}, "sise"),
    ],
)
def test_a_faulty_order_is_refused(ordered, cause, shirts):
    with pytest.raises(GainratioError, match=cause):
        C45Classifier(ordered_features=ordered).fit(*shirts)


def test_chunks_that_disagree_on_the_order_are_refused():
    chunks = [pa.array(pd.Categorical(it, it, ordered=True)) for it in (["a", "b"], ["b", "a"])]
    with pytest.raises(GainratioError, match="'x' is ordered, but its parts declare different"):
        C45Classifier().fit(pa.table({"x": pa.chunked_array(chunks)}), [0, 1, 0, 1])
