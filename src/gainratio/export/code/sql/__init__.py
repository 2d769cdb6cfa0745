"""A model as one SELECT, which gives what `predict` gives."""

import re
from collections.abc import Callable, Iterable

from gainratio.errors import GainratioError
from gainratio.export.code.plan import make_plan, title
from gainratio.export.code.sql.dialects import POSTGRESQL, SNOWFLAKE, Dialect, dialect_named
from gainratio.export.code.sql.forms import Query
from gainratio.export.code.sql.inputs import SOURCE, inputs_stage
from gainratio.export.code.sql.layout import QUOTED_BREAK, case, comment
from gainratio.export.code.sql.plain import Plain, heights
from gainratio.export.code.sql.routing import CLASS, Routing
from gainratio.export.code.sql.tables import ModelTables
from gainratio.export.registry import SQL_DIALECTS
from gainratio.model.fitted import Model
from gainratio.model.wording import free_names, output_names

MOST_CLASSES = 500
MOST_TESTED_COLUMNS = 1000
MOST_CONDITIONS = 400
"""Expressions in SQLite and DuckDB are at most 1,000 deep, and PostgreSQL's rows 1,600 wide."""
MOST_PLAIN_LEAVES = 128
"""Past this, tables are quicker, in the dialects that have them."""
MOST_PLAIN_DEPTH = 50
MOST_SHARES = 2000
MOST_BYTES = 1_000_000
"""BigQuery and Snowflake take a query of a megabyte, and no engine plans a longer one quickly."""

_NAME_PART = r'"(?:[^"]|"")+"|[^."][^.]*'


def to_sql(
    model: Model, table: str, dialect: str = SQL_DIALECTS[0], prefix: str | None = None
) -> str:
    """Selects the columns of `table` (or `schema.table`), then those that `predict` adds."""
    engine = dialect_named(dialect)
    plan = make_plan(model, engine.limits)
    longest = max(len(step.conditions) for voter in plan.voters for step in voter.steps)
    _check_size(engine, len(model.schema.classes), MOST_CLASSES, "classes")
    _check_size(engine, len(model.predictor.used_attributes), MOST_TESTED_COLUMNS, "tested columns")
    _check_size(engine, longest, MOST_CONDITIONS, "conditions in one rule")
    query = Query(engine, _table_name(engine, table), _output_names(model, engine, prefix or ""))
    text = _written(query, Routing(model, plan, engine))
    if not engine.has_tables:
        _check_size(engine, len(text.encode()), MOST_BYTES, "bytes of SQL")
    about = f"For {engine.name}. Selects the table's columns, the prediction and its probabilities."
    heading = comment(f"{title(model)}\n{about}\n{engine.advice}").replace("${", "$ {")
    return heading + text.replace(QUOTED_BREAK, "\n") + "\n"


def _written(query: Query, routing: Routing) -> str:
    plan, engine = routing.plan, routing.dialect
    inputs = inputs_stage(routing.model, engine, routing.columns)
    answer, outputs = [CLASS, *routing.probabilities], _outputs(routing)
    depth = max(heights(plan).values(), default=0)
    if engine.has_tables and (depth > MOST_PLAIN_DEPTH or _is_large(routing)):
        return query.over_tables(inputs, ModelTables(routing), routing.decision(), answer, outputs)
    plain = Plain(routing)
    if not plan.tests and len(plan.voters) == 1:
        return query.plain([inputs, plain.routed()], ["leaf_"], plain.outputs)
    _check_size(engine, depth, MOST_PLAIN_DEPTH, "tests on one path")
    _check_size(engine, len(plan.leaves) if plan.tests else 0, MOST_SHARES, "leaves")
    return query.plain([inputs, *plain.stages(), *routing.decision()], answer, outputs)


def _is_large(routing: Routing) -> bool:
    n_leaves = len(routing.plan.leaves)
    n_probabilities = n_leaves * len(routing.probabilities)
    return n_leaves > MOST_PLAIN_LEAVES or n_probabilities > routing.dialect.plain_probabilities


def _outputs(routing: Routing) -> Callable[..., list[str]]:
    """Make the function from a class's number and the probabilities to the added columns."""

    def outputs(chosen: str, *probabilities: str) -> list[str]:
        def pick(choices: Iterable[str]) -> str:
            return case([f"WHEN {k} THEN {choice}" for k, choice in enumerate(choices, 1)], chosen)

        labels = map(routing.dialect.label, routing.schema.classes)
        return [pick(labels), pick(probabilities), *probabilities]

    return outputs


def _table_name(engine: Dialect, table: str) -> str:
    if not isinstance(table, str) or not re.fullmatch(
        rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", table
    ):
        raise GainratioError(f"table must be a name or schema.name, not {table!r:.80}")
    names = []
    for part in re.findall(_NAME_PART, table):
        if part[0] == '"':
            names.append(part[1:-1].replace('""', '"'))
        else:  # Snowflake stores in capitals a name that was made without quotes
            names.append(part.upper() if engine is SNOWFLAKE else part)
    return ".".join(map(engine.identifier, names))


def _check_size(engine: Dialect, count: int, most: int, what: str) -> None:
    if count > most:
        raise GainratioError(
            f"the model has {count:,} {what}, and a query for {engine.name} can hold {most:,}: "
            "export it to Python"
        )


def _output_names(model: Model, engine: Dialect, prefix: str) -> list[str]:
    """The names of the added columns, once the engine is known to take all that the query needs."""
    columns = [attribute.name for attribute in model.schema.attributes]
    wanted = (prefix + name for name in output_names(model.schema.classes, ()))
    legal = (re.sub(engine.not_in_names, "_", name) for name in wanted)
    outputs = free_names(legal, [*columns, model.schema.target.name])
    needed = {SOURCE, *outputs, *(columns[a] for a in model.predictor.used_attributes)}
    names: dict[bytes, str] = {}
    for name in [*columns, *outputs, SOURCE]:
        key = name.encode() if engine.names_keep_case else name.encode().lower()
        key = key[:63] if engine is POSTGRESQL else key
        if key in names and {name, names[key]} & needed:
            raise GainratioError(f"{engine.name} cannot tell column {name!r} from {names[key]!r}")
        names[key] = name
        if name in needed and (illegal := re.search(engine.not_in_names, name)):
            raise GainratioError(f"column {name!r} has {illegal[0]!r}, which {engine.name} forbids")
        if name in needed and len(name) > engine.longest_name:
            most = f"{engine.longest_name} characters"
            raise GainratioError(f"column {name!r} is longer than the {most} of {engine.name}")
    return outputs
