"""Each engine's own rules, and the dialects that are only parsed."""

import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
import sqlglot
from engines import DATABASES, MISSING, assert_exact, exported_answers
from made_models import DAY, FLAG, MOMENT, Split, X, chain, made_model
from random_models import SHAPES, Maker
from sqlglot import exp

from gainratio import RiskTreeClassifier
from gainratio.errors import GainratioError
from gainratio.export.code.sql import to_sql
from gainratio.export.code.sql.dialects import DIALECTS
from gainratio.export.registry import SQL_DIALECTS
from gainratio.model.fitted import Cutoff
from gainratio.model.schema import OLD_DATES, Attribute, Kind

NO, YES = (1, 0), (0, 1)
STUMP = made_model([X], Split(0, [NO, YES], threshold=0))


def on_values(*values):
    """The first value is `yes`; the second, and an unknown one, are `no`."""
    return made_model([Attribute("v", Kind.CATEGORY, values)], Split(0, [YES, (9, 0)]))


def classes(database, model, frame):
    return [answer[0] for answer in assert_exact(database, model, pl.DataFrame(frame))]


def needs(name):
    return pytest.mark.skipif(MISSING.get(name, False), reason=f"there is no {name} server")


def case_depth(node):
    return isinstance(node, exp.Case) + max(map(case_depth, node.iter_expressions()), default=0)


@pytest.mark.parametrize("name", SQL_DIALECTS)
def test_every_dialect_parses_as_one_plain_select(name):
    for shape in ("soft", "deep", "rules", "mixed"):
        query = to_sql(Maker(f"{shape} 3").model(shape), "s.t", name)
        [parsed] = sqlglot.parse(query, DIALECTS[name].sqlglot)
        assert isinstance(parsed, exp.Select)
        assert DIALECTS[name].has_tables or "RECURSIVE" not in query
        assert name != "sqlserver" or case_depth(parsed) <= 10


@pytest.mark.parametrize("name", ["sqlserver", "snowflake", "bigquery"])
def test_text_reads_back_in_the_dialects_that_are_not_run(name):
    text = "日本'); -- \\ \" ` ]\n*/"
    parsed = sqlglot.parse_one(to_sql(on_values(text, "b"), "t", name), DIALECTS[name].sqlglot)
    assert text in {literal.this for literal in parsed.find_all(exp.Literal, exp.National)}


@pytest.mark.parametrize("runner", ["duckdb", "sqlite"])
def test_standard_sql_runs_on_other_engines(runner):
    rows = pl.DataFrame({"x": [-1.0, 1.0, None, np.nan]})
    with DATABASES[runner](rows) as database:
        scored = database.execute(to_sql(STUMP, "t", "ansi")).fetchall()
    assert [row[-1] for row in scored] == [0, 1, 0.5, 0.5]


@pytest.mark.parametrize("name", SQL_DIALECTS)
def test_a_tree_of_12_leaves_is_short(name):
    query = to_sql(made_model([X], chain(11)), "t", name)
    assert "RECURSIVE" not in query and query.count("\n") < 130


def test_a_tree_50_deep_is_plain(database):
    model = made_model([X], chain(50))
    assert "RECURSIVE" not in to_sql(model, "t", database)
    assert classes(database, model, {"x": [0.0, 49, None]})[:2] == ["no", "yes"]


@needs("spark")
@pytest.mark.parametrize("shape", SHAPES)
def test_random_models_on_spark(shape):
    maker = Maker(f"{shape} 0")
    assert_exact("spark", maker.model(shape), maker.rows())


@needs("spark")
def test_text_stays_text_in_spark():
    text = "${spark.master} it's \\ \n-- `"
    model = made_model([Attribute("a.`b", Kind.CATEGORY, (text, "b"))], Split(0, [YES, (9, 0)]))
    assert classes("spark", model, {"a.`b": [text, None]}) == ["yes", "no"]


