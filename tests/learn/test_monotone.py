"""Monotone constraints hold for every row, which is checked by predicting every row there is."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gainratio import CompactTreeClassifier, GainratioError, RiskTreeClassifier, load

pytestmark = pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
LEARNERS = [CompactTreeClassifier, RiskTreeClassifier]
DAYS = list(pd.date_range("2024-01-01", periods=3))
LEVELS = {
    "number": [0.0, 1.0, 2.0, 3.0, 4.0],
    "day": DAYS,
    "grade": ["low", "mid", "high", "top"],
    "flag": [False, True],
    "colour": ["red", "green", "blue"],
}
ROUNDING = 1e-12


def frame_of(codes):
    """A code past a column's values is a gap or, for the colour, one more is a new value."""
    cells = {
        name: [[*values, None, "new"][code] for code in column]
        for (name, values), column in zip(LEVELS.items(), codes.T, strict=True)
    }
    cells["grade"] = pd.Categorical(cells["grade"], LEVELS["grade"], ordered=True)
    return pd.DataFrame(cells).astype({"number": float, "day": "M8[us]", "flag": "boolean"})


SHAPE = [len(values) + 1 + (name == "colour") for name, values in LEVELS.items()]
EVERY_ROW = frame_of(np.array(list(product(*map(range, SHAPE)))))


def wayward_table(seed, n_rows, gaps):
    """The risk goes up and down at random in every column, in their gaps, and in pairs of them."""
    random = np.random.default_rng(seed)
    sizes = np.array([len(values) for values in LEVELS.values()])
    codes = random.integers(sizes, size=(n_rows, len(sizes)))
    codes = np.where(random.random(codes.shape) < gaps, sizes, codes)
    scores = sum(random.normal(size=6)[column] for column in codes.T)
    for one, other in (0, 4), (2, 3), (1, 4):
        scores += random.normal(size=(6, 6))[codes[:, one], codes[:, other]]
    codes = np.where(random.random(codes.shape) < gaps / 2, sizes, codes)
    is_bad = scores - np.median(scores) + random.logistic(size=n_rows) > random.normal()
    is_bad[:2] = False, True
    return frame_of(codes), np.where(is_bad, "yes", "no")


def worst_step(model, signs):
    """The furthest that the second class's probability moves against a constraint."""
    risks, steps = model.predict_proba(EVERY_ROW)[:, 1].reshape(SHAPE), [0]
    for axis, (name, values) in enumerate(LEVELS.items()):
        known = risks.take(range(len(values)), axis)
        steps.append((-signs.get(name, 0) * np.diff(known, axis=axis)).max())
    return max(steps)


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    n_rows=st.sampled_from([60, 300, 2000]),
    gaps=st.sampled_from([0, 0.05, 0.25]),
    signs=st.dictionaries(st.sampled_from(list(LEVELS)[:4]), st.sampled_from([-1, 1]), min_size=1),
    weighted=st.booleans(),
    options=st.fixed_dictionaries(
        {
            "smoothing": st.booleans(),
            "class_weight": st.sampled_from([None, "balanced", {"no": 5, "yes": 1}]),
            "costs": st.sampled_from([None, {("yes", "no"): 4}, {("no", "yes"): 2.5}]),
            "max_leaves": st.sampled_from([None, 6, 60]),
            "min_cases": st.sampled_from([1, 5]),
        }
    ),
)
def test_no_row_moves_the_wrong_way(learner, seed, n_rows, gaps, signs, weighted, options):
    X, y = wayward_table(seed, n_rows, gaps)
    weights = np.random.default_rng(seed).uniform(0.2, 3, n_rows) if weighted else None
    model = learner(monotonic_cst=signs, **options).fit(X, y, weights)
    assert worst_step(model, signs) <= ROUNDING


@pytest.mark.parametrize("learner", LEARNERS)
def test_those_tables_break_a_free_tree_and_still_give_a_constrained_one_tests(learner):
    X, y = wayward_table(1, 2000, 0.05)
    signs = {"number": 1, "grade": -1, "day": 1}
    model = learner(monotonic_cst=signs, max_leaves=30).fit(X, y)
    assert worst_step(learner(max_leaves=30).fit(X, y), signs) > 0.1
    assert worst_step(model, signs) <= ROUNDING
    assert model.feature_importances_[:3].any()


