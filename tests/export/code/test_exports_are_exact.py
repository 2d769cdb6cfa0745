"""Each export is run, and compared with `predict`."""

from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from math import nextafter

import numpy as np
import polars as pl
import pytest
from engines import assert_exact, exported_answers
from made_models import COLOUR, DAY, FLAG, MOMENT, Split, X, chain, made_model, made_rules
from random_models import SHAPES, Maker

import gainratio
from gainratio.export.code import python, sql
from gainratio.export.code.plan import CodeLimits
from gainratio.export.code.sql import dialects
from gainratio.model.conditions import Condition
from gainratio.model.schema import Attribute, Kind

NO, YES = (1, 0), (0, 1)


def predictions(engine, model, **columns):
    return [answer[0] for answer in assert_exact(engine, model, pl.DataFrame(columns))]


@pytest.mark.parametrize("shape", SHAPES)
def test_random_models(engine, shape):
    for seed in range(5):
        maker = Maker(f"{shape} {seed}")
        assert_exact(engine, maker.model(shape), maker.rows())


@pytest.mark.parametrize("shape", SHAPES)
def test_random_models_as_tables(dialect, shape, monkeypatch):
    monkeypatch.setattr(sql, "MOST_PLAIN_LEAVES", 0)
    for seed in range(2):
        maker = Maker(f"{shape} {seed}")
        assert_exact(dialect, maker.model(shape), maker.rows())


@pytest.mark.parametrize(
    "limits", [CodeLimits(1), CodeLimits(2), CodeLimits(3, 12), CodeLimits(3, 0)], ids=str
)
def test_the_tables_take_over_where_the_plain_code_ends(engine, limits, monkeypatch):
    monkeypatch.setattr(sql, "MOST_PLAIN_LEAVES", 0)
    monkeypatch.setattr(python, "LIMITS", limits)
    for dialect in dialects.DIALECTS.values():
        monkeypatch.setitem(vars(dialect), "limits", limits)
    for shape in ("deep", "compact", "mixed"):
        maker = Maker(f"{shape} {limits}")
        assert_exact(engine, maker.model(shape), maker.rows())


@pytest.fixture(scope="module")
def orders():
    """A table of every kind of column, with gaps, and a class that they half explain."""
    random, n = np.random.default_rng(0), 240
    size, days = random.normal(size=n), random.integers(0, 400, n)
    colour, urgent = random.choice(["red", "green", "blue", "grey"], n), random.random(n) < 0.5
    score = size + (colour == "red") + urgent + days / 200 + random.normal(size=n) / 2
    day = np.datetime64("2020-01-01") + days
    frame = pl.DataFrame({"size": size, "colour": colour, "urgent": urgent, "day": day})
    frame = frame.select(pl.when(pl.Series(random.random(n) > 0.1)).then(c) for c in frame.columns)
    return frame, np.array(["low", "middle", "high"])[np.digitize(score, [1, 2.5])]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("C45Classifier", {"soft_thresholds": True, "group_values": True}),
        ("C45Classifier", {"costs": {("high", "low"): 10, ("high", "middle"): 4}}),
        ("ID3Classifier", {}),
        ("C45RulesClassifier", {}),
        ("CompactTreeClassifier", {}),
        ("BoostedC45Classifier", {"n_estimators": 3}),
    ],
    ids=["soft groups", "costs", "id3", "rules", "compact", "boosted"],
)
def test_learned_models(engine, orders, name, settings):
    frame, labels = orders
    learned = getattr(gainratio, name)(**settings).fit(frame[:160], labels[:160])
    answers = assert_exact(engine, learned.model_, frame)
    assert [answer[0] for answer in answers] == learned.predict(frame).tolist()
    assert learned.get_n_leaves() > 2


def test_the_adult_tree_on_all_its_rows(engine, shared_data):
    table = gainratio.read_table(shared_data / "data" / "adult")
    frame = table.drop(table.columns[-1]).cast({pl.Enum: pl.String, pl.Categorical: pl.String})
    learned = gainratio.C45Classifier().fit(frame, table[:, -1])
    assert len(assert_exact(engine, learned.model_, frame)) == 48_842


