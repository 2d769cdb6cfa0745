import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_tables import noisy_table
from scipy.stats import chi2_contingency

from gainratio import C45Classifier, GainratioError, ID3Classifier, steps

LEARNERS = [
    C45Classifier(),
    C45Classifier(criterion="gain", min_cases=1, subtree_raising=False),
    C45Classifier(group_values=True),
    C45Classifier(pruning="reduced_error", max_depth=3),
    C45Classifier(pruning="chi_square", class_weight="balanced"),
    C45Classifier(costs={(0, 1): 4, (0, 2): 4}),
    ID3Classifier(max_depth=4),
]


@pytest.fixture(scope="module")
def tennis(examples):
    table = pd.read_csv(examples / "tennis.csv")
    return table, table.pop("PlayTennis")


def verdicts(node):
    return {name: candidate.verdict for name, candidate in node.candidates.items()}


def test_tennis_as_in_the_textbook(tennis):
    working = steps(*tennis, ID3Classifier())
    root = working.nodes[0]
    assert (root.counts, round(root.entropy, 4)) == ({"No": 5, "Yes": 9}, 0.9403)
    gains = [round(candidate.gain, 4) for candidate in root.candidates.values()]
    assert gains == [0.2467, 0.0292, 0.1518, 0.0481]
    sunny = root.candidates["Outlook"].branches[2]
    assert (sunny.conditions, sunny.counts) == (("Outlook = Sunny",), {"No": 3, "Yes": 2})
    assert [(node.conditions, node.test) for node in working.nodes if node.test] == [
        ((), "Outlook"),
        (("Outlook = Rain",), "Wind"),
        (("Outlook = Sunny",), "Humidity"),
    ]
    assert working.pruning == ()
    assert json.loads(json.dumps(working.to_dict()))["nodes"][1]["stop"] == "pure"
    assert working.to_frame()["reason"][:5].to_list() == [
        *("chosen", "lower gain", "lower gain", "lower gain", "tested above")
    ]


def test_every_way_to_lose_is_named():
    table = {
        "best": list("aaaabbbb"),
        "copy": list("aaaabbbb"),
        "wider": list("aabbccdd"),
        "useless": list("abababab"),
        "lopsided": list("aaaaaaab"),
        "constant": [1.0] * 8,
        "blank": [None] * 8,
        "outlier": [0.0] * 7 + [1.0],
        "noise": [1, 4, 5, 8, 2, 3, 6, 7],
    }
    working = steps(table, [0] * 4 + [1] * 4, C45Classifier(categorical_features=["blank"]))
    found = verdicts(working.nodes[0])
    assert found.pop("blank", "all_unknown") == "all_unknown"
    assert found == {
        "best": "chosen",
        "copy": "tied",
        "wider": "beaten",
        "useless": "below_average",
        "lopsided": "small_branches",
        "constant": "one_value",
        "outlier": "no_cut",
        "noise": "cut_cost",
    }
    assert "ties, but best comes first" in str(working)
    assert "lower gain ratio (too many values to enter the average)" in str(working)


def test_a_many_valued_column_alone_makes_no_average():
    [root] = steps({"wide": list("aabbccdd"), "flat": ["x"] * 8}, [0, 0, 1, 1] * 2).nodes
    assert (verdicts(root)["wide"], root.stop, root.average_gain) == ("no_average", "no_test", None)


def test_a_test_that_saves_no_errors_is_collapsed():
    working = steps({"a": list("xxxxyyyy")}, [0, 0, 0, 0, 0, 0, 0, 1])
    assert [(node.test, node.collapsed) for node in working.nodes[:2]] == [
        ("a", True),
        (None, False),
    ]
    assert "Collapsed afterwards to leaf 0" in str(working)
    assert working.model.predictor.size == 1


def test_a_raised_branch_is_decided_before_and_after_it_moves():
    for seed in range(40):
        working = steps(*noisy_table(np.random.default_rng(seed), 60))
        if found := [at for at, step in enumerate(working.pruning) if step.outcome == "raised"]:
            break
    raised, later = working.pruning[found[0]], working.pruning[found[0] + 1 :]
    again = next(step for step in later if step.conditions == raised.conditions)
    before = [step for step in working.pruning[: found[0]] if step.test == again.test]
    assert again.cases == pytest.approx(raised.cases)
    assert any(step.cases < raised.cases and step.outcome == "kept" for step in before)
    assert "raise branch" in str(working)


@pytest.mark.parametrize("estimator", LEARNERS, ids=repr)
@settings(max_examples=5)
@given(seed=st.integers(0, 1000))
def test_the_figures_add_up_and_end_in_the_fitted_tree(estimator, seed):
    table, labels = noisy_table(np.random.default_rng(seed), 70)
    working = steps(table, labels, estimator)
    assert str(working).endswith("\n" + estimator.fit(table, labels).to_text())
    nodes = {(node.depth, node.conditions) for node in working.nodes}
    assert len(nodes) == len(working.nodes)
    for place, node in enumerate(working.nodes):
        chosen = [name for name, verdict in verdicts(node).items() if verdict == "chosen"]
        assert chosen == ([node.test] if node.test else [])
        assert (node.test is None) == (node.stop is not None)
        for candidate in node.candidates.values():
            check_candidate(candidate, node, estimator.get_params().get("group_values"))
        if node.test:
            check_children(node, working.nodes[place + 1 :])