@pytest.mark.parametrize("n_values", [12, 3000])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_cut_is_the_best_of_those_that_go_the_right_way(n_values, sign):
    random = np.random.default_rng(0)
    x = random.integers(n_values, size=3000) / n_values
    y = random.random(3000) < np.select([x < 0.3, x < 0.8], [0.1, 0.9], 0.2)

    def information(labels):
        counts = np.bincount(labels)
        return -counts[counts > 0] @ np.log(counts[counts > 0] / len(labels))

    cuts = [cut for cut in np.unique(x)[:-1] if sign * (y[x > cut].mean() - y[x <= cut].mean()) > 0]
    best = min(cuts, key=lambda cut: information(y[x <= cut]) + information(y[x > cut]))
    model = RiskTreeClassifier(monotonic_cst=[sign], max_depth=1).fit(
        x[:, None], y, np.full(3000, 9)
    )
    assert np.array_equal(model.apply(x[:, None]), 1 + (x > best))


def test_a_large_tree_is_the_same_on_any_number_of_threads_and_rises():
    random = np.random.default_rng(0)
    X = random.normal(size=(40_000, 4))
    y = X[:, 0] + np.sin(4 * X[:, 0]) + X[:, 1] * X[:, 2] + random.logistic(size=len(X)) > 0
    X[random.random(X.shape) < 0.05] = np.nan
    one, two = (RiskTreeClassifier(monotonic_cst=[1, 0, 0, 0], n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.to_text() == two.to_text()
    rows = X[:500].repeat(80, axis=0)
    rows[:, 0] = np.tile(np.linspace(-4, 4, 80), 500)
    steps = np.diff(one.predict_proba(rows)[:, 1].reshape(500, 80))
    assert steps.min() >= -ROUNDING
    assert steps.sum(axis=1).min() > 0


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"debt": random.integers(20, size=900), "town": random.choice([*"abc"], 900)})
    return X, np.where(random.random(900) < X["debt"] / 35, "bad", "good")


@pytest.mark.parametrize(
    "options",
    [
        {"monotonic_cst": np.array([-1, 0])},
        {"monotonic_cst": {"debt": -1}, "positive": "bad"},
        {"monotonic_cst": pd.Series({"town": 0, "debt": -1})},
        {"increasing": "debt"},
        {"decreasing": [0], "positive": "good"},
    ],
)
def test_each_spelling_names_its_class_and_is_saved(options, loans, tmp_path):
    X, y = loans
    model = RiskTreeClassifier(**options).fit(X, y)
    rows = pd.DataFrame({"debt": range(20), "town": "a"})
    risks = model.predict_proba(rows)[:, 0]
    assert np.diff(risks).min() >= 0
    assert risks[-1] > risks[0] + 0.3
    assert model.to_text().endswith(
        (
            "bad never falls with higher values of debt.",
            "good never rises with higher values of debt.",
        )
    )
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").fit(X, y).to_text() == model.to_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"monotonic_cst": [1]}, "1 directions for 2 columns"),
        ({"monotonic_cst": [2, 0]}, "must be a list or a dict of 1, 0 and -1"),
        ({"monotonic_cst": {"dept": 1}}, "dept"),
        ({"monotonic_cst": {"town": 1}}, "the categories of 'town' have none"),
        ({"increasing": ["debt"], "decreasing": ["debt"]}, "both increasing and decreasing"),
    ],
)
def test_a_constraint_that_means_nothing_is_refused(options, cause, loans):
    with pytest.raises(GainratioError, match=cause):
        CompactTreeClassifier(**options).fit(*loans)


def test_more_classes_are_refused(loans):
    with pytest.raises(GainratioError, match="`monotonic_cst` needs two classes"):
        RiskTreeClassifier(monotonic_cst={"debt": 1}).fit(loans[0], np.arange(900) % 3)
