"""Misclassification costs from a file: C5.0's own, or a table."""

import re
from collections.abc import Iterator
from pathlib import Path

from gainratio.data.costs import checked_cost, class_code, usual_costs
from gainratio.errors import GainratioError
from gainratio.io.formats import batches, c45_files, joined
from gainratio.io.formats.c45 import stem_file
from gainratio.io.formats.c45.names import fields, name_of
from gainratio.io.reading import Reading
from gainratio.io.source import Source, opened
from gainratio.io.table import Table
from gainratio.model.numeric import Floats
from gainratio.model.schema import Schema
from gainratio.model.wording import label_text, shown
from gainratio.parsing.folding import folded
from gainratio.parsing.numbers import plain_number
from gainratio.parsing.quantities import as_numbers

COLUMNS = ("true", "predicted", "cost")
_C5_ENTRY = re.compile(rb"^[^|\r\n]*,[^|\r\n]*:\s*[-\d.]+\s*(\||$)", re.MULTILINE)

Entry = tuple[str, object, object, object]
"""Where it stands, the true class, the predicted class and the cost."""


def costs_beside(data: Path, reading: Reading) -> Path | None:
    """`stem.costs`, if the data is in C4.5's files and has one."""
    if not (files := c45_files(Source(data, str(data)), reading)):
        return None
    stem = Path(files[0].name.removesuffix(".gz")).with_suffix("")
    path = stem_file(stem, ".costs").path
    return path if path.exists() else None


def read_costs(path: Path, schema: Schema) -> Floats:
    """The matrix of costs, by true class, then predicted class."""
    matrix, given = usual_costs(schema), dict[tuple[int, int], float]()
    with opened(path) as source:
        head = source.head().replace(b"\0", b"")  # as UTF-16 has them
        is_c5 = source.suffix == ".costs" or _C5_ENTRY.search(head)
        entries = list(_c5_entries(source) if is_c5 else _table_entries(source))
    for where, true, predicted, cell in entries:
        try:
            pair, cost = (_code(schema, true), _code(schema, predicted)), checked_cost(cell)
            if given.setdefault(pair, cost) != cost:
                raise GainratioError(f"this pair of classes already costs {given[pair]:g}")
        except GainratioError as error:
            raise GainratioError(f"{source.name}, {where}: ", error.message) from None
        matrix[pair] = cost
    return matrix


def _c5_entries(source: Source) -> Iterator[Entry]:
    for number, line in enumerate(source.lines(), 1):
        if parts := list(fields(line)):
            if [mark for _, mark in parts] not in ([",", ":", ""], [",", ":", "."]):
                raise GainratioError(
                    f"{source.name}, line {number}: {shown(line.strip())} is not "
                    "'predicted class, true class: cost'"
                )
            predicted, true, cost = (name_of(text) for text, _ in parts)
            value = plain_number(cost)
            yield f"line {number}", true, predicted, cost if value is None else value


def _table_entries(source: Source) -> Iterator[Entry]:
    table = joined(list(batches(source, Reading(), None)))
    true, predicted, cost = map(table.find, COLUMNS)
    if not (true and predicted and cost):
        raise GainratioError(
            f"{source.name} needs the columns true, predicted and cost, "
            "or else lines of 'predicted class, true class: cost'"
        )
    rows = table.frame.select(true, predicted, cost).rows()
    if all(set(row) == {None} for row in rows):
        raise GainratioError(f"{source.name} has no costs")
    for number, row, value in zip(table.numbers, rows, _numbers(table, cost), strict=True):
        if set(row) != {None}:
            true, predicted, text = ("" if cell is None else cell for cell in row)
            yield f"{table.unit} {number}", true, predicted, text if value is None else value


def _numbers(table: Table, column: str) -> list[float | None]:
    """The costs, with either decimal mark, and perhaps a currency."""
    quantity = as_numbers(table.frame[column].cast(str), (), None)
    if quantity.doubtful.any() and (quantity.has_commas or table.points_in_doubt):
        cause = "is ambiguous; write it without a thousands separator, or with a fourth decimal"
        raise table.fault(column, quantity.doubtful, cause)
    return quantity.values.to_list()


def _code(schema: Schema, name: object) -> int:
    """The code of a class, whose name may differ in case and spaces, as in the data file."""
    if isinstance(name, str):
        alike = [c for c in schema.classes if folded(label_text(c)) == folded(name)]
        name = alike[0] if len(alike) == 1 else name.strip()
    return class_code(schema, name)
