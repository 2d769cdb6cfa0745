import sqlite3
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from engines import DATABASES, assert_exact, duckdb_with, sqlite_with
from made_models import DAY, Split, X, chain, made_model, made_rules, made_tree

from gainratio.errors import GainratioError
from gainratio.export.code.python import to_python
from gainratio.export.code.sql import MOST_CLASSES, MOST_CONDITIONS, MOST_TESTED_COLUMNS, to_sql
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble
from gainratio.model.schema import Attribute, Kind

NO, YES = (1, 0), (0, 1)
STUMP = made_model([X], Split(0, [NO, YES], threshold=0))
ROWS = pl.DataFrame({"note": ["c", "a", "b", "a"], "x": [1.0, None, -1.0, None]})


def numbers(count):
    return [Attribute(f"x{number}", Kind.NUMBER) for number in range(count)]


def full_tree(depth):
    return Split(0, [full_tree(depth - 1)] * 2, threshold=depth) if depth else (1, 2)


def test_the_columns_are_the_tables_then_those_of_predict_with_rows_in_order(dialect):
    with DATABASES[dialect](ROWS) as database:
        cursor = database.execute(to_sql(STUMP, "t", dialect))
        names, rows = [column[0] for column in cursor.description], cursor.fetchall()
    assert names == ["note", "x", "prediction", "probability", "probability_no", "probability_yes"]
    assert [row[:2] for row in rows] == ROWS.rows()
    assert [row[2] for row in rows] == ["yes", "no", "no", "no"]


def test_an_output_never_takes_the_name_of_a_training_column():
    model = made_model([replace(X, name="Prediction")], STUMP.predictor)
    assert 'AS "prediction_2"' in to_sql(model, "t")


@pytest.mark.parametrize("name", ["inputs", "leaves", "branches", "walk", "answers", 'a "b".c'])
def test_the_table_may_have_any_name(dialect, name):
    written = '"' + name.replace('"', '""') + '"'
    with DATABASES[dialect](ROWS) as database:
        database.execute(f"ALTER TABLE t RENAME TO {written}")
        assert len(database.execute(to_sql(STUMP, written, dialect)).fetchall()) == len(ROWS)


def test_the_table_may_be_in_a_schema(dialect):
    schema = "pg_temp" if dialect == "postgresql" else "main"
    with DATABASES[dialect](ROWS) as database:
        assert len(database.execute(to_sql(STUMP, f"{schema}.t", dialect)).fetchall()) == len(ROWS)


def test_the_most_nested_query_can_read_a_view_and_be_one(dialect):
    ensemble = Ensemble((made_tree(full_tree(10)), made_tree(chain(3))), (0.5, 0.5))
    query = to_sql(made_model([X], ensemble), "recent", dialect)
    with DATABASES[dialect](ROWS) as database:
        database.execute("CREATE TEMPORARY VIEW recent AS SELECT * FROM t WHERE note <> 'b'")
        database.execute(f"CREATE TEMPORARY VIEW scored AS SELECT * FROM ({query}) AS q")
        assert database.execute("SELECT count(prediction) FROM scored").fetchall() == [(3,)]


def test_duckdb_passes_on_any_column_and_reads_files(tmp_path):
    rows = ROWS.with_columns(tags=[1, 2], pair=pl.struct("note", "x"))
    rows.write_parquet(tmp_path / "rows.parquet")
    with duckdb_with(ROWS) as database:
        scored = database.execute(to_sql(STUMP, f'"{tmp_path}/rows.parquet"')).fetchall()
    assert [row[:4] for row in scored] == rows.rows()


def test_a_missing_column_is_an_error(dialect):
    with DATABASES[dialect](ROWS.drop("x")) as database, pytest.raises(Exception, match="x"):
        database.execute(to_sql(STUMP, "t", dialect)).fetchall()


@pytest.mark.parametrize(
    ("attribute", "cell", "message"),
    [(X, "12O", "not a number: 12O"), (DAY, "1/2/2020", "not an ISO"), (DAY, 18262, "not an ISO")],
)
def test_sqlite_stops_at_a_value_that_it_would_misread(attribute, cell, message):
    query = to_sql(made_model([attribute], STUMP.predictor), "t", "sqlite")
    rows = pl.DataFrame({attribute.name: [cell]})
    with sqlite_with(rows) as database, pytest.raises(sqlite3.OperationalError, match=message):
        database.execute(query).fetchall()


