"""A table in partitions gives the model of one machine, bit for bit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tables import assert_same_fit, fitted, mixed_table

from gainratio import C45Classifier, ID3Classifier

pytestmark = pytest.mark.usefixtures("in_this_process")


@pytest.mark.parametrize(
    "estimator",
    [
        C45Classifier(),
        C45Classifier(pruning=None),
        C45Classifier(pruning="chi_square", significance=0.01),
        C45Classifier(subtree_raising=False, confidence=0.05),
        C45Classifier(group_values=True),
        C45Classifier(criterion="gain", min_cases=10),
        C45Classifier(max_depth=4),
        C45Classifier(max_depth=0),
        ID3Classifier(max_depth=6),
        ID3Classifier(max_depth=6, pruning="pessimistic"),
    ],
    ids=repr,
)
def test_each_option(estimator):
    assert_same_fit(estimator, mixed_table(1200), [500, 500], 250, weighted=True)


@pytest.mark.parametrize(
    "settings",
    [
        {"class_weight": "balanced"},
        {"class_weight": {"low": 3, "mid": 0}},
        {"costs": {("high", "low"): 5}},
    ],
    ids=str,
)
def test_class_weights_and_costs(settings):
    assert_same_fit(C45Classifier(**settings), mixed_table(1000), [300], 250, exact=False)


@pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    n_rows=st.sampled_from([1, 4, 40, 200]),
    gaps=st.sampled_from([0, 0.05, 0.4]),
    cuts=st.lists(st.floats(0, 1), max_size=4),
    handoff_share=st.sampled_from([0.1, 0.3, 1]),
    unit=st.sampled_from([0.01, 1, 1e9]),
    pruning=st.sampled_from(["pessimistic", None]),
    group_values=st.booleans(),
)
def test_any_table_and_partitioning(
    seed, n_rows, gaps, cuts, handoff_share, unit, pruning, group_values
):
    frame = mixed_table(n_rows, seed, gaps)
    frame["weight"] = (frame["weight"] + (frame.index == 0)) * unit
    frame["noise"] = frame["noise"].mask(frame["noise"] > 0.8, np.inf)
    frame["distinct"] = frame["distinct"].mask(frame["distinct"] < -1, -np.inf)
    estimator = C45Classifier(pruning=pruning, group_values=group_values)
    ends = sorted(round(cut * n_rows) for cut in cuts)
    assert_same_fit(estimator, frame, ends, max(1, int(n_rows * handoff_share)), weighted=True)


def noisy_flags(seed, gaps):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((400, 5)) < [0.9, 0.85, 0.5, 0.5, 0.2]).add_prefix("f")
    labels = (frame["f2"] ^ frame["f3"]) ^ (random.random(400) < 0.1)
    frame = frame.astype("boolean").assign(x=random.random(400) + 0.1 * labels)
    return frame.mask(random.random(frame.shape) < gaps).assign(**{"class": labels})


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_subtrees_are_raised_at_the_top(gaps):
    n_new_roots = 0
    for seed in range(8):
        frame = noisy_flags(seed, gaps)
        pruned = assert_same_fit(C45Classifier(), frame, [150], 60)
        grown = fitted(C45Classifier(pruning=None), frame)
        roots = {model.model_.predictor.tests.attribute[0] for model in (pruned, grown)}
        n_new_roots += len(roots) == 2 and pruned.get_depth() > 0
    assert n_new_roots


def test_the_first_of_equal_cuts_wins_across_tasks():
    frame = pd.DataFrame({"x": np.arange(600.0), "class": np.repeat(list("aba"), 200)})
    found = assert_same_fit(C45Classifier(), frame.sample(frac=1, random_state=0), [250], 50)
    assert found.model_.predictor.tests.threshold[0] == 199


def test_a_chain_of_near_ties_ends_where_it_does_on_one_machine():
    """With light cases around the best cut, neighbouring cuts differ by less than a tie."""
    weights = np.where(abs(np.arange(2000) - 1000) < 300, 1e-8, 1)
    labels = (np.arange(2000) > 1200) ^ (np.random.default_rng(0).random(2000) < 0.1)
    frame = pd.DataFrame({"x": np.arange(2000.0), "class": labels, "weight": weights})
    for handoff_rows in 40, 700:
        assert_same_fit(C45Classifier(max_depth=1), frame, [900], handoff_rows, weighted=True)


def test_a_threshold_is_a_value_from_anywhere_in_the_table():
    rows = [("a", 0.0, "no"), ("a", 10.0, "yes"), ("b", 4.0, "other"), ("b", 6.0, "other")]
    frame = pd.DataFrame(rows * 20, columns=["group", "x", "class"]).sort_values("group")
    assert "x <= 4" in assert_same_fit(C45Classifier(), frame, [40], 50).to_text()


def test_a_wide_test_with_many_gaps_multiplies_the_cases():
    random = np.random.default_rng(0)
    shop, x = random.integers(0, 30, 900), random.random(900)
    frame = pd.DataFrame(
        {"shop": [f"s{it}" for it in shop], "x": x, "class": (shop % 2 == 0) ^ (x > 0.9)}
    )
    frame["shop"] = frame["shop"].mask(random.random(900) < 0.3)
    found = assert_same_fit(C45Classifier(criterion="gain", max_depth=3), frame, [400], 290)
    assert found.model_.predictor.tests.n_branches[0] == 30
