"""`model.edit`: edits against plain counting, the learners themselves, and every way to answer."""

import datetime
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gainratio
from gainratio import (
    BoostedC45Classifier,
    C45Classifier,
    C45RulesClassifier,
    CompactTreeClassifier,
    Consultation,
    GainratioError,
    GainratioWarning,
    ID3Classifier,
    RiskTreeClassifier,
)

SAVED = Path(__file__).parents[1] / "saved"
COSTS = {("bad", "good"): 5}
LEARNERS = {
    "c45": C45Classifier(),
    "grouped": C45Classifier(group_values=True),
    "soft": C45Classifier(soft_thresholds=True),
    "costs": C45Classifier(costs=COSTS),
    "balanced": C45Classifier(class_weight="balanced"),
    "id3": ID3Classifier(max_depth=3),
    "compact": CompactTreeClassifier(),
    "compact costs": CompactTreeClassifier(costs=COSTS),
    "risk": RiskTreeClassifier(),
    "cut-off": RiskTreeClassifier(min_recall=0.6),
}
every_learner = pytest.mark.parametrize("name", LEARNERS)


def made_table(n=300, seed=0):
    """Gaps in `debt` are telling, and those in `region` are not."""
    random = np.random.default_rng(seed)
    age, debt = random.integers(18, 80, n) * 1.0, random.normal(size=n).round(1)
    region = random.choice(["North", "South", "East", "West"], n)
    gaps = random.random((3, n)) < 0.15
    score = (
        debt * ~gaps[1] + 2 * gaps[1] + (region == "North") + (age < 40) + random.normal(size=n) / 2
    )
    table = pl.DataFrame({"age": age, "debt": debt, "region": region})
    table = table.select(
        pl.when(pl.Series(~gap)).then(c) for gap, c in zip(gaps, table.columns, strict=True)
    )
    shop = pl.Series(random.choice(["web", "phone", "branch"], n))
    return table.with_columns(shop=shop), np.where(score > 1.4, "bad", "good")


X, Y = made_table()
_fitted = {}


def fitted(name):
    if name not in _fitted:
        _fitted[name] = LEARNERS[name].fit(X, Y)
    return _fitted[name]


def tree_of(model):
    return model.model_.predictor


def reloaded(model, folder):
    model.save(folder / "model.json")
    return gainratio.load(folder / "model.json")


def plainly_counted(model):
    """Each node's class counts, with every row sent down by the printed conditions."""
    tree, attributes = tree_of(model), model.model_.schema.attributes
    reached = {0: np.ones(len(Y))}
    for node in range(tree.size):
        if tree.is_leaf(node):
            continue
        attribute = attributes[tree.tests.attribute[node]]
        cells = X[attribute.name].to_list()
        encode = attribute.values.index if attribute.values else float
        values = [np.nan if cell is None else encode(cell) for cell in cells]
        takes = np.array([list(map(it.holds, values)) for it in tree.conditions(node)])
        known = takes @ reached[node]
        for child, own, weight in zip(tree.children(node), takes, known, strict=True):
            reached[child] = reached[node] * (own + ~takes.any(axis=0) * weight / known.sum())
    return [[reached[n][c == Y].sum() for c in ("bad", "good")] for n in range(tree.size)]


@given(st.sampled_from(["c45", "grouped", "id3", "compact", "risk"]), st.data())
def test_any_edits_leave_true_counts_and_a_refused_one_leaves_everything(name, data):
    editor = fitted(name).edit(X, Y)
    for _ in range(4):
        before, old = repr(editor), tree_of(editor.finish())
        node = data.draw(st.integers(0, old.size - 1))
        method, *arguments = data.draw(
            st.sampled_from(
                [
                    ("prune",),
                    ("grow",),
                    ("split", "age", 45),
                    ("split", "debt", 0.25),
                    ("split", "debt"),
                    ("split", "region"),
                    ("split", "region", None, [["North"], ["South", "East"]]),
                    ("split", "shop", None, ["web"]),
                ]
            )
        )
        try:
            getattr(editor, method)(node, *arguments)
        except GainratioError:
            assert repr(editor) == before
            continue
        new = tree_of(editor.finish())
        assert_allclose(new.counts, plainly_counted(editor.finish()), atol=1e-9)
        for level in old.levels[: len(old.path(node)) + 1]:
            for kept in range(level.start, level.stop):
                assert new.path(kept) == old.path(kept)


