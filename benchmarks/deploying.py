"""Writing the exports, running them, and explaining rows."""

from collections.abc import Iterator

import polars as pl
from tests.deploy.engines import DATABASES, POSTGRES

import gainratio
from benchmarks.harness import Table, seconds
from benchmarks.tables import load

ROWS = 100_000
MODELS = (
    ("adult", "tree", gainratio.C45Classifier()),
    ("adult", "rules", gainratio.C45RulesClassifier()),
    ("adult", "10 boosted trees", gainratio.BoostedC45Classifier()),
    ("letter", "tree", gainratio.C45Classifier()),
    ("flights", "tree", gainratio.C45Classifier()),
)
DIALECTS = [dialect for dialect in DATABASES if POSTGRES or dialect != "postgresql"]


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
    explaining = Table(
        f"Seconds to explain {ROWS:,} rows", ["Model", "Paths", "to_frame", "to_dicts", "As text"]
    )
    for data, kind, model in MODELS:
        table, labels = load(data)
        model.fit(table, labels)
        name = f"{data}, {kind}"
        rows = pl.from_pandas(table).sample(ROWS, with_replacement=True, seed=0)
        writing.rows.append([name, model.get_n_leaves(), *_writing(model)])
        in_sql = [_in_sql(model, rows, dialect) for dialect in DIALECTS]
        scoring.rows.append([name, *in_sql, _in_python(model, rows)])
        if not isinstance(model, gainratio.BoostedC45Classifier):
            explaining.rows.append([name, *_explaining(model, rows)])
    yield from (writing, scoring, explaining)


def _writing(model) -> Iterator[float]:
    for write in (lambda: model.to_sql("t"), model.to_python):
        yield from (seconds(write, 3), len(write().encode()) // 1000)


def _in_sql(model, rows: pl.DataFrame, dialect: str) -> float:
    query = model.to_sql("t", dialect)
    with DATABASES[dialect](rows) as database:
        if dialect == "postgresql":
            database.execute("SET jit = off")

        def score() -> None:
            database.execute(f"CREATE TEMPORARY TABLE scored AS {query}")
            database.execute("DROP TABLE scored")

        return seconds(score, 2)


def _in_python(model, rows: pl.DataFrame) -> float:
    module, records = {}, rows.to_dicts()
    exec(model.to_python(), module)
    return seconds(lambda: list(map(module["predict"], records)), 2)


def _explaining(model, rows: pl.DataFrame) -> list[float]:
    return [
        model.explain(rows).to_frame().height,
        seconds(lambda: model.explain(rows).to_frame(), 3),
        seconds(lambda: model.explain(rows).to_dicts(), 1),
        seconds(lambda: str(model.explain(rows)), 1),
    ]