def test_a_chain_3000_tests_deep(engine):
    """Field case 14."""
    if engine in ("ansi", "mysql"):
        pytest.skip("it is past the limit of a plain query")
    model = made_model([X], Split(0, [chain(3000), NO], threshold=5000))
    values = [0.0, 1, 1500, 2998.5, 2999.5, None]
    assert predictions(engine, model, x=values)[:5] == ["no", "yes", "no", "yes", "yes"]


def test_text_stays_text(engine):
    """Field case 26."""
    values = ("日本語", "'); DROP TABLE t; --", "a\nb", "\\", "it's\u00a0%s", '"""', "{{ x }}")
    classes = ("R&D", "<none>", "it's\n-- */")
    name = 'the "best"\n-- one'
    leaves = [np.eye(3)[code % 3] for code in range(len(values))]
    model = made_model([Attribute(name, Kind.CATEGORY, values)], Split(0, leaves), classes)
    expected = [classes[code % 3] for code in range(len(values))]
    assert predictions(engine, model, **{name: [*values, None]}) == [*expected, "R&D"]


@pytest.mark.parametrize("cut", [0.7, 2e-6, 2.0000001e-6, 0.1 + 0.2, 2.0**53, -1e300, 1e-300])
def test_a_cut_and_its_neighbouring_doubles(engine, cut):
    """Field case 27. A row without `y` meets the cut in the tables, not in the plain code."""
    test = Split(0, [NO, YES], threshold=cut)
    model = made_model([X, Attribute("y", Kind.NUMBER)], Split(1, [test, test], threshold=0))
    values = [nextafter(cut, -np.inf), cut, nextafter(cut, np.inf)]
    answers = predictions(engine, model, x=values * 2, y=[1.0] * 3 + [None] * 3)
    assert answers == ["no", "no", "yes"] * 2


def test_a_row_without_the_root_value_mixes_the_branches(engine):
    """Field case 28."""
    model = made_model([X], Split(0, [(2, 4), (4, 0)], threshold=1))
    [answer] = assert_exact(engine, model, pl.DataFrame({"x": [None]}, {"x": pl.Float64}))
    assert answer[0] == "no" and list(map(float, answer[1:])) == pytest.approx([0.6, 0.6, 0.4])


def test_a_rule_does_not_fire_on_an_unknown_value(engine):
    """Field case 29."""
    rules = made_rules(([Condition(0, up_to=1)], 1, 0.1), ([Condition(1, values=(0, 1))], 1, 0.1))
    model = made_model([X, COLOUR], rules)
    answers = predictions(engine, model, x=[None, np.nan, 1, None], colour=[None, "?", "", "red"])
    assert answers == ["no", "no", "yes", "yes"]


def test_a_later_class_must_win_by_more_than_the_tolerance(engine):
    """Each of these is within 1e-9 of the one before, but the third is clear of the first."""
    creeping = (1, 1 + 2.4e-9, 1 + 4.8e-9)
    test = Split(0, [creeping, creeping], threshold=0)
    assert predictions(engine, made_model([X], test, ("a", "b", "c")), x=[0.0, None]) == ["c", "c"]
    tie = made_model([X], Split(0, [(0, 0, 3), (0, 3, 0)], threshold=0), ("a", "b", "c"))
    assert predictions(engine, tie, x=[1.0, None]) == ["b", "b"]


@pytest.mark.parametrize("leaf", [(1, 2), (5,)], ids=["two classes", "one class"])
def test_a_lone_leaf(engine, leaf):
    model = made_model([X], leaf, ("no", "yes")[-len(leaf) :])
    assert predictions(engine, model, x=[1.0, None]) == ["yes", "yes"]


def test_an_empty_table(engine):
    model = made_model([X], Split(0, [NO, YES], threshold=0))
    assert predictions(engine, model, x=pl.Series([], dtype=pl.Float64)) == []


