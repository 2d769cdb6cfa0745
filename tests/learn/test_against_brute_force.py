import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_trees import Plain

from gainratio import C45Classifier, ID3Classifier

pytestmark = [
    pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning"),
    pytest.mark.usefixtures("each_kernel_form"),
]

COLUMNS = st.one_of(
    st.tuples(st.just("category"), st.sampled_from([2, 3, 5, 25])),
    st.tuples(st.just("number"), st.sampled_from([2, 5, 30, 10_000])),
)


@st.composite
def tables(draw, most_rows=120):
    """A table with ties, gaps and weights, whose class depends on its columns, with noise."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.sampled_from([most_rows, most_rows // 2, 20, 5]))
    columns, score = {}, random.normal(size=n_rows) * draw(st.sampled_from([0, 0.3, 1]))
    for place, (kind, size) in enumerate(draw(st.lists(COLUMNS, min_size=1, max_size=4))):
        codes = random.integers(0, size, n_rows)
        score += random.normal(size=size)[codes] if kind == "category" else np.sin(5 * codes / size)
        codes[random.random(n_rows) < draw(st.sampled_from([0, 0.1, 0.5]))] = -1
        if kind == "category":
            columns[f"a{place}"] = pd.Categorical.from_codes(codes, [f"v{v}" for v in range(size)])
        else:
            columns[f"a{place}"] = np.where(codes < 0, np.nan, codes / 4 - 1)
    n_classes = draw(st.integers(2, 4))
    labels = np.searchsorted(np.quantile(score, np.arange(1, n_classes) / n_classes), score)
    weights = {
        "equal": np.ones(n_rows),
        "whole": random.integers(1, 30, n_rows) * 1.0,
        "fractional": random.uniform(0.2, 3, n_rows),
    }[draw(st.sampled_from(["equal", "whole", "fractional"]))]
    if (weights % 1).any():
        weights = weights / weights.mean()  # as the estimators would scale them
    return pd.DataFrame(columns), np.unique(labels, return_inverse=True)[1], weights


def plain_learner(model, frame, labels, weights, **options):
    columns, n_values = [], []
    for attribute in model.model_.schema.attributes:
        codes = {value: code for code, value in enumerate(attribute.values)}
        columns.append([None if pd.isna(v) else codes.get(v, v) for v in frame[attribute.name]])
        n_values.append(None if attribute.is_continuous else max(1, len(codes)))
    cases = list(zip(zip(*columns, strict=True), labels, weights, strict=True))
    return Plain(cases, n_values, labels.max() + 1, **options)


def assert_same_tree(model, root):
    tree = model.model_.predictor
    pending = [(0, root)]
    while pending:
        node, expected = pending.pop()
        assert tree.counts[node] == pytest.approx(expected.counts, abs=1e-9)
        assert len(tree.children(node)) == len(expected.children)
        if expected.children:
            assert tree.tests.attribute[node] == expected.attribute
            assert expected.threshold in (None, tree.tests.threshold[node])
        pending += zip(tree.children(node), expected.children, strict=True)


def categories(frame):
    return list(frame.select_dtypes("category"))


OPTIONS = st.fixed_dictionaries(
    {
        "min_cases": st.sampled_from([2, 1, 0.5, 5]),
        "criterion": st.sampled_from(["gain_ratio", "gain"]),
        "confidence": st.sampled_from([0.25, 0.02, 0.9]),
        "subtree_raising": st.sampled_from([True, True, False]),
        "max_depth": st.sampled_from([None, None, None, 2]),
    }
)


def check_c45(table, options):
    model = C45Classifier(pruning=None, categorical_features=categories(table[0]), **options)
    plain = plain_learner(model.fit(*table), *table, **options)
    grown = plain.grow(plain.cases)
    assert_same_tree(model, grown)
    model.set_params(pruning="pessimistic")
    assert_same_tree(model.fit(*table), plain.prune(grown, plain.cases))


@settings(max_examples=200)
@given(tables(), OPTIONS)
def test_c45_grows_and_prunes_as_brute_force_does(table, options):
    check_c45(table, options)


@settings(max_examples=12)
@given(tables(most_rows=600), OPTIONS)
def test_the_cut_search_skips_no_best_cut_in_long_columns(table, options):
    check_c45(table, options)


@pytest.mark.parametrize("seed", range(3))
def test_light_branches_of_divided_cases_are_grown_as_brute_force_does(seed):
    random = np.random.default_rng(seed)
    codes, numbers = random.integers(0, 12, (2, 160)), random.normal(size=(2, 160))
    labels = (codes[0] + (codes[1] > 5) + (numbers[0] > 0)) % 2
    codes[random.random(codes.shape) < 0.5] = -1
    numbers[random.random(numbers.shape) < 0.5] = np.nan
    frame = pd.DataFrame(numbers.T, columns=["x", "y"])
    for name, column in zip("ab", codes, strict=True):
        frame[name] = pd.Categorical.from_codes(column, [f"v{v}" for v in range(12)])
    check_c45((frame, labels, np.ones(160)), {"min_cases": 2})


@settings(max_examples=100)
@given(tables(most_rows=40))
def test_id3_grows_as_brute_force_does(table):
    model = ID3Classifier(categorical_features=categories(table[0])).fit(*table)
    plain = plain_learner(model, *table, id3=True)
    assert_same_tree(model, plain.grow(plain.cases))


def test_a_wide_test_with_many_gaps_is_grown_as_brute_force_does():
    """Its children are too many to make at once, and the last must be counted afresh."""
    random = np.random.default_rng(1)
    wide, flags = random.integers(0, 20, 500), random.integers(0, 2, (3, 500))
    labels = (wide % 2 * 2 + flags[0] * flags[1] + (random.random(500) < 0.1)) % 4
    wide[random.random(500) < 0.4] = -1
    frame = pd.DataFrame({f"flag{k}": flag * 1.0 for k, flag in enumerate(flags)})
    frame["wide"] = pd.Categorical.from_codes(wide, [f"v{v}" for v in range(20)])
    check_c45((frame, labels, np.ones(500)), {"criterion": "gain"})
