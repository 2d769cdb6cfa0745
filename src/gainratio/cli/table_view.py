"""How a table was read."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from gainratio.cli.terminal import BOLD, DIM, YELLOW, Cell, Line, Span, page_width, table
from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.export.phrases import amount, class_names, counted, file_name, listed, percent
from gainratio.model.schema import Kind
from gainratio.model.wording import label_text, value_text

LISTED_COLUMNS = 25
"""A wider table's columns are named by kind, unless all of them are asked for."""


def table_lines(path: Path, cases: Cases, *, every_column: bool) -> list[Line]:
    schema, weights = cases.schema, cases.class_weights()
    size = counted(cases.n_rows, "row")
    if amount(weights.sum()) != amount(cases.n_rows):
        size += f" that count as {amount(weights.sum())}"
    names = class_names(schema)
    mix = [
        f"{names[c]} {percent(weights[c] / weights.sum())}"
        for c in np.argsort(-weights, kind="stable")
    ]
    lines: list[Line] = [
        [Span(f"Read {file_name(path)}", BOLD), f": {size}"],
        ["Target ", Span(schema.target.name, BOLD), f": {listed(mix)}"],
    ]
    if schema.target.note:
        lines.append(Span(f"  {schema.target.note}", YELLOW))
    brief = not every_column and len(schema.attributes) > LISTED_COLUMNS
    return [*lines, "", *(_by_kind(cases) if brief else _by_column(cases))]


def table_record(path: Path, cases: Cases) -> dict[str, Any]:
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "unknown": _unknown(cases, at),
            "note": column.note,
        }
        for at, column in enumerate(cases.schema.attributes)
    ]
    target = {"target": cases.schema.target.name, "classes": cases.schema.classes}
    return {"file": str(path), "rows": cases.n_rows, **target, "columns": columns}


def _by_column(cases: Cases) -> list[Line]:
    attributes = cases.schema.attributes
    room = max(20, min(60, page_width() - 40 - max((len(a.name) for a in attributes), default=0)))
    rows: list[list[Cell]] = []
    for at, attribute in enumerate(attributes):
        unknown = _unknown(cases, at)
        gaps = percent(unknown / cases.n_rows) if unknown else ""
        if attribute.kind is Kind.IGNORED:
            rows.append([attribute.name, Span("ignored", YELLOW), "", Span(attribute.note, YELLOW)])
            continue
        rows.append([attribute.name, attribute.kind, gaps, Span(_values(cases, at, room), DIM)])
        if attribute.note:
            rows.append(["", "", "", Span(attribute.note, YELLOW)])
    header = ["column", "kind", "unknown", "values"]
    if not any(row[2] for row in rows):
        return table(header[:2] + header[3:], (row[:2] + row[3:] for row in rows), "<<<")
    return table(header, rows, "<<><")


def _by_kind(cases: Cases) -> list[Line]:
    attributes, room = cases.schema.attributes, page_width() - 35
    kinds = [
        [
            f"{count:,}",
            kind,
            Span(listed([a.name for a in attributes if a.kind is kind], room), DIM),
        ]
        for kind, count in Counter(attribute.kind for attribute in attributes).most_common()
    ]
    noted: dict[str, list[str]] = {}
    for attribute in attributes:
        if attribute.note:
            noted.setdefault(attribute.note, []).append(attribute.name)
    notes = [Span(f"  {listed(names)}: {note}", YELLOW) for note, names in noted.items()]
    return [*table(["columns", "kind", "names"], kinds, "><<"), *notes]


def _unknown(cases: Cases, attribute: int) -> int | None:
    column = cases.columns[attribute]
    if column is None:
        return None
    gaps = np.isnan(column) if column.dtype.kind == "f" else column == UNKNOWN_CODE
    return int(np.count_nonzero(gaps))


def _values(cases: Cases, at: int, room: int) -> str:
    attribute, column = cases.schema.attributes[at], cases.column(at)
    if attribute.is_categorical:
        return listed([label_text(value) for value in attribute.values], room)
    ends = np.fmin.reduce(column), np.fmax.reduce(column)
    if np.isnan(ends[0]):
        return ""
    if attribute.kind is Kind.NUMBER:
        return " to ".join(f"{end:.0f}" if 1e5 < abs(end) < 1e15 else f"{end:g}" for end in ends)
    return " to ".join(value_text(attribute, end) for end in ends)