@every_learner
def test_growing_from_the_root_gives_the_learners_own_tree(name):
    model = fitted(name)
    for edited in model.edit(X, Y).finish(), model.edit(X, Y).prune(0).grow(0).finish():
        assert edited.to_text().split("\n\nCut-off")[0] == model.to_text().split("\n\nCut-off")[0]
        assert_allclose(edited.predict_proba(X), model.predict_proba(X), atol=0.01)
        assert_array_equal(edited.predict(X), model.predict(X))


def test_class_weights_stay_those_of_the_whole_table_below_a_node():
    model = C45Classifier(class_weight="balanced", pruning=None).fit(X, Y)
    grown = model.edit(X, Y).grow(1).finish()
    assert_allclose(tree_of(grown).counts, tree_of(model).counts, atol=1e-6)


@pytest.mark.parametrize("name", ["c45", "grouped", "costs", "id3"])
def test_candidates_have_the_figures_of_the_working(name):
    editor, steps = fitted(name).edit(X, Y), gainratio.steps(X, Y, LEARNERS[name], depth=2)
    children = [step for step in steps.nodes if step.depth == 1]
    for node, step in enumerate([steps.nodes[0], *children]):
        rows = editor.candidates(node).to_dicts()
        assert [row["column"] for row in rows if row["verdict"] == "chosen"] == [step.test] * bool(
            step.test
        )
        for row in rows:
            theirs = step.candidates[row["column"]]
            assert row["gain"] == pytest.approx(theirs.gain, abs=1e-9)
            assert theirs.threshold is None or row["test"].endswith(f" <= {theirs.threshold:g}")


@every_learner
def test_a_split_without_a_threshold_or_groups_is_the_candidate(name):
    editor = fitted(name).edit(X, Y)
    for column, test in editor.candidates(0).select("column", "test").rows():
        assert editor.split(0, column).finish().model_.by_hand.edits[-1].what == test


def test_a_two_way_trees_first_candidate_is_its_root():
    model = fitted("compact")
    best = model.edit(X, Y).candidates(0).row(0, named=True)
    stump = model.edit(X, Y).split(0, best["column"]).finish()
    assert tree_of(stump).conditions(0) == tree_of(model).conditions(0)


def test_only_telling_gaps_of_a_two_way_tree_take_a_branch():
    def root(name, *split):
        return tree_of(fitted(name).edit(X, Y).split(0, *split).finish()).tests.unknown_branch[0]

    assert root("risk", "debt", 0) == 1
    assert root("risk", "region", None, ["West"]) == root("c45", "debt", 0) == -1
    assert root("c45", "region", None, [["North"], ["South", None]]) == 1


def test_numbers_follow_each_edit_and_marks_follow_their_nodes():
    editor = fitted("c45").edit(X, Y).split(0, "age", at=40)
    editor.split(2, "region", groups=[["North"], ["South", "East"]]).set_class(3, "refer")
    editor.split(1, "DEBT", at=0).split(6, "region", groups=["East"])
    lines = [
        (line.partition(":")[0], line.partition("<- ")[2]) for line in repr(editor).split("\n")
    ]
    assert lines == [
        ("[0] all rows", "split by hand"),
        ("[1] age <= 40 ", "split by hand"),
        ("|   [3] debt <= 0 ", ""),
        ("|   [4] debt > 0 ", ""),
        ("[2] age > 40 ", "split by hand"),
        ("|   [5] region = North", "class set by hand"),
        ("|   [7] region = West", ""),
        ("|   [6] region in {East,South}", "split by hand"),
        ("|   |   [8] region = East", ""),
        ("|   |   [9] region = South", ""),
    ]
    assert editor.prune(2).finish().classes_.tolist() == ["bad", "good"]
    assert editor.undo().finish().classes_.tolist() == ["bad", "good", "refer"]
    assert editor.prune(5).finish().classes_.tolist() == ["bad", "good"]
    assert "split by hand" in editor._repr_svg_()
    assert editor._repr_svg_() != editor.finish().to_svg()  # which has no numbers


