"""Running an export on a Polars frame. Each engine gives the frame of columns that it adds."""

import os
import sqlite3
from contextlib import closing, contextmanager
from datetime import date

import duckdb
import numpy as np
import polars as pl

from gainratio._runtime.threads import Workers
from gainratio.data.encode import encode_rows
from gainratio.export.code.python import to_python
from gainratio.export.code.sql import to_sql
from gainratio.predict.probabilities import probabilities

POSTGRES = os.environ.get("GAINRATIO_TEST_POSTGRES")
POSTGRES_TYPES = {
    pl.String: "text",
    pl.Boolean: "boolean",
    pl.Int64: "bigint",
    pl.Float32: "real",
    pl.Float64: "float8",
    pl.Decimal: "numeric",
    pl.Date: "date",
    pl.Datetime: "timestamp",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def duckdb_with(frame):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET TimeZone = 'America/New_York'")
        database.from_arrow(frame.to_arrow()).create("t")
        yield database


@contextmanager
def sqlite_with(frame):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(quoted, frame.columns))})")
        rows = frame.cast({pl.Decimal: pl.Float64}).iter_rows()
        database.executemany(
            f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})",
            ([str(cell) if isinstance(cell, date) else cell for cell in row] for row in rows),
        )
        yield database


@contextmanager
def postgresql_with(frame):
    import psycopg

    columns = [
        f"{quoted(name)} {POSTGRES_TYPES[kind.base_type()]}"
        + "tz" * bool(getattr(kind, "time_zone", None))
        for name, kind in frame.schema.items()
    ]
    with psycopg.connect(POSTGRES, autocommit=True) as database:
        database.execute("SET TIME ZONE 'America/New_York'")
        database.execute(f"CREATE TEMPORARY TABLE t ({', '.join(columns)})")
        with database.cursor().copy("COPY t FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)
        database.execute("ANALYZE t")
        yield database


DATABASES = {"duckdb": duckdb_with, "sqlite": sqlite_with, "postgresql": postgresql_with}


def module_of(model):
    module = {}
    exec(to_python(model), module)
    return module


def exported_answers(engine, model, frame):
    """For each row: the class, its probability, and that of each class."""
    if engine == "python":
        module = module_of(model)
        rows = frame.to_dicts()
        pairs = zip(map(module["predict"], rows), map(module["predict_proba"], rows), strict=True)
        return [(label, chances[label], *chances.values()) for label, chances in pairs]
    with DATABASES[engine](frame.with_columns(place=pl.int_range(pl.len()))) as database:
        rows = database.execute(to_sql(model, "t", engine)).fetchall()
    return [row[frame.width + 1 :] for row in sorted(rows, key=lambda row: row[frame.width])]


def assert_exact(engine, model, frame):
    """The export gives what `predict` gives. Returns its answers."""
    rows = encode_rows(model.schema, frame, model.predictor.used_attributes)
    chances = probabilities(model, rows, Workers(1))
    labels = model.decide(chances)
    answers = exported_answers(engine, model, frame)
    assert [answer[0] for answer in answers] == [model.schema.classes[k] for k in labels]
    expected = np.column_stack([chances[np.arange(len(labels)), labels], chances])
    actual = np.array([answer[1:] for answer in answers]).reshape(expected.shape)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)
    return answers
