import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest

from gainratio import C45Classifier, GainratioError, ID3Classifier, load


def noisy(n_rows, seed, gaps=0.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": random.normal(size=n_rows),
            "count": random.integers(0, 50, n_rows) * 1.0,
            "noise": random.random(n_rows),
            "colour": random.choice(list("abcdefgh"), n_rows),
            "shape": random.choice(list("pqrst"), n_rows),
        }
    )
    truth = (frame["x"] > 0) ^ frame["colour"].isin(list("ab"))
    labels = np.where(truth ^ (random.random(n_rows) < 0.25), "yes", "no")
    return frame.mask(random.random(frame.shape) < gaps), labels


def noisy_answers(n_rows, seed):
    """Categories alone: a cut is the best of many, so chi-square keeps even those of noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice(list("abc"), (n_rows, 10))).add_prefix("q")
    truth = (frame["q0"] == "a") | (frame["q1"] == "b")
    return frame, truth ^ (random.random(n_rows) < 0.2)


def textbook_tree(examples, name):
    table = pd.read_csv(examples / name)
    return ID3Classifier().fit(table.iloc[:, :-1], table.iloc[:, -1]).to_text()


def test_id3_on_tennis(examples):
    assert textbook_tree(examples, "tennis.csv").strip().splitlines() == [
        "Outlook = Overcast: Yes (4.0)",
        "Outlook = Rain:",
        "|   Wind = Strong: No (2.0)",
        "|   Wind = Weak: Yes (3.0)",
        "Outlook = Sunny:",
        "|   Humidity = High: No (3.0)",
        "|   Humidity = Normal: Yes (2.0)",
    ]


def test_id3_on_stock(examples):
    assert textbook_tree(examples, "stock.csv").strip().splitlines() == [
        "age = new: up (3.0)",
        "age = old: down (3.0)",
        "age = midlife:",
        "|   competition = no: up (2.0)",
        "|   competition = yes: down (2.0)",
    ]


@pytest.mark.parametrize("kind", [bool, float])
def test_id3_learns_parity(kind):
    bits = np.array(list(product([0, 1], repeat=3)))
    frame, parity = pd.DataFrame(bits.astype(kind)), bits.sum(axis=1) % 2
    model = ID3Classifier().fit(frame, parity)
    assert (model.score(frame, parity), model.get_n_leaves()) == (1, 8)


def test_id3_sends_a_case_without_a_branch_down_all_the_others():
    rows = [("a", "x", 0), ("a", "y", 1), ("a", "y", 1), *[("b", v, 2) for v in "xyz"]]
    table = pd.DataFrame(rows, columns=["first", "second", "class"])
    model = ID3Classifier().fit(table.iloc[:, :2], table["class"])
    answer = model.predict_proba([{"first": "a", "second": "z"}])
    assert answer[0] == pytest.approx([1 / 3, 2 / 3, 0])


@pytest.mark.parametrize("pruning", ["pessimistic", "reduced_error", "chi_square"])
@pytest.mark.parametrize("learner", [C45Classifier, ID3Classifier])
def test_pruning_gives_a_smaller_and_better_tree(learner, pruning):
    training, held_out = noisy_answers(1000, seed=0), noisy_answers(20_000, seed=1)
    full, pruned = (learner(pruning=method).fit(*training) for method in (None, pruning))
    assert pruned.get_n_leaves() < full.get_n_leaves()
    assert pruned.score(*held_out) > full.score(*held_out)


def test_reduced_error_pruning_judges_by_the_given_cases():
    frame, labels = pd.DataFrame({"x": range(8)}), list("aaaaabbb")
    model = C45Classifier(pruning="reduced_error")
    assert model.fit(frame, labels, validation=(frame, labels)).get_n_leaves() == 2
    assert model.fit(frame, labels, validation=(frame, list("aaaaaaab"))).get_n_leaves() == 1


def test_chi_square_pruning_keeps_a_test_from_its_p_value_up():
    from scipy.stats import chi2_contingency

    counts = np.array([[9, 3, 0], [4, 8, 3], [2, 3, 7], [5, 0, 4]])
    values, labels = np.divmod(np.arange(counts.size), 3)
    frame, p = pd.DataFrame({"v": np.array(list("abcd"))[values]}), chi2_contingency(counts).pvalue
    for level, leaves in (p * 1.001, 4), (p * 0.999, 1):
        model = ID3Classifier(pruning="chi_square", significance=level)
        assert model.fit(frame, labels, counts.ravel()).get_n_leaves() == leaves


def test_windowing_is_repeatable_from_its_seed():
    table = noisy(600, seed=0)
    texts = [C45Classifier(trials=2, random_state=seed).fit(*table).to_text() for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_soft_thresholds_share_a_value_near_the_cut():
    frame, labels = noisy(2000, seed=0)
    near = pd.DataFrame({"x": np.linspace(-1, 1, 401)})
    hard, soft = (
        C45Classifier(max_depth=1, soft_thresholds=flag)
        .fit(frame[["x"]], labels)
        .predict_proba(near)
        for flag in (False, True)
    )
    assert len(np.unique(hard[:, 0])) == 2 < len(np.unique(soft[:, 0]))
    assert soft[[0, -1]] == pytest.approx(hard[[0, -1]])


@pytest.mark.parametrize(
    "options",
    [{}, {"group_values": True}, {"soft_thresholds": True}, {"pruning": "reduced_error"}],
    ids=str,
)
def test_a_large_tree_does_not_depend_on_threads_or_row_order(options, tmp_path):
    frame, labels = noisy(90_000, seed=0, gaps=0.1)
    weights = np.random.default_rng(0).uniform(0.5, 3, len(frame))
    saved = set()
    for threads in 1, 2, 5:
        order = np.random.default_rng(threads).permutation(len(frame))
        model = C45Classifier(n_jobs=threads, **options)
        model.fit(frame.iloc[order], labels[order], weights[order]).save(tmp_path / "model.json")
        saved.add((tmp_path / "model.json").read_text())
    assert len(saved) == 1


def test_a_textbook_table_needs_no_compiler_and_gives_the_compiled_tree(examples):
    script = f"""
import sys, gainratio
table = gainratio.read_table({str(examples / "golf.data")!r})
def learn():
    model = gainratio.C45Classifier(group_values=True, soft_thresholds=True)
    model.fit(table[:, :-1], table[:, -1])
    return model.to_text(), model.predict_proba(table[:, :-1]).round(12).tolist()
interpreted = learn()
assert "llvmlite" not in sys.modules
while "llvmlite" not in sys.modules:
    learn()
assert learn() == interpreted
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_weights_beyond_the_limits_are_refused():
    with pytest.raises(GainratioError, match="the limits are"):
        C45Classifier().fit([[0], [1]], [0, 1], [1e20, 1e20])


@pytest.mark.parametrize(
    "learner", [ID3Classifier(), C45Classifier(pruning=None), ID3Classifier(window=20, trials=3)]
)
def test_light_divided_cases_beside_a_heavy_one_make_a_sound_model(learner, tmp_path):
    frame, labels = noisy(80, 0, gaps=0.3)
    frame.loc[0, "x"] = 100
    model = learner.fit(frame, labels, sample_weight=[1e14, *[1] * 79])
    answers = model.predict_proba(frame)
    np.testing.assert_allclose(answers.sum(axis=1), 1, rtol=1e-12)
    model.save(tmp_path / "model.json")
    assert np.array_equal(load(tmp_path / "model.json").predict_proba(frame), answers)