@every_learner
@pytest.mark.parametrize("label", ["refer", "bad"])
def test_a_class_set_by_hand_holds_everywhere(name, label, tmp_path):
    first, before = fitted(name), pickle.dumps(fitted(name).to_text())
    edited = first.edit(X, Y).split(0, "age", at=60).grow(1).set_class(2, label).finish()
    assert pickle.dumps(first.to_text()) == before
    old, code = X.filter(pl.col("age") > 60), {}
    exec(edited.to_python(), code)
    for model in edited, reloaded(edited, tmp_path), pickle.loads(pickle.dumps(edited)):
        assert set(model.predict(old)) == {label}
        assert model.to_text() == edited.to_text()
        assert_array_equal(model.predict(X), list(map(code["predict"], X.to_dicts())))
    young = edited.predict(X.filter(pl.col("age") <= 60))
    assert "refer" not in young
    assert label in str(edited.explain(old[:1]))
    assert "age > 60" in edited.to_statement(label)
    assert label in edited.to_frame().write_csv()
    assert f"class set to {label}" in edited.to_html(X, Y)
    assert 0 < edited.evaluate(X, Y).error < 1
    assert label in str(edited.drift(old))
    consultation = Consultation(edited)
    consultation.answer(70)
    assert consultation.decision.label == label
    assert reloaded(edited, tmp_path).fit(X, Y).classes_.tolist() == ["bad", "good"]


def test_the_part_of_a_divided_row_counts_wholly_for_the_set_class():
    editor = fitted("c45").edit(X, Y).split(0, "age", at=30)
    row, share = X.filter(pl.col("age").is_null())[:1], (X["age"] > 30).mean()
    below = editor.finish().predict_proba(row.with_columns(age=20))[0]
    edited = editor.set_class(2, "refer").finish()
    assert_allclose(edited.predict_proba(row)[0], [*(1 - share) * below, share])
    assert edited.predict(row) == "refer"


@pytest.mark.parametrize("labels", [Y == "bad", (Y == "bad") * 1, np.where(Y == "bad", "b", "g")])
def test_a_new_class_may_be_of_another_type(labels, tmp_path):
    edited = C45Classifier().fit(X, labels).edit(X, labels).prune(0).set_class(0, "refer").finish()
    loaded = reloaded(edited, tmp_path)
    assert edited.predict(X)[0] == loaded.predict(X)[0] == "refer"
    again = loaded.edit(X, labels).grow(0).finish()
    assert_array_equal(again.predict(X), C45Classifier().fit(X, labels).predict(X))
    assert len(again.model_.by_hand.edits) == 3


def test_a_cut_off_stays_and_its_old_figures_go(tmp_path):
    model = fitted("cut-off")
    edited = reloaded(model.edit(X, Y).split(0, "age", at=40).grow(1).finish(), tmp_path)
    assert (edited.cutoff_, edited.model_.cutoff.recall) == (model.cutoff_, None)
    assert_array_equal(edited.predict(X) == "bad", edited.predict_proba(X)[:, 0] > model.cutoff_)


def test_a_loaded_model_learns_the_values_of_an_untested_column(tmp_path):
    model = reloaded(C45Classifier(max_depth=1).fit(X, Y), tmp_path)
    assert model.model_.schema.attributes[3].values == ()
    edited = model.edit(X[:, ::-1], Y).split(0, "shop").set_class(3, "bad").finish()
    assert_array_equal(reloaded(edited, tmp_path).predict(X) == "bad", X["shop"] == "web")


@pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
@pytest.mark.parametrize("kind", ["tree", "id3", "compact"])
def test_a_model_of_the_first_release_is_edited(kind, tmp_path):
    rows = pl.DataFrame(json.loads((SAVED / "format-1-predictions.json").read_text())["rows"])
    labels = ["yes", "no"] * 4
    editor = gainratio.load(SAVED / f"format-1-{kind}.json").edit(rows, labels)
    edited = reloaded(editor.split(0, "joined", at="2022-06-30").finish(), tmp_path)
    assert "joined <= 2022-06-30" in edited.to_text()
    assert (tree_of(edited).smoothing, tree_of(edited).weight[0]) == (0, 8)


