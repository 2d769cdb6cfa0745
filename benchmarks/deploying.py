"""Writing the exports, running them, and explaining rows."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import gainratio
from benchmarks.harness import Table, seconds
from benchmarks.tables import load

# The tests' helpers import each other by their bare names.
sys.path.append(str(Path(__file__).parents[1] / "tests" / "export" / "code"))
from engines import DATABASES, MISSING
from onnx_engine import feed_of, session_of

ROWS = 100_000
MODELS = (
    ("adult", "tree", gainratio.C45Classifier()),
    ("adult", "rules", gainratio.C45RulesClassifier()),
    ("adult", "10 boosted trees", gainratio.BoostedC45Classifier()),
    ("letter", "tree", gainratio.C45Classifier()),
    ("flights", "tree", gainratio.C45Classifier()),
)
DIALECTS = [name for name in ("duckdb", "sqlite", "postgresql") if not MISSING.get(name)]
EARLIER = os.environ.get("GAINRATIO_EARLIER")
"""A folder that holds release 0.1.0's package, to compare the queries of small trees with."""
SMALL_TREES = (
    ("adult", "C45Classifier", {"min_cases": 600}),
    ("adult", "C45Classifier", {"min_cases": 150}),
    ("adult", "CompactTreeClassifier", {"max_leaves": 50}),
    ("letter", "C45Classifier", {"min_cases": 300}),
)
LEARN_AND_EXPORT = """
import json, sys, gainratio, polars
folder, estimator, settings, dialects = json.loads(sys.argv[1])
table = polars.read_parquet(f"{folder}/table.parquet")
model = getattr(gainratio, estimator)(**settings).fit(table[:, :-1], table[:, -1])
model.save(f"{folder}/model.json")
print(json.dumps([model.to_sql("t", dialect) for dialect in dialects]))
"""


def run() -> Iterator[Table]:
    writing = Table(
        "Writing an export",
        ["Model", "Leaves or rules", "SQL, s", "SQL, kB", "Python, s", "Python, kB"],
    )
    scoring = Table(
        f"Seconds for an export to score {ROWS:,} rows",
        ["Model", *DIALECTS, "Python"],
        note="One thread. A query's time includes parsing it and storing its result in a table. "
        "PostgreSQL runs with jit = off, as the query advises.",
    )
    in_onnx = Table(
        "ONNX Runtime against predict_proba",
        [
            *("Model", "Writing, s", "Loading, s", "kB"),
            *(f"{ROWS:,} rows, s", "predict_proba, s", "One row, ms", "predict_proba, ms"),
        ],
        note="One thread. ONNX Runtime gets NumPy arrays, and predict_proba a Polars frame.",
    )
    explaining = Table(
        f"Seconds to explain {ROWS:,} rows", ["Model", "Paths", "to_frame", "to_dicts", "As text"]
    )
    for data, kind, model in MODELS:
        table, labels = load(data)
        model.fit(table, labels)
        name = f"{data}, {kind}"
        rows = pl.from_pandas(table).sample(ROWS, with_replacement=True, seed=0)
        writing.rows.append([name, model.get_n_leaves(), *_writing(model)])
        in_sql = [_in_sql(model.to_sql("t", dialect), rows, dialect) for dialect in DIALECTS]
        scoring.rows.append([name, *in_sql, _in_python(model, rows)])
        in_onnx.rows.append([name, *_in_onnx(model, rows)])
        if not isinstance(model, gainratio.BoostedC45Classifier):
            explaining.rows.append([name, *_explaining(model, rows)])
    yield from (writing, scoring, in_onnx, explaining)
    if EARLIER:
        yield small_trees()


def small_trees() -> Table:
    result = Table(
        f"Seconds for a small tree's query to score {ROWS:,} rows, now and in 0.1.0",
        ["Model", "Leaves", *(f"{name}{when}" for name in DIALECTS for when in ("", ", 0.1.0"))],
        note="Release 0.1.0 learns each tree, and both releases export it.",
    )
    for data, estimator, settings in SMALL_TREES:
        table, labels = load(data)
        with TemporaryDirectory() as folder:
            table.assign(label=labels).to_parquet(f"{folder}/table.parquet", index=False)
            job = json.dumps([folder, estimator, settings, DIALECTS])
            command = [sys.executable, "-c", LEARN_AND_EXPORT, job]
            queries = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": EARLIER})
            model = gainratio.load(f"{folder}/model.json")
        rows = pl.from_pandas(table).sample(ROWS, with_replacement=True, seed=0)
        times = [
            _in_sql(query, rows, dialect)
            for dialect, earlier in zip(DIALECTS, json.loads(queries), strict=True)
            for query in (model.to_sql("t", dialect), earlier)
        ]
        result.rows.append([f"{data}, {estimator}", model.get_n_leaves(), *times])
    return result


def _writing(model) -> Iterator[float]:
    for write in (lambda: model.to_sql("t"), model.to_python):
        yield from (seconds(write, 3), len(write().encode()) // 1000)


def _in_sql(query: str, rows: pl.DataFrame, dialect: str) -> float:
    with DATABASES[dialect](rows) as database:

        def score() -> None:
            database.execute(f"CREATE TEMPORARY TABLE scored AS {query}")
            database.execute("DROP TABLE scored")

        return seconds(score, 2)


def _in_python(model, rows: pl.DataFrame) -> float:
    module, records = {}, rows.to_dicts()
    exec(model.to_python(), module)
    return seconds(lambda: list(map(module["predict"], records)), 2)


def _in_onnx(model, rows: pl.DataFrame) -> list[float]:
    content, model = model.to_onnx(), copy(model).set_params(n_jobs=1)
    session, first = session_of(content), rows[:1]
    feed, one = (feed_of(session, model.model_.schema, each) for each in (rows, first))
    return [
        seconds(model.to_onnx, 3),
        seconds(lambda: session_of(content), 3),
        len(content) // 1000,
        seconds(lambda: session.run(None, feed), 3),
        seconds(lambda: model.predict_proba(rows), 3),
        1000 * seconds(lambda: session.run(None, one), 100),
        1000 * seconds(lambda: model.predict_proba(first), 100),
    ]


def _explaining(model, rows: pl.DataFrame) -> list[float]:
    return [
        model.explain(rows).to_frame().height,
        seconds(lambda: model.explain(rows).to_frame(), 3),
        seconds(lambda: model.explain(rows).to_dicts(), 1),
        seconds(lambda: str(model.explain(rows)), 1),
    ]
