"""Joining a model's stages to the user's table, in the way that each engine allows."""

from collections.abc import Callable

from gainratio.export.code.sql.dialects import DUCKDB, Dialect, Form
from gainratio.export.code.sql.inputs import SOURCE
from gainratio.export.code.sql.layout import (
    Stage,
    bracketed,
    comment,
    filled,
    named,
    select,
    with_parts,
)
from gainratio.export.code.sql.tables import ModelTables

Outputs = Callable[..., list[str]]
"""Gives the values of the added columns, from the working columns that hold a row's answer."""


class Query:
    def __init__(self, dialect: Dialect, table: str, names: list[str]) -> None:
        self.dialect, self.table, self.names = dialect, table, names

    def plain(self, stages: list[Stage], answer: list[str], outputs: Outputs) -> str:
        form, stages = self.dialect.form, [stage for stage in stages if stage.columns]
        if form is Form.JSON_EACH:
            return self._row_by_row(self._chain(stages), stages[-1].name, answer, outputs)
        added = self._added(outputs(*answer))
        if form in (Form.APPLY, Form.JSON_TABLE):
            return select([f"{SOURCE}.*", *added], self._source(), *map(self._joined, stages))
        carried, own = f"{SOURCE}.*", ""
        if form is Form.PACKED:
            carried, own = self.dialect.packed.format(SOURCE), self.dialect.unpacked.format(SOURCE)
        elif form is Form.EXCLUDED:
            working = filled((name for stage in stages for name in stage.columns), ",")
            own = f"* EXCLUDE {bracketed(working)}"
        elif len(stages) > 2:
            # An engine that merges the stages would repeat each one at each use, many times over.
            # Numbering the rows is the one way to keep them apart that all engines share.
            for stage in stages:
                if stage.is_for_all:
                    stage.columns[f"{stage.name}_row_"] = "ROW_NUMBER() OVER ()"
        first, last = stages[0], stages[-1].name
        inputs = select([carried, *first.selected()], self._source(), *self._fence(first))
        parts = [named(first.name, inputs, first.remark), *self._chain(stages[1:], first.name)]
        return with_parts(parts, select([own or f"{last}.*", *added], f"FROM {last}"))

    def over_tables(
        self,
        inputs: Stage,
        tables: ModelTables,
        decision: list[Stage],
        answer: list[str],
        outputs: Outputs,
    ) -> str:
        decided = self._chain(decision, "mixed")
        if self.dialect.form is Form.JSON_EACH:
            parts = tables.parts(select(["0 AS row_id", *inputs.selected()]), inputs.remark)
            return self._row_by_row([*parts, *decided], "decided", answer, outputs)
        # Each row travels whole, in one column, and with a number that restores the order.
        numbered = ["row_number() OVER () AS row_id", SOURCE, *inputs.selected()]
        parts = tables.parts(select(numbered, self._source()), inputs.remark)
        columns = [self.dialect.unpacked.format(SOURCE), *self._added(outputs(*answer))]
        last = select(columns, "FROM decided", "ORDER BY decided.row_id")
        return with_parts([*parts, *decided], last)

    def _added(self, values: list[str]) -> list[str]:
        names = map(self.dialect.identifier, self.names)
        return [f"{value} AS {name}" for value, name in zip(values, names, strict=True)]

    def _source(self) -> str:
        """The table, made safe from an earlier column that could pass for an added one."""
        if self.dialect is DUCKDB:
            old = filled((self.dialect.text(name.lower()) for name in self.names), ",")
            kept = f"COLUMNS(lambda name: lower(name) NOT IN {bracketed(old)})"
            return f"FROM {bracketed(select([kept], f'FROM {self.table}'))} AS {SOURCE}"
        first, *others = names = list(map(self.dialect.identifier, self.names))
        ones = bracketed("SELECT " + filled((f"1 AS {name}" for name in names), ","))
        return (
            f"FROM {self.table} AS {SOURCE}\n"
            "-- If the table has an added column already, this stops the query: give a prefix.\n"
            f"JOIN {ones} AS added\n  ON {first} IN {bracketed(filled(others, ','))}"
        )

    def _chain(self, stages: list[Stage], previous: str = "") -> list[str]:
        """The last stage needs no fence in SQLite, whose JSON uses each of its columns once."""
        parts = []
        for stage in stages:
            columns = ["*", *stage.selected()] if previous else stage.selected()
            clauses = [f"FROM {previous}"] if previous else []
            if stage is not stages[-1] or self.dialect.form is not Form.JSON_EACH:
                clauses += self._fence(stage)
            parts.append(named(stage.name, select(columns, *clauses), stage.remark))
            previous = stage.name
        return parts

    def _fence(self, stage: Stage) -> list[str]:
        return [self.dialect.fence] if self.dialect.fence and stage.is_for_all else []

    def _joined(self, stage: Stage) -> str:
        if self.dialect.form is Form.APPLY:
            joined = f"CROSS APPLY {bracketed(select(stage.selected(), *self._fence(stage)))}"
        else:
            values, columns = [], []
            for at, (name, value) in enumerate(stage.columns.items()):
                is_text = name in stage.texts
                values.append(f"CONVERT({value} USING utf8mb4)" if is_text else value)
                columns.append(f"{name} {'BLOB' if is_text else 'DOUBLE'} PATH '$[{at}]'")
            array = "JSON_ARRAY" + bracketed(",\n".join(values))
            table = f"{array},\n'$' COLUMNS {bracketed(filled(columns, ','))}"
            joined = f"CROSS JOIN JSON_TABLE{bracketed(table)}"
        return f"{comment(stage.remark)}{joined} AS {stage.name}"

    def _row_by_row(self, parts: list[str], last: str, answer: list[str], outputs: Outputs) -> str:
        """SQLite has no lateral join, so each row's answer comes out of its subquery as JSON."""
        packed, values = answer[0], ["answer.value"]
        if len(answer) > 1:
            items, paths = answer, [f"$[{at}]" for at in range(len(answer))]
            if len(answer) > 100:  # a function takes 127 arguments
                starts = range(0, len(answer), 100)
                items = [f"json_array({filled(answer[at : at + 100], ',')})" for at in starts]
                paths = [f"$[{at // 100}][{at % 100}]" for at in range(len(answer))]
            packed = f"json_array(json_array({filled(items, ',')}))"
            values = [f"json_extract(answer.value, '{path}')" for path in paths]
        subquery = with_parts(parts, f"SELECT {packed} FROM {last}")
        return select(
            [f"{SOURCE}.*", *self._added(outputs(*values))],
            self._source(),
            f"CROSS JOIN json_each({bracketed(subquery)}) AS answer",
        )