@pytest.mark.parametrize("n_trees", [1, 2])
@pytest.mark.parametrize("n_values", [200, 1000, 20_000])
def test_sqlite_looks_nodes_up_by_an_index(n_values, n_trees):
    """Scanning a table for each row would take time in proportion to the model."""
    code = Attribute("note", Kind.CATEGORY, tuple(f"v{number}" for number in range(n_values)))
    tree = made_tree(Split(0, [NO, YES] * (n_values // 2)))
    predictor = tree if n_trees == 1 else Ensemble((tree, tree), (0.5, 0.5))
    query = to_sql(made_model([code], predictor), "t", "sqlite")
    with sqlite_with(ROWS) as database:
        steps = [step[-1].split()[:2] for step in database.execute(f"EXPLAIN QUERY PLAN {query}")]
    for table in ("leaves", "branches", "shares"):
        assert ["SEARCH", table] in steps and ["SCAN", table] not in steps


def test_a_model_that_divides_no_row_needs_no_recursion(dialect):
    rules = made_rules(([Condition(0, above=1)], 1, 0.1))
    for predictor in (rules, Split(0, [NO, YES], threshold=0, unknown=1)):
        assert "RECURSIVE" not in to_sql(made_model([X], predictor), "t", dialect)


@pytest.mark.parametrize("shape", [lambda n: chain(2**n), full_tree], ids=["chain", "full"])
def test_size_is_linear_in_the_model(shape):
    small, large = made_model([X], shape(7)), made_model([X], shape(11))
    for write in (to_python, lambda model: to_sql(model, "t", "sqlite")):
        assert len(write(large)) < 1.25 * 16 * len(write(small))


def test_models_at_the_limits_run(dialect):
    classes = tuple(range(MOST_CLASSES))
    tree = Split(0, list(np.eye(MOST_CLASSES)[-2:]), threshold=0)
    costs = np.zeros((MOST_CLASSES,) * 2)
    costs[-1, :-1] = costs[:, 0] = 1
    assert_exact(dialect, made_model([X], tree, classes, costs=costs), ROWS)

    attributes, wide = numbers(MOST_TESTED_COLUMNS), YES
    for number in range(MOST_TESTED_COLUMNS):
        wide = Split(number, [NO, wide], threshold=0)
    rows = pl.DataFrame({attribute.name: [1.0, -1.0] for attribute in attributes})
    assert_exact(dialect, made_model(attributes, wide), rows)

    long_rule = [Condition(number, above=0, up_to=1) for number in range(MOST_CONDITIONS)]
    assert_exact(dialect, made_model(attributes, made_rules((long_rule, 1, 0.1))), rows)


def rule_on(count):
    return made_model(numbers(count), made_rules(([Condition(n, 0) for n in range(count)], 1, 0)))


def on_values(*values):
    return made_model([Attribute("code", Kind.CATEGORY, values)], Split(0, [NO, YES]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (made_model([X], (1,) * 501, tuple(range(501))), "501 classes, and .* can hold 500"),
        (rule_on(1001), "1,001 tested columns"),
        (rule_on(401), "401 conditions in one rule"),
        (made_model([X, replace(X, name="X")], STUMP.predictor), "cannot tell column 'X' from 'x'"),
        (made_model([replace(X, name="gainratio_row")], STUMP.predictor), "cannot tell column"),
        (made_model([replace(X, name="")], STUMP.predictor), "without a name"),
        (on_values("a", "b\0"), "no NUL character"),
        (on_values(1, "1"), "both as text and as a number"),
    ],
)
def test_a_model_past_a_limit_is_refused_with_the_reason(model, message):
    with pytest.raises(GainratioError, match=message):
        to_sql(model, "t", "sqlite")


def test_postgresql_refuses_names_that_it_would_cut_to_one():
    model = made_model([X], STUMP.predictor, ("a" * 60 + "1", "a" * 60 + "2"))
    with pytest.raises(GainratioError, match="PostgreSQL cannot tell column"):
        to_sql(model, "t", "postgresql")


@pytest.mark.parametrize(
    ("table", "dialect", "message"),
    [("t", "oracle", "one of duckdb, sqlite, postgresql"), ("", "duckdb", "schema.name")],
)
def test_wrong_arguments_are_named(table, dialect, message):
    with pytest.raises(GainratioError, match=message):
        to_sql(STUMP, table, dialect)