def check_candidate(candidate, node, grouped):
    if not candidate.branches:
        return
    known, sizes = candidate.known or node, [branch.cases for branch in candidate.branches]
    assert sum(sizes) == pytest.approx(known.cases)
    # Values of half a case or less share the last branch, and are no part of a grouping's figures.
    n_in_last = 1 + candidate.branches[-1].conditions[0].count(", ")
    if grouped and (min(sizes) <= 0.5 or sizes[-1] <= 0.5 * n_in_last):
        return
    gain = known.cases / node.cases * (known.entropy - candidate.conditional_entropy)
    assert candidate.gain == pytest.approx(gain - (candidate.cut_cost or 0), abs=1e-8)
    shares = [size / node.cases for size in (*sizes, node.cases - known.cases) if size > 1e-12]
    assert candidate.split_information == pytest.approx(-sum(p * math.log2(p) for p in shares))


def check_children(node, later):
    test = node.candidates[node.test]
    children = (child for child in later if child.depth == node.depth + 1 and child.cases)
    for branch, child in zip(test.branches, children, strict=False):
        assert child.cases == pytest.approx(branch.cases * node.cases / (test.known or node).cases)


@settings(max_examples=15)
@given(seed=st.integers(0, 1000))
def test_pessimistic_decisions_follow_from_their_estimates(seed):
    working = steps(*noisy_table(np.random.default_rng(seed), 80))
    for step in working.pruning:
        branch = step.as_leaf if step.as_branch is None else step.as_branch
        if step.as_leaf <= min(branch, step.as_subtree) + 0.1:
            assert step.outcome == "leaf"
        else:
            assert step.outcome == ("raised" if branch <= step.as_subtree + 0.1 else "kept")
    last = working.pruning[-1]
    estimate = last.as_leaf if last.outcome == "leaf" else last.as_subtree
    assert last.conditions == ()
    assert estimate == pytest.approx(working.model.predictor.errors.sum())


def test_chi_square_figures(tennis):
    rain, sunny, root = steps(*tennis, ID3Classifier(pruning="chi_square")).pruning
    expected = chi2_contingency([[2, 0], [0, 3]], correction=False)
    assert (rain.chi_square, rain.p_value, rain.freedom) == pytest.approx(expected[:3])
    assert (sunny.test, sunny.outcome, root.outcome, root.p_value) == (
        "Humidity",
        *["kept"] * 2,
        None,
    )


def test_reduced_error_figures_are_the_validation_sets(tennis):
    table, play = tennis
    doubted = play.where(table.Outlook != "Rain", "Yes")
    working = steps(*tennis, ID3Classifier(pruning="reduced_error"), validation=(table, doubted))
    assert [(s.test, s.cases, s.as_leaf, s.as_subtree, s.outcome) for s in working.pruning] == [
        ("Wind", 5, 0, 2, "leaf"),
        ("Humidity", 5, 2, 0, "kept"),
        ("Outlook", 14, 3, 0, "kept"),
    ]


@pytest.mark.parametrize("estimator", LEARNERS, ids=repr)
def test_a_depth_limit_shows_the_top_of_the_same_working(estimator):
    table, labels = noisy_table(np.random.default_rng(1), 150)
    top, whole = steps(table, labels, estimator), steps(table, labels, estimator, depth=None)
    assert [node for node in top.nodes if node.depth < 2] == [n for n in whole.nodes if n.depth < 2]
    assert max(node.depth for node in top.nodes) == 2
    assert top.pruning == tuple(step for step in whole.pruning if step in top.pruning)
    assert top.pruning[-1:] == whole.pruning[-1:]
    assert np.array_equal(top.model.predictor.counts, whole.model.predictor.counts)


def test_many_branches_and_classes_stay_readable():
    town = [f"町{n % 30}" for n in range(300)]
    text = str(steps({"town": town}, [f"class {n % 10}" for n in range(300)], depth=1))
    assert "town: 18 more" in text
    assert text.count("Leaf class") == 12
    assert "Not shown: 18 nodes on lighter branches." in text
    assert "class 0 30, class 1 30, class 2 30, class 3 30, class 4 30 and 5 more" in text


def test_a_long_group_is_cut_short_only_under_a_depth_limit():
    table = {"town": [f"town-{n % 60:02}" for n in range(300)]}, [n % 2 for n in range(300)]
    for depth in 1, None:
        text = str(steps(*table, C45Classifier(group_values=True), depth=depth))
        assert ("town-58}" in text.partition("The tree")[0]) == (depth is None)


@pytest.mark.parametrize(
    ("estimator", "labels", "stop"),
    [
        (None, "aa", "pure"),
        (None, "ab", "few_cases"),
        (ID3Classifier(max_depth=0), "ab", "max_depth"),
    ],
)
def test_a_lone_leaf_says_why(estimator, labels, stop):
    working = steps([[1], [2]], list(labels), estimator)
    assert [node.stop for node in working.nodes] == [stop]
    assert "Leaf a" in str(working)
    assert working.to_frame().is_empty()


def test_what_cannot_be_followed_is_refused(tennis):
    for arguments, message in [
        ({"estimator": "id3"}, "not a str"),
        ({"estimator": C45Classifier(trials=2)}, "no windowing"),
        ({"depth": 0}, "depth must be"),
    ]:
        with pytest.raises(GainratioError, match=message):
            steps(*tennis, **arguments)
