from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noisy_tables import diagonal_table, gappy_table, noisy_table
from sklearn.model_selection import cross_val_score

from gainratio import C45Classifier, CompactTreeClassifier, load, read_table
from gainratio.learn.prune.cost_complexity import NodeLosses, PruningPath, best_within


def test_it_finds_the_true_tree_under_noise():
    model = CompactTreeClassifier().fit(*noisy_table(600))
    assert model.get_n_leaves() == 3
    assert model.score(*noisy_table(seed=1, flipped=0)) > 0.98


def test_noise_alone_gives_one_leaf():
    assert CompactTreeClassifier().fit(*noisy_table(flipped=0.5)).get_n_leaves() == 1


def test_a_rare_class_keeps_its_leaf():
    x = np.arange(2000.0)[:, None]
    assert CompactTreeClassifier().fit(x, x[:, 0] >= 1992).predict([[1995.0]]).tolist() == [True]


def test_a_large_table_is_judged_on_one_fold():
    table, labels = noisy_table(12_000)
    model = CompactTreeClassifier().fit(table, labels)
    assert model.get_n_leaves() == 3
    assert model.size_curve_[3] * 2400 == pytest.approx(240, abs=40)
    assert model.size_curve_[3] * 2400 == pytest.approx(
        round(model.size_curve_[3] * 2400), abs=1e-4
    )


@pytest.mark.parametrize("seed", range(4))
def test_no_test_has_the_same_answer_all_through(seed):
    tree = CompactTreeClassifier().fit(*gappy_table(seed=seed)).model_.predictor
    for node in np.flatnonzero(tree.tests.attribute >= 0):
        assert len({tree.label[b.node] for b in tree.walk(node) if tree.is_leaf(b.node)}) > 1


def test_more_leaves_are_used_when_they_are_allowed_and_help():
    table, labels = diagonal_table(600)
    limits = (1, 2, 5, 9, 20)
    models = [CompactTreeClassifier(max_leaves=limit).fit(table, labels) for limit in limits]
    assert all(0.7 * n <= m.get_n_leaves() <= n for m, n in zip(models, limits, strict=True))
    assert np.all(np.diff([model.score(table, labels) for model in models]) > 0)
    assert CompactTreeClassifier(max_leaves=50).fit(*noisy_table(600)).get_n_leaves() == 3


def test_the_curve_is_saved_and_reported(tmp_path):
    model = CompactTreeClassifier().fit(*noisy_table(600, flipped=0.2))
    curve = model.size_curve_
    assert curve[1] > curve[3] + 0.05
    assert curve[3] == pytest.approx(0.2, abs=0.05)
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").size_curve_ == curve
    assert "Error against size" in model.to_html()


def test_it_is_smaller_and_better_than_c45_on_car(shared_data):
    table = read_table(shared_data / "data" / "car.data")
    labels = table.drop_in_place("class")
    order = np.random.default_rng(0).permutation(len(labels))
    table, labels = table[order], labels[order]
    compact, c45 = CompactTreeClassifier().fit(table, labels), C45Classifier().fit(table, labels)
    assert compact.get_n_leaves() < 0.7 * c45.get_n_leaves()
    assert (
        cross_val_score(compact, table, labels).mean() > cross_val_score(c45, table, labels).mean()
    )


def prunings(tree, node=0):
    """Every way to cut a tree back, each as its leaves."""
    yield [node]
    if not tree.is_leaf(node):
        for left, right in product(*(prunings(tree, child) for child in tree.children(node))):
            yield left + right


def judged_tree(seed):
    random = np.random.default_rng(seed)
    tree = C45Classifier(pruning=None, max_depth=4, criterion="gain")
    table = random.normal(size=(60, 2))
    classes = np.digitize(table.sum(axis=1) + random.normal(size=60) / 2, [-0.5, 0.5])
    tree = tree.fit(table, classes, random.uniform(1, 4, 60)).model_.predictor
    return NodeLosses.of(tree, random.uniform(0.5, 2, (3, 3)) * (1 - np.eye(3)))


@given(st.integers(0, 1000), st.integers(1, 9))
def test_a_size_limit_gives_the_best_pruning_of_all(seed, limit):
    node_losses = judged_tree(seed)
    tree, errors = node_losses.tree, node_losses.errors(node_losses.tree.counts)
    cut = best_within(tree, errors, limit)
    leaves = [node for node in np.flatnonzero(cut) if not node or not cut[tree.parent[node]]]
    best = min((round(errors[p].sum(), 6), len(p)) for p in prunings(tree) if len(p) <= limit)
    assert (round(errors[leaves].sum(), 6), len(leaves)) == best


@given(st.integers(0, 1000))
def test_each_alpha_gives_the_answers_of_the_cheapest_pruning_of_all(seed):
    node_losses, alphas = judged_tree(seed), np.array([0.1, 1, 2, 4, 8, 100])
    tree = node_losses.tree
    errors, risks, path = (
        node_losses.errors(tree.counts),
        node_losses.risks(tree.counts),
        PruningPath.of(tree, node_losses.risks(tree.counts), alphas, node_losses.answers),
    )
    for alpha, error, size in zip(alphas, path.totals(errors), path.sizes(), strict=True):
        best = min(prunings(tree), key=lambda leaves: (risks[leaves] + alpha).sum())
        assert error == pytest.approx(errors[best].sum())
        assert size <= len(best)
