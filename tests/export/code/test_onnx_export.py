"""What is particular to ONNX. `test_exports_are_exact.py` has what all exports must do."""

import json
import sys
from dataclasses import replace
from datetime import time, timedelta

import numpy as np
import onnx
import polars as pl
import pytest
from engines import assert_exact
from made_models import COLOUR, DAY, FLAG, MOMENT, Split, X, chain, made_model, made_rules
from onnx_engine import session_of
from random_models import SHAPES, Maker

import gainratio
from gainratio.errors import GainratioError
from gainratio.export.code import onnx as export
from gainratio.export.code.onnx import dividing, matching, routing, scoring, to_onnx
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Cutoff
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree.by_hand import Action, ByHand, Mark

NO, YES = (1, 0), (0, 1)
STUMP = Split(0, [(9, 0), YES], threshold=0)


def predictions(model, **columns):
    return [answer[0] for answer in assert_exact("onnx", model, pl.DataFrame(columns))]


def labels(model, column):
    session = session_of(to_onnx(model))
    return session.run(None, {session.get_inputs()[0].name: column})[0]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "changes",
    [
        [(routing, "MOST_LEVELS", 2), (dividing, "BATCH_ROWS", 7)],
        [(routing, "MOST_VALUES_IN_SETS", 0), (routing, "MOST_GROUPINGS", 3)],
        [(matching, "RULES_PER_BLOCK", 2), (scoring, "MOST_COMPARED_CLASSES", 1)],
        [(scoring, "DENSE_CELLS", -(10**9))],
    ],
    ids=["levels", "groupings", "blocks", "sparse"],
)
def test_small_models_by_the_means_of_large_ones(shape, changes, monkeypatch):
    for change in changes:
        monkeypatch.setattr(*change)
    for seed in range(2):
        maker = Maker(f"{shape} {changes[0][1]} {seed}")
        assert_exact("onnx", maker.model(shape), maker.rows())


def test_inputs_and_outputs():
    code = Attribute("code", Kind.CATEGORY, (1, 2.5))
    tree = Split(1, [Split(2, [NO, YES]), Split(3, [NO, YES]), Split(4, [NO, YES], threshold=0)])
    content = to_onnx(made_model([X, COLOUR, FLAG, code, DAY], tree))
    session, proto = session_of(content), onnx.load_from_string(content)
    ends = [*session.get_inputs(), *session.get_outputs()]
    assert [(each.name, each.type[7:-1], each.shape) for each in ends] == [
        ("colour", "string", ["rows"]),
        ("flag", "double", ["rows"]),
        ("code", "double", ["rows"]),
        ("day", "double", ["rows"]),
        ("label", "string", ["rows"]),
        ("probabilities", "double", ["rows", 2]),
    ]
    assert proto.graph.input[3].doc_string == "Days since 1970-01-01. NaN is unknown."
    assert {opset.domain for opset in proto.opset_import} == {"", "ai.onnx.ml"}
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["no", "yes"]


def test_an_empty_string_is_unknown():
    model = made_model([COLOUR], Split(0, [NO, (0, 5), NO]))
    assert labels(model, np.array(["", "red"], object)).tolist() == ["yes", "no"]


def test_codes_that_a_double_cannot_hold_are_text():
    model = made_model([Attribute("id", Kind.CATEGORY, (2**60, 2**60 + 1))], Split(0, [NO, YES]))
    assert predictions(model, id=[2**60, 2**60 + 1]) == ["no", "yes"]


def test_part_of_a_day_is_dropped():
    model = made_model([DAY], STUMP)
    assert labels(model, np.array([0.99, 1.0])).tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (Kind.TIME, [time(1), time(1, 0, 0, 1), None]),
        (Kind.DURATION, [timedelta(hours=1), timedelta(days=2), timedelta(hours=-2)]),
    ],
)
def test_times_are_in_microseconds(kind, values):
    model = made_model([Attribute("t", kind)], replace(STUMP, threshold=3600e6))
    assert predictions(model, t=values) == ["no", "yes", "no"]