def test_smoothed_leaves_and_a_cutoff(database):
    rows = pl.DataFrame({"x": [*range(60), None]})
    labels = [x % 5 < x // 15 for x in range(61)]
    model = RiskTreeClassifier(max_leaves=3, min_cases=5).fit(rows, labels).model_
    plain = classes(database, model, rows)
    assert classes(database, replace(model, cutoff=Cutoff(1, 0.01, 1, 0.3)), rows) != plain


def test_a_32_bit_column_takes_the_branch_that_it_prints(database):
    cuts = [tenths / 10 for tenths in range(1, 40)]
    for some in (cuts[:1], cuts):
        tree = YES
        for number, cut in reversed(list(enumerate(some))):
            tree = Split(0, [YES if number % 2 else NO, tree], threshold=cut)
        model = made_model([X], tree)
        expected = ["yes" if number % 2 else "no" for number in range(len(some))]
        assert classes(database, model, {"x": pl.Series(some, dtype=pl.Float32)}) == expected


def test_the_text_1_is_not_true(database):
    assert classes(database, on_values("true", "maybe"), {"v": ["1", "true"]}) == ["no", "yes"]
    if database != "ansi":  # which cannot ask for a column's type
        model = made_model([FLAG], Split(0, [(9, 0), YES]))
        assert classes(database, model, {"flag": ["1", "true"]}) == ["no", "yes"]


@pytest.mark.parametrize(
    ("name", "kind", "values", "expected"),
    [
        ("duckdb", "TEXT COLLATE NOCASE", ("red", "RED"), ["yes", "no"]),
        ("sqlite", "TEXT COLLATE NOCASE", ("red", "RED"), ["yes", "no"]),
        *(
            pytest.param(name, *rest, marks=needs(name))
            for name, *rest in [
                ("mysql", "TEXT COLLATE latin1_swedish_ci", ("réd", "RED"), ["yes", "no"]),
                ("mysql", "VARCHAR(8)", ("red", "red "), ["yes", "no"]),
                ("mysql", "CHAR(8)", ("red", "blue"), ["yes", "no"]),
                ("postgresql", "CHAR(8)", ("red", "blue"), ["yes", "no"]),
                ("postgresql", "CHAR(8)", ("red     ", "blue    "), ["yes", "no"]),
                ("spark", "STRING COLLATE UTF8_LCASE", ("red", "RED"), ["yes", "no"]),
            ]
        ),
    ],
)
def test_collation_and_padding_change_no_class(name, kind, values, expected):
    with DATABASES[name](pl.DataFrame({"v": values})) as database:
        if name == "spark":
            database.execute(f"CREATE OR REPLACE TEMP VIEW u AS SELECT CAST(v AS {kind}) v FROM t")
        else:
            database.execute(f"CREATE TEMPORARY TABLE u (v {kind})")
            database.execute("INSERT INTO u SELECT v FROM t")
        scored = database.execute(to_sql(on_values(*values), "u", name)).fetchall()
    assert [row[1] for row in scored] == expected


def test_an_earlier_prediction_never_passes_for_the_new_one(database):
    rows = pl.DataFrame({"x": [1.0], "prediction": ["old"]})
    with DATABASES[database](rows) as connection:
        query = f"SELECT prediction FROM ({to_sql(STUMP, 't', database)}) AS scored"
        if database == "duckdb":
            assert connection.execute(query).fetchall() == [("yes",)]
        else:
            with pytest.raises(Exception, match=re.compile("ambiguous", re.I)):
                connection.execute(to_sql(STUMP, "t", database))
        query = to_sql(STUMP, "t", database, prefix="new_")
        both = connection.execute(f"SELECT prediction, new_prediction FROM ({query}) AS scored")
        assert list(both.fetchall()) == [("old", "yes")]


def test_a_zoned_midnight_is_that_day(database):
    model = made_model([DAY], Split(0, [NO, YES], threshold=19_722))
    moments = pl.Series([datetime(2023, 12, 31, 23, 59), datetime(2024, 1, 1)])
    zoned = {"day": moments.dt.replace_time_zone("Europe/Berlin")}
    assert classes(database, model, zoned) == ["no", "yes"]
    if database not in ("ansi", "mysql"):
        old = made_model([replace(DAY, reading={OLD_DATES: "yes"})], model.predictor)
        assert classes(database, old, zoned) == ["no", "no"]


def test_days_count_through_leap_years_and_centuries(engine):
    for day in (date(1900, 2, 28), date(2000, 2, 29), date(2100, 2, 28), date(2023, 12, 31)):
        model = made_model([DAY], Split(0, [NO, YES], threshold=(day - date(1970, 1, 1)).days))
        assert classes(engine, model, {"day": [day, day + timedelta(1)]}) == ["no", "yes"]


def test_times_of_day_and_durations(database):
    clock = made_model([Attribute("at", Kind.TIME)], Split(0, [NO, YES], threshold=61_200e6))
    times = [time(9, 5), time(17), time(17, 0, 0, 1), None]
    assert classes(database, clock, {"at": times}) == ["no", "no", "yes", "no"]
    spell = made_model([Attribute("at", Kind.DURATION)], Split(0, [NO, YES], threshold=89_880e6))
    cut = timedelta(hours=24, minutes=58)
    spans = [-cut * 2, cut, cut + timedelta(microseconds=1)]
    assert classes(database, spell, {"at": spans}) == ["no", "no", "yes"]


@needs("mysql")
@pytest.mark.parametrize("attribute", [X, DAY, MOMENT])
def test_mysql_stops_at_a_value_that_it_would_misread(attribute):
    model = made_model([attribute], STUMP.predictor)
    with pytest.raises(Exception, match="not a"):
        exported_answers("mysql", model, pl.DataFrame({attribute.name: ["12O"]}))


def test_many_classes_in_a_large_tree(dialect):
    counts = np.random.default_rng(0).integers(0, 9, (200, 40))
    values = tuple(map(str, range(1000, 1200)))
    attribute = Attribute("v", Kind.CATEGORY, values)
    model = made_model([attribute], Split(0, list(counts)), tuple(range(40)))
    assert_exact(dialect, model, pl.DataFrame({"v": [*values[:9], None]}))


@pytest.mark.parametrize(
    ("name", "model", "message"),
    [
        ("snowflake", made_model([X], chain(51)), "51 tests on one path, .* Snowflake can hold 50"),
        ("bigquery", made_model([replace(X, name="a.b")], STUMP.predictor), "BigQuery forbids"),
        ("bigquery", on_values("a" * 10**6, "b"), "bytes of SQL, .* can hold 1,000,000"),
        ("mysql", made_model([replace(X, name="x" * 65)], STUMP.predictor), "64 characters"),
        ("sqlserver", on_values("a", "a "), "spaces at their end"),
    ],
    ids=["depth", "name", "bytes", "length", "padding"],
)
def test_a_model_past_an_engines_limit_is_refused_with_the_limit(name, model, message):
    with pytest.raises(GainratioError, match=message):
        to_sql(model, "t", name)


def test_bigquery_gets_legal_names_for_the_added_columns():
    query = to_sql(made_model([X], STUMP.predictor, ("a.b", "a/b")), "t", "bigquery")
    assert "AS `probability_a_b`" in query and "AS `probability_a_b_2`" in query
