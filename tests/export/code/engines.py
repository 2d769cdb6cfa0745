"""Running an export on a Polars frame. Each engine gives the frame of columns that it adds."""

import os
import sqlite3
from contextlib import closing, contextmanager
from datetime import date, time, timedelta
from functools import cache
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import polars as pl
from onnx_engine import onnx_answers

from gainratio._runtime.threads import Workers
from gainratio.data.encode import encode_rows
from gainratio.export.code.onnx import to_onnx
from gainratio.export.code.python import to_python
from gainratio.export.code.sql import to_sql
from gainratio.predict.probabilities import probabilities

POSTGRES = os.environ.get("GAINRATIO_TEST_POSTGRES")
MARIADB = os.environ.get("GAINRATIO_TEST_MARIADB")
SPARK = os.environ.get("GAINRATIO_TEST_SPARK")
POSTGRES_TYPES = {
    pl.String: "text",
    pl.Boolean: "boolean",
    pl.Int64: "bigint",
    pl.Float32: "real",
    pl.Float64: "float8",
    pl.Decimal: "numeric",
    pl.Date: "date",
    pl.Datetime: "timestamp",
    pl.Time: "time",
    pl.Duration: "interval",
}
MARIADB_TYPES = POSTGRES_TYPES | {
    pl.Float32: "float",
    pl.Decimal: "decimal(20, 4)",
    pl.Datetime: "datetime(6)",
    pl.Time: "time(6)",
    pl.Duration: "time(6)",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def zone_of(frame):
    """The session's zone: the one in which a client would have fetched this frame."""
    zones = (getattr(kind, "time_zone", None) for kind in frame.dtypes)
    return next(filter(None, zones), "America/New_York")


@contextmanager
def duckdb_with(frame):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(f"SET TimeZone = '{zone_of(frame)}'")
        database.from_arrow(frame.to_arrow()).create("t")
        yield database


def as_sqlite_holds(cell):
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' if cell < timedelta() else ''}{hours}{str(rest)[1:]}"
    return str(cell) if isinstance(cell, date | time) else cell


@contextmanager
def sqlite_with(frame):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(quoted, frame.columns))})")
        rows = frame.cast({pl.Decimal: pl.Float64}).iter_rows()
        database.executemany(
            f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})",
            (list(map(as_sqlite_holds, row)) for row in rows),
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
        database.execute(f"SET TIME ZONE '{zone_of(frame)}'")
        database.execute("SET jit = off")
        database.execute(f"CREATE TEMPORARY TABLE t ({', '.join(columns)})")
        with database.cursor().copy("COPY t FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)
        database.execute("ANALYZE t")
        yield database


class Executing:
    """Gives a cursor the `execute` of the other engines' connections."""

    def __init__(self, cursor):
        self.cursor = cursor

    def execute(self, query):
        self.cursor.execute(query)
        return self.cursor


@contextmanager
def mariadb_with(frame):
    import pymysql

    columns = [
        f"`{name.replace('`', '``')}` {MARIADB_TYPES[kind.base_type()]}"
        for name, kind in frame.schema.items()
    ]
    with pymysql.connect(unix_socket=MARIADB, user="root", autocommit=True) as connection:
        cursor, schema = connection.cursor(), f"test_{os.getpid()}"
        cursor.execute(f"DROP DATABASE IF EXISTS {schema}")
        cursor.execute(f"CREATE DATABASE {schema}")
        cursor.execute(f"USE {schema}")
        cursor.execute(f"CREATE TABLE t ({', '.join(columns)}) ENGINE = MyISAM")
        cursor.executemany(
            f"INSERT INTO t VALUES ({', '.join(['%s'] * frame.width)})", frame.rows()
        )
        yield Executing(cursor)


class SparkCursor:
    def execute(self, query):
        self.result = spark_session().sql(query)
        self.description = [(name,) for name in self.result.columns]

    def fetchall(self):
        return list(map(tuple, self.result.collect()))


@cache
def spark_session():
    """One small session on the loopback interface, since each takes seconds to start."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


@contextmanager
def spark_with(frame):
    with TemporaryDirectory() as folder:
        durations = [name for name, kind in frame.schema.items() if kind == pl.Duration]
        plain = frame.with_columns(pl.col(durations).dt.total_microseconds())
        plain = plain.with_columns(pl.col(pl.Time).dt.to_string("%H:%M:%S%.6f"))
        plain.write_parquet(f"{folder}/t.parquet")
        spark_session().conf.set("spark.sql.session.timeZone", zone_of(frame))
        table = spark_session().read.parquet(f"{folder}/t.parquet")
        for name in durations:
            seconds = table[name].cast("decimal(20)") / 1_000_000
            table = table.withColumn(name, seconds.cast("interval day to second"))
        table.createOrReplaceTempView("t")
        yield Executing(SparkCursor())


DATABASES = {
    "duckdb": duckdb_with,
    "sqlite": sqlite_with,
    "postgresql": postgresql_with,
    "ansi": postgresql_with,
    "mysql": mariadb_with,
    "spark": spark_with,
}
MISSING = {
    "postgresql": not POSTGRES,
    "ansi": not POSTGRES,
    "mysql": not MARIADB,
    "spark": not SPARK,
}


def storable(engine, frame):
    """The frame as the engine can hold it: MariaDB has no NaN, no infinity and no zones."""
    if engine not in ("mysql", "ansi"):
        return frame
    frame = frame.with_columns(pl.col(pl.Datetime(time_zone="*")).dt.replace_time_zone(None))
    if engine == "ansi":
        return frame
    return frame.with_columns(pl.col(pl.Float64).fill_nan(None).clip(-1e308, 1e308))


def module_of(model):
    module = {}
    exec(to_python(model), module)
    return module


def exported_answers(engine, model, frame):
    """For each row: the class, its probability, and that of each class."""
    if engine == "onnx":
        return onnx_answers(to_onnx(model), model.schema, frame)
    if engine == "python":
        module = module_of(model)
        rows = frame.to_dicts()
        pairs = zip(map(module["predict"], rows), map(module["predict_proba"], rows), strict=True)
        return [(label, chances[label], *chances.values()) for label, chances in pairs]
    with DATABASES[engine](frame.with_columns(place=pl.int_range(pl.len()))) as database:
        rows = database.execute(to_sql(model, "t", engine)).fetchall()
    n_added = len(model.schema.classes) + 2
    return [row[-n_added:] for row in sorted(rows, key=lambda row: row[frame.width])]


def assert_exact(engine, model, frame):
    """The export gives what `predict` gives. Returns its answers."""
    frame = storable(engine, frame)
    rows = encode_rows(model.schema, frame, model.predictor.used_attributes)
    chances = probabilities(model, rows, Workers(1))
    labels = model.decide(chances)
    answers = exported_answers(engine, model, frame)
    assert [answer[0] for answer in answers] == [model.schema.classes[k] for k in labels]
    expected = np.column_stack([chances[np.arange(len(labels)), labels], chances])
    actual = np.array([answer[1:] for answer in answers], float).reshape(expected.shape)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)
    return answers