@pytest.mark.parametrize("bounds", [(np.nan, np.nan), (0.0, 0.1), (0.1, 0.2), (0.0, 0.1 + 1e-9)])
def test_a_twin_counts_only_at_its_own_threshold(bounds):
    """The second threshold lies between 0.1 and its twin."""
    close = Split(0, [NO, YES], threshold=0.1 + 1e-10)
    test = Split(0, [close, (5, 0)], threshold=0.1, bounds=bounds)
    model = made_model([X, MOMENT], Split(1, [test, test], threshold=0))
    values = [0.1, float(np.float32(0.1)), 0.1 + 1e-9] * 2
    moments = pl.Series([0] * 3 + [None] * 3, dtype=pl.Datetime("us"))
    assert len(predictions(model, x=values, moment=moments)) == 6
    rules = made_rules(([Condition(0, up_to=0.1)], 1, 0.1))
    assert predictions(made_model([X], rules), x=values[:3]) == ["yes", "yes", "no"]


@pytest.mark.parametrize(
    ("classes", "kind", "expected"),
    [
        ((False, True), "b", None),
        ((-1, 2**62), "i", None),
        ((1, 2.5), "f", None),
        (("", "a\0b"), "O", None),
        ((1, "other"), "O", ["1", "other"]),
        ((1, 2**70), "O", ["1", str(2**70)]),
    ],
)
def test_the_label_has_the_type_of_the_classes(classes, kind, expected):
    found = labels(made_model([X], STUMP, classes), np.array([0.0, 1.0]))
    assert (found.dtype.kind, found.tolist()) == (kind, expected or list(classes))


def test_columns_may_have_any_name():
    names = ["label", "probabilities", "rows", "v0", "v1", "v17", "a b/c:0", " ", "\n"]
    tree = YES
    for number in range(len(names)):
        tree = Split(number, [NO, tree], threshold=0)
    model = made_model([Attribute(name, Kind.NUMBER) for name in names], tree)
    assert predictions(model, **{name: [1.0, None] for name in names}) == ["yes", "no"]
    outputs = session_of(to_onnx(model)).get_outputs()
    assert [each.name for each in outputs] == ["label_2", "probabilities_2"]


@pytest.mark.parametrize("first", [COLOUR, FLAG, Attribute("x", Kind.IGNORED)])
def test_a_model_without_tests_counts_rows_by_one_column(first):
    column = np.array(["", ""], object) if first is COLOUR else np.zeros(2)
    for predictor in ((1, 2), made_rules(([], 1, 0.1))):
        assert labels(made_model([first], predictor), column).tolist() == ["yes", "yes"]


@pytest.mark.parametrize("n_classes", [2, 6])
def test_a_cutoff_chooses_the_class(n_classes):
    rest = (0,) * (n_classes - 2)
    tree = Split(0, [(9, 1, *rest), (6, 4, *rest)], threshold=0)
    model = made_model([X], tree, tuple("abcdef"[:n_classes]), cutoff=Cutoff(1, 0.2, 1, 1))
    assert predictions(model, x=[0.0, 1.0, None]) == ["a", "b", "b"]


def test_near_ties_among_many_classes():
    """Of these, the first within 1e-9 of the highest is not the one that `predict` gives."""
    creeping = (1, 1 + 2.4e-9, 1 + 4.8e-9, 0, 0, 0)
    model = made_model([X], Split(0, [creeping, creeping], threshold=0), tuple("abcdef"))
    assert predictions(model, x=[0.0, None]) == ["c", "c"]


@pytest.mark.parametrize(
    "estimator",
    [
        gainratio.C45Classifier(class_weight="balanced"),
        gainratio.C45Classifier(soft_thresholds=True),
        gainratio.C45RulesClassifier(),
        gainratio.RiskTreeClassifier(min_cases=5),
        gainratio.BoostedC45Classifier(n_estimators=3),
    ],
    ids=repr,
)
def test_estimators_that_learned_from_32_bit_floats(estimator):
    random = np.random.default_rng(0)
    table = random.normal(size=(200, 3)).round(1).astype(np.float32)
    classes = table.sum(axis=1) + random.normal(size=200) > 1
    table[random.random(table.shape) < 0.1] = np.nan
    frame = pl.DataFrame(table, ["a", "b", "c"])
    session = session_of(estimator.fit(frame, classes).to_onnx())
    feed = {each.name: frame[each.name].cast(float).to_numpy() for each in session.get_inputs()}
    label, chances = session.run(None, feed)
    assert label.tolist() == estimator.predict(frame).tolist()
    np.testing.assert_allclose(chances, estimator.predict_proba(frame), rtol=0, atol=1e-9)