@pytest.mark.parametrize("classes", [(False, True), (0.5, 0.1 + 0.2), (-1, 2**40)], ids=str)
def test_classes_keep_their_type(engine, classes):
    model = made_model([X], Split(0, [NO, YES], threshold=0), classes)
    if engine == "ansi" and isinstance(classes[0], float):
        pytest.skip("PostgreSQL reads the standard's approximate literals as decimals")
    assert predictions(engine, model, x=[0.0, 1.0]) == list(classes)


@pytest.mark.parametrize("column", [[1, 2], [1.0, 2.0], ["1", "2"], [Decimal("1.0"), Decimal(2)]])
@pytest.mark.parametrize("values", [(1, 2, 3), ("1", "2", "3")], ids=["numbers", "text"])
def test_codes_match_in_any_column_type(engine, values, column):
    model = made_model([Attribute("code", Kind.CATEGORY, values)], Split(0, [NO, YES, (9, 0)]))
    assert predictions(engine, model, code=column) == ["no", "yes"]


@pytest.mark.parametrize("column", [[False, True], [0, 1], [0.0, 1.0], ["false", "True"]], ids=str)
def test_flags_match_in_any_column_type(engine, column):
    model = made_model([FLAG], Split(0, [YES, (9, 0)]))
    assert predictions(engine, model, flag=column) == ["yes", "no"]


@pytest.mark.parametrize("kind", [pl.Int64, pl.Float32, pl.Decimal(6, 2), pl.String], ids=str)
def test_numbers_in_any_column_type(engine, kind):
    if engine == "ansi" and kind == pl.String:
        pytest.skip("standard SQL compares no text with a number")
    model = made_model([X], Split(0, [NO, YES], threshold=0.7))
    column = pl.Series([0, 0.7, 0.71, 1, None], dtype=pl.Float64).cast(kind)
    assert predictions(engine, model, x=column)[::3] == ["no", "yes"]


def test_merged_spellings(engine):
    model = made_model([COLOUR], Split(0, [(9, 0), NO, YES]))
    assert predictions(engine, model, colour=["grey", "gray", "Grey"]) == ["yes", "yes", "no"]


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_a_time_of_day_is_dropped_from_a_date(engine, zone):
    model = made_model([DAY], Split(0, [NO, YES], threshold=-1))
    days = pl.Series([datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(1970, 1, 1)])
    days = days.dt.replace_time_zone(zone) if zone else days
    assert predictions(engine, model, day=days) == ["no", "yes"]


def test_timestamps_keep_their_microseconds(engine):
    noon = datetime(2024, 2, 29, 12, 0, 0, 250000, UTC)
    model = made_model([MOMENT], Split(0, [NO, YES], threshold=noon.timestamp() * 1e6))
    moments = pl.Series([noon, noon.replace(microsecond=250001)])
    zones = ["UTC"] if engine in ("ansi", "mysql") else ["UTC", "Asia/Kolkata"]
    for column in map(moments.dt.convert_time_zone, zones):
        assert predictions(engine, model, moment=column) == ["no", "yes"]
    assert predictions(engine, model, moment=[date(2024, 2, 29), date(2024, 3, 1)]) == ["no", "yes"]


def test_a_number_that_marked_gaps_in_training_is_unknown(engine):
    marked = replace(X, reading={"unknown": ["-999", "none given"]})
    model = made_model([marked], Split(0, [NO, (0, 3)], threshold=0))
    answers = exported_answers(engine, model, pl.DataFrame({"x": [-999, -998]}))
    assert [(label, float(chance)) for label, chance, *_ in answers] == [("yes", 0.75), ("no", 1)]


def test_columns_may_be_named_as_the_export_names_its_own(engine):
    names = ["row_id", "class", "P1", "tree", "value", "key", "threshold", "x" * 62, "x" * 63]
    names += ["leaf", "s1", "age", "age_", "inputs_row", "1st", "日本"]
    tree = YES
    for number in range(len(names)):
        tree = Split(number, [NO, tree], threshold=0)
    model = made_model([Attribute(name, Kind.NUMBER) for name in names], tree)
    columns = {name: [1.0, None, -1.0] for name in names}
    assert predictions(engine, model, **columns) == ["yes", "no", "no"]