def test_other_rows_keep_the_models_numbers_until_the_first_edit():
    model, few = fitted("c45"), (X["debt"] > 0.9).fill_null(False).to_numpy()
    with pytest.warns(GainratioWarning) as notices:
        editor = model.edit(X.filter(few), Y[few])
    assert "not the cases that the model learned from" in str(notices[0].message)
    assert "loses" in str(notices[1].message)
    assert repr(editor) == model.to_text(numbers=True)
    with pytest.raises(GainratioError, match="no row of the data reaches node 1"):
        editor.split(1, "age", at=40)
    assert tree_of(editor.split(2, "age", at=40).finish()).weight[0] == few.sum()


def test_weights_count_as_repeats():
    weights = np.arange(len(Y)) % 3
    rows = np.arange(len(Y)).repeat(weights)
    weighted = C45Classifier().fit(X, Y, weights).edit(X, Y, weights)
    repeated = C45Classifier().fit(X[rows], Y[rows]).edit(X[rows], Y[rows])
    assert repr(weighted.split(0, "age").grow(1)) == repr(repeated.split(0, "age").grow(1))


@pytest.mark.parametrize("at", [0.1, np.float32(0.1), None])
def test_a_threshold_takes_its_32_bit_float(at, tmp_path):
    narrow, labels = np.float32([[0.1], [0.2]] * 5), ["a", "b"] * 5
    model = reloaded(C45Classifier(max_depth=0).fit(narrow, labels), tmp_path)
    edited = model.edit(narrow, labels).split(0, 0, at=at).finish()
    assert tree_of(edited).tests.threshold[0] == 0.1
    assert edited.predict(narrow).tolist() == edited.predict([[0.1], [0.2]] * 5).tolist() == labels


@pytest.mark.parametrize(
    ("start", "step", "text"),
    [
        (datetime.date(2024, 1, 1), datetime.timedelta(days=1), "2024-01-04"),
        (datetime.datetime(2024, 1, 1), datetime.timedelta(hours=1), "2024-01-01 03:00:00"),
        (datetime.timedelta(0), datetime.timedelta(hours=1), "3:00:00"),
        (None, None, "03:00"),
    ],
)
def test_dates_and_times_are_thresholds(start, step, text):
    cells = [datetime.time(n) if start is None else start + n * step for n in range(10)]
    table, labels = pl.DataFrame({"when": cells}), list("ababababab")
    editor = C45Classifier().fit(table, labels).edit(table, labels)
    for at in cells[3], text:
        edited = editor.split(0, "when", at=at).finish()
        assert f"when <= {text} " in edited.to_text()
        assert tree_of(edited).weight.tolist() == [10, 4, 6]


def test_an_ordered_column_is_cut_by_its_order(tmp_path):
    order = ["West", "South", "East", "North"]
    table = pd.DataFrame({"region": pd.Categorical(X["region"].to_list(), order, ordered=True)})
    editor = reloaded(C45Classifier(max_depth=0).fit(table, Y), tmp_path).edit(table, Y)
    assert editor.candidates(0)["test"].to_list() == ["region <= East"]
    assert "[1] region <= East" in repr(editor.split(0, "region"))
    assert "[3] region <= West" in repr(editor.split(1, "region", at="West"))
    with pytest.raises(GainratioError, match="has an order"):
        editor.split(0, "region", groups=[["West"]])


def test_edits_keep_the_monotone_constraints():
    model = RiskTreeClassifier(increasing=["age"], positive="bad").fit(X, Y)
    with pytest.raises(GainratioError, match="constraint on 'age'"):
        model.edit(X, Y).split(0, "age", at=40)
    model = RiskTreeClassifier(decreasing=["age"], positive="bad").fit(X, Y)
    editor = model.edit(X, Y).split(0, "age", at=40)
    with pytest.raises(GainratioError, match="constraint on 'age'"):
        editor.set_class(2, "bad")
    edited = editor.grow(2).grow(1).finish()
    assert edited.model_.by_hand.marks.keys() == {0}
    risks = [edited.predict_proba(X.with_columns(age=age))[:, 0] for age in range(18, 80, 3)]
    assert (np.diff(risks, axis=0) <= 1e-12).all()
    assert "refer" in editor.prune(0).set_class(0, "refer").finish().classes_