@pytest.mark.parametrize("n_values", [5, 33, 63, 64, 65])
def test_nested_groups_of_scattered_values(n_values):
    random, tree = np.random.default_rng(n_values), YES
    for _ in range(40):
        groups = random.choice([0, 1, -1], n_values, p=[0.9, 0.05, 0.05]).tolist()
        tree = Split(0, [tree, tuple(random.random(2))], groups=[0, 1, 0, *groups[3:]])
    model = made_model([Attribute("x", Kind.CATEGORY, tuple(range(n_values)))], tree)
    assert predictions(model, x=[*range(-1, n_values + 1), None])[1] == "yes"


@pytest.mark.parametrize("name", ["C45Classifier", "C45RulesClassifier", "CompactTreeClassifier"])
def test_an_ordered_category(name):
    sizes = ["small", "medium", "large", "huge"]
    frame = pl.DataFrame({"size": sizes * 10})
    learned = getattr(gainratio, name)(ordered_features={"size": sizes})
    learned.fit(frame, ["a", "a", "b", "b"] * 10)
    assert predictions(learned.model_, size=[*sizes, "tiny", None])[:4] == list("aabb")


def test_a_class_that_was_set_by_hand():
    by_hand = ByHand(marks={1: Mark(Action.SET_CLASS, 2)}, n_new_classes=1)
    tree = Split(0, [(9, 0, 0), (0, 1, 0)], threshold=0)
    model = made_model([X], tree, ("no", "yes", "refer"), by_hand=by_hand)
    assert predictions(model, x=[0.0, 1.0, None]) == ["refer", "yes", "refer"]


def wide(size):
    """A branch for each of many values."""
    code = Attribute("x", Kind.CATEGORY, tuple(range(size)))
    return made_model([code], Split(0, [NO, YES] * (size // 2)))


def grouped(size):
    code, test = Attribute("x", Kind.CATEGORY, tuple(range(size))), Split(0, [NO, YES], groups=[])
    inner = replace(test, groups=[0, 0, 1, 1] * (size // 4))
    return made_model([code], replace(test, children=[inner, inner], groups=[0, 1] * (size // 2)))


def many_classes(size):
    code = Attribute("x", Kind.CATEGORY, tuple(range(size)))
    return made_model([code], Split(0, list(np.eye(size))), tuple(range(size)))


def many_rules(size):
    rules = (([Condition(0, above=at - 1, up_to=at)], at % 2, 0.1) for at in range(size))
    return made_model([X], made_rules(*rules))


def deep(size):
    return made_model([X], chain(size))


@pytest.mark.parametrize(
    ("make", "size"),
    [(wide, 5000), (grouped, 5000), (many_classes, 1100), (many_rules, 1024), (deep, 1000)],
)
def test_a_file_grows_no_faster_than_its_model(make, size):
    model = make(2 * size)
    assert len(to_onnx(model)) < 2.1 * len(to_onnx(make(size)))
    values = [0.0, 1.0, 63.0, 64.0, size, 2 * size - 1, 3 * size, None]
    assert len(set(predictions(model, x=values))) > 1


@pytest.mark.parametrize(
    ("limit", "what"), [("MOST_NODES", "nodes or rules"), ("MOST_NUMBERS", "probabilities")]
)
def test_a_model_past_a_limit_is_refused(limit, what, monkeypatch):
    monkeypatch.setattr(export, limit, 2)
    with pytest.raises(GainratioError, match=f"at most 2 {what}.*export it as Python"):
        to_onnx(made_model([X], STUMP))


@pytest.mark.parametrize(
    ("attribute", "message"),
    [
        (Attribute("", Kind.BOOLEAN, (False, True)), "column 1 has no name"),
        (Attribute("a", Kind.CATEGORY, (1, "1")), "both as text and as a number"),
        (Attribute("a", Kind.CATEGORY, ("b", "\udc80")), "only valid Unicode"),
        (Attribute("\udc80", Kind.CATEGORY, ("b", "c")), "only valid Unicode"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(attribute, message):
    with pytest.raises(GainratioError, match=message):
        to_onnx(made_model([attribute], Split(0, [NO, YES])))


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(GainratioError, match=r"pip install 'gainratio\[onnx\]'$"):
        to_onnx(made_model([X], STUMP))
