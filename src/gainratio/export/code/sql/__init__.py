"""A model as one SELECT, which gives what `predict` gives."""

import re
from collections.abc import Iterable

from gainratio.errors import GainratioError
from gainratio.export.code.plan import CodePlan, make_plan, title
from gainratio.export.code.sql.dialects import (
    Dialect,
    SQLite,
    case,
    dialect_named,
    identifier,
    indented,
    named,
    select,
    with_parts,
)
from gainratio.export.code.sql.mixing import Mixing
from gainratio.export.code.sql.routing import SOURCE, Routing
from gainratio.export.registry import SQL_DIALECTS
from gainratio.model.fitted import Model
from gainratio.model.schema import Kind
from gainratio.model.wording import output_names

MOST_CLASSES = 500
MOST_TESTED_COLUMNS = 1000
MOST_CONDITIONS = 400
"""Expressions in SQLite and DuckDB are at most 1,000 deep, and PostgreSQL's rows 1,600 wide."""

_NAME_PART = r'"(?:[^"]|"")+"|[^."][^.]*'


def to_sql(model: Model, table: str, dialect: str = SQL_DIALECTS[0]) -> str:
    """Selects the columns of `table` (or `schema.table`), then those that `predict` adds."""
    engine, schema, source = dialect_named(dialect), model.schema, _table_name(table)
    taken = [attribute.name for attribute in (*schema.attributes, schema.target)]
    outputs = output_names(schema.classes, taken)
    plan = make_plan(model, engine.limits)
    _check_sizes(model, plan, engine)
    _check_names(model, engine, outputs)
    query = _Query(model, plan, engine, source, outputs)
    text = query.row_by_row() if isinstance(engine, SQLite) else query.all_rows_at_once()
    about = f"For {engine.name}. Selects the table's columns, the prediction and its probabilities."
    heading = "".join(f"-- {line}\n" for line in (title(model), about, engine.advice) if line)
    return f"{heading}{text}\n"


def _table_name(table: str) -> str:
    if not isinstance(table, str) or not re.fullmatch(
        rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", table
    ):
        raise GainratioError(f"table must be a name or schema.name, not {table!r:.80}")
    parts = re.findall(_NAME_PART, table)
    return ".".join(identifier(p[1:-1].replace('""', '"') if p[0] == '"' else p) for p in parts)


def _check_sizes(model: Model, plan: CodePlan, engine: Dialect) -> None:
    longest = max(len(step.conditions) for voter in plan.voters for step in voter.steps)
    for count, most, what in (
        (len(model.schema.classes), MOST_CLASSES, "classes"),
        (len(model.predictor.used_attributes), MOST_TESTED_COLUMNS, "tested columns"),
        (longest, MOST_CONDITIONS, "conditions in one rule"),
    ):
        if count > most:
            raise GainratioError(
                f"the model has {count:,} {what}, and a query for {engine.name} can hold {most:,}: "
                "export it to Python"
            )


def _check_names(model: Model, engine: Dialect, outputs: list[str]) -> None:
    columns = [attribute.name for attribute in model.schema.attributes]
    needed = {SOURCE, *outputs, *(columns[a] for a in model.predictor.used_attributes)}
    names: dict[bytes, str] = {}
    for name in [*columns, *outputs, SOURCE]:
        key = engine.name_key(name)
        if key in names and {name, names[key]} & needed:
            raise GainratioError(f"{engine.name} cannot tell column {name!r} from {names[key]!r}")
        names[key] = name