def test_growing_keeps_the_limits_of_the_whole_tree():
    editor = RiskTreeClassifier(max_leaves=4).fit(X, Y).edit(X, Y).split(0, "shop", groups=["web"])
    assert editor.grow(2).finish().get_n_leaves() == 4
    with pytest.raises(GainratioError, match="max_leaves=4 leaves node 1 no room"):
        editor.grow(1)
    editor = C45Classifier(max_depth=2).fit(X, Y).edit(X, Y).split(0, "shop")
    assert editor.grow(1).finish().get_depth() == 2


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("prune", (99,), "no node 99: its nodes are 0 to 2"),
        ("grow", (-1,), "no node -1"),
        ("candidates", ("1",), "no node '1'"),
        ("prune", (1,), "is a leaf already"),
        ("split", (1, "agee"), "no column 'agee'; did you mean age"),
        ("split", (1, "age", 70), "does not divide the rows of node 1"),
        ("split", (1, "age", "old"), "must be a number"),
        ("split", (1, "age", np.nan), "cannot be cut at nan"),
        ("split", (1, "age", "20 - 30"), "a single value"),
        ("split", (1, "age", None, [[1]]), "takes a threshold"),
        ("split", (1, "shop", "web"), "takes groups"),
        ("split", (1, "shop", None, "web"), "list of lists"),
        ("split", (1, "shop", None, [["wob"]]), "no value 'wob'; did you mean web"),
        ("split", (1, "shop", None, [["web"], ["web"]]), "'web' in two groups"),
        ("split", (1, "shop", None, [["web"], []]), "has no values"),
        ("split", (1, "shop", None, []), "does not divide"),
        ("set_class", (0, "bad"), "prune it before"),
        ("set_class", (1, None), "cannot be the name"),
        ("set_class", (1, " "), "cannot be the name"),
    ],
)
def test_a_bad_edit_gets_one_line_and_loses_nothing(method, arguments, cause):
    editor = fitted("c45").edit(X, Y).split(0, "age", at=40)
    before = repr(editor)
    with pytest.raises(GainratioError, match=cause):
        getattr(editor, method)(*arguments)
    assert repr(editor) == before


@pytest.mark.parametrize("learner", [C45RulesClassifier(), BoostedC45Classifier(n_estimators=2)])
def test_only_a_single_tree_is_edited(learner):
    with pytest.raises(GainratioError, match="only a single tree can be edited"):
        learner.fit(X, Y).edit(X, Y)


@pytest.mark.parametrize(
    "damage",
    [
        {"marks": [{"node": 9, "action": "prune"}]},
        {"marks": [{"node": 0, "action": "set_class", "class": "bad"}]},
        {"marks": [{"node": 1, "action": "set_class", "class": "other"}]},
        {"edits": [{"action": "paint"}]},
        {"new_classes": 1},
    ],
)
def test_a_damaged_record_of_edits_is_refused(damage, tmp_path):
    path = tmp_path / "model.json"
    fitted("c45").edit(X, Y).split(0, "age").finish().save(path)
    document = json.loads(path.read_text())
    document["by_hand"] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(GainratioError, match="damaged"):
        gainratio.load(path)


def test_class_weights_that_the_first_release_kept_only_in_its_counts(tmp_path):
    path, weights = (
        tmp_path / "old.json",
        np.where(Y == "bad", 1 / (Y == "bad").mean(), 1 / (Y == "good").mean()),
    )
    C45Classifier(smoothing=False).fit(X, Y, weights).save(path)
    document = json.loads(path.read_text())
    del document["schema"]["twins"]
    path.write_text(json.dumps(document))
    old = gainratio.load(path)
    edited = old.edit(X, Y).finish()
    assert_allclose(edited.model_.class_factors, [weights.max() / 2, weights.min() / 2])
    assert_array_equal(edited.predict(X.drop_nulls()), old.predict(X.drop_nulls()))