class _Query:
    """A row that stops at one leaf takes its answer from `leaves`; any other, from `decided`."""

    def __init__(
        self, model: Model, plan: CodePlan, dialect: Dialect, table: str, outputs: list[str]
    ) -> None:
        self.plan, self.dialect, self.table, self.outputs = plan, dialect, table, outputs
        self.classes = model.schema.classes
        self.routing = Routing(model, plan, dialect)
        self.mixing = Mixing(model, plan, self.routing)
        self.answer = ["class", *self.mixing.probabilities]
        self.is_vote = len(plan.voters) > 1

    def all_rows_at_once(self) -> str:
        """Each row travels whole, in one column, and with a number that restores the order."""
        inputs = select(
            ["row_number() OVER () AS row_id", SOURCE, *self.routing.inputs()],
            f"FROM {self.table} AS {SOURCE}",
        )
        answer, remark = self.answer, "Each row with its answer."
        if self.is_vote or self.plan.tests:
            remark += " A full join is never run as nested loops."
        if self.is_vote:
            source = "inputs FULL JOIN decided USING (row_id)"
        elif self.plan.tests:
            source = "routed\nLEFT JOIN leaves USING (node)\nFULL JOIN decided USING (row_id)"
            answer = [f"COALESCE(leaves.{name}, decided.{name}) AS {name}" for name in answer]
        else:
            source = "routed JOIN leaves USING (node)"
        answers = named("answers", select(["row_id", SOURCE, *answer], f"FROM {source}"), remark)
        outputs = [self.dialect.unpacked(SOURCE), *self._outputs(self.answer)]
        return with_parts(
            [*self._parts(inputs, "MATERIALIZED"), answers],
            select(outputs, "FROM answers", "ORDER BY answers.row_id"),
        )

    def row_by_row(self) -> str:
        """SQLite has no lateral join, so each row's answer comes out of its subquery as JSON."""
        sources = [] if self.is_vote else [f"routed\n{self.dialect.look_up} leaves USING (node)"]
        if self.is_vote or self.plan.tests:
            sources.append("decided")
        answers = [select([_as_json(self.answer)], f"FROM {source}") for source in sources]
        either = indented(", ".join(f"(\n{indented(answer)}\n)" for answer in answers))
        subquery = with_parts(
            self._parts(select(["0 AS row_id", *self.routing.inputs()]), "NOT MATERIALIZED"),
            f"SELECT COALESCE(\n{either}\n)" if len(answers) > 1 else answers[0],
        )
        unpacked = [f"json_extract(answer.value, '$[{i}]')" for i in range(len(self.answer))]
        return select(
            [f"{SOURCE}.*", *self._outputs(unpacked)],
            f"FROM {self.table} AS {SOURCE}",
            "-- A lateral join: the subquery gives each row its class and probabilities, as JSON.",
            f"CROSS JOIN json_each((\n{indented(subquery)}\n)) AS answer",
        )

    def _parts(self, inputs: str, if_reused: str) -> list[str]:
        plan, routing, mixing = self.plan, self.routing, self.mixing
        nodes = [routing.node(voter.steps) for voter in plan.voters]
        kinds = {routing.schema.attributes[attribute].kind for attribute in routing.columns}
        remark = "The tested columns, with NULL for unknown."
        if Kind.DATE in kinds:
            remark += "\nA date is in days since 1970."
        if Kind.TIMESTAMP in kinds:
            remark += "\nA timestamp is in microseconds since 1970, in UTC."
        parts = [named("inputs", inputs, remark, hint=if_reused if self.is_vote else "")]
        remark = "Each row's leaf"
        if plan.tests:
            remark += ", or the node at which it is divided"
        if self.is_vote:
            node = case([f"WHEN {n} THEN {node}" for n, node in enumerate(nodes, 1)], "tree")
            columns = ["row_id", *routing.columns.values(), "vote AS weight", f"{node} AS node"]
            routed = select(columns, "FROM inputs CROSS JOIN trees")
            parts += [mixing.trees(), named("routed", routed, f"{remark}, in each tree.")]
        else:
            routed = select(["*", f"{nodes[0]} AS node"], "FROM inputs")
            parts.append(named("routed", routed, f"{remark}.", hint=if_reused))
        return [*parts, mixing.leaves(), *(mixing.parts() if plan.tests or self.is_vote else ())]

    def _outputs(self, answer: list[str]) -> list[str]:
        chosen, *probabilities = answer
        labels = map(self.dialect.label, self.classes)
        values = [_pick(chosen, labels), _pick(chosen, probabilities), *probabilities]
        pairs = zip(values, self.outputs, strict=True)
        return [f"{value} AS {identifier(name)}" for value, name in pairs]


def _as_json(names: list[str]) -> str:
    """`[[a, b, ...]]`. json_array would round them; the groups keep the expression shallow."""
    texts = [f"quote({name})" for name in names]
    groups = [" || ',' || ".join(texts[at : at + 6]) for at in range(0, len(texts), 6)]
    joined = "\n|| ',' || ".join(f"({group})" if len(groups) > 1 else group for group in groups)
    return f"'[[' || {joined} || ']]'"


def _pick(number: str, choices: Iterable[str]) -> str:
    return case([f"WHEN {i} THEN {choice}" for i, choice in enumerate(choices, 1)], number)
