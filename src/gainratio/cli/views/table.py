"""How a table was read."""

from collections import Counter
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np

from gainratio.cli.terminal import (
    BOLD,
    DIM,
    YELLOW,
    Cell,
    Line,
    Span,
    on_terminal,
    page_width,
    table,
)
from gainratio.data.cases import Overview
from gainratio.model.schema import Kind
from gainratio.model.wording import (
    amount,
    class_names,
    counted,
    file_name,
    label_text,
    listed,
    percent,
    value_text,
)

LISTED_COLUMNS = 25
"""A wider table's columns are named by kind, unless all of them are asked for."""
SPARSE_VALUES, SPARSE_ROWS_PER_VALUE = 50, 5
SPARSE_NOTE = "few rows for each value, which can crowd out better tests (compare with --ignore)"


def table_lines(path: Path, read: Overview, *, every_column: bool) -> list[Line]:
    schema, weights = read.schema, read.class_weights
    size = counted(read.n_rows, "row")
    if amount(weights.sum()) != amount(read.n_rows):
        size += f" that count as {amount(weights.sum())}"
    names = class_names(schema)
    mix = [
        f"{names[c]} {percent(weights[c] / weights.sum())}"
        for c in np.argsort(-weights, kind="stable")
    ]
    room = max(60, page_width() - len(f"Target {schema.target.name}:  and 999 more"))
    lines: list[Line] = [
        [Span(f"Read {file_name(path)}", BOLD), f": {size}"],
        ["Target ", Span(schema.target.name, BOLD), f": {listed(mix, room)}"],
    ]
    if schema.target.note:
        lines.append(Span(f"  {schema.target.note}", YELLOW))
    brief = not every_column and len(schema.attributes) > LISTED_COLUMNS
    return [*lines, "", *(_by_kind(read) if brief else _by_column(read))]


def table_record(path: Path, read: Overview) -> dict[str, Any]:
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "unknown": None if column.kind is Kind.IGNORED else int(read.n_unknown[at]),
            "note": "; ".join(_notes(read, at)),
        }
        for at, column in enumerate(read.schema.attributes)
    ]
    target = {"target": read.schema.target.name, "classes": read.schema.classes}
    return {"file": str(path), "rows": read.n_rows, **target, "columns": columns}


def _by_column(read: Overview) -> list[Line]:
    attributes = read.schema.attributes
    room = max(20, min(60, page_width() - 40 - max((len(a.name) for a in attributes), default=0)))
    rows: list[list[Cell]] = []
    for at, attribute in enumerate(attributes):
        unknown = int(read.n_unknown[at])
        gaps = percent(unknown / read.n_rows) if unknown else ""
        notes = [Span(line, YELLOW) for note in _notes(read, at) for line in _wrapped(note, room)]
        if attribute.kind is Kind.IGNORED:
            reason = notes.pop(0) if notes else ""
            rows.append([attribute.name, Span("ignored", YELLOW), "", reason])
        else:
            kind = "ordered" if attribute.is_ordered else attribute.kind
            rows.append([attribute.name, kind, gaps, Span(_values(read, at, room), DIM)])
        rows.extend(["", "", "", note] for note in notes)
    header = ["column", "kind", "unknown", "values"]
    if not any(row[2] for row in rows):
        return table(header[:2] + header[3:], (row[:2] + row[3:] for row in rows), "<<<")
    return table(header, rows, "<<><")


def _wrapped(note: str, room: int) -> list[str]:
    """A terminal would break it inside a word, and go on under the columns' names."""
    if not on_terminal():
        return [note]
    return wrap(note, room + len(" and 999 more"), break_long_words=False, break_on_hyphens=False)


def _by_kind(read: Overview) -> list[Line]:
    attributes, room = read.schema.attributes, page_width() - 35
    kinds: list[list[Cell]] = [
        [
            f"{count:,}",
            kind,
            Span(listed([a.name for a in attributes if a.kind is kind], room), DIM),
        ]
        for kind, count in Counter(attribute.kind for attribute in attributes).most_common()
    ]
    noted: dict[str, list[str]] = {}
    for at, attribute in enumerate(attributes):
        for note in _notes(read, at):
            noted.setdefault(note, []).append(attribute.name)
    notes = [Span(f"  {listed(names)}: {note}", YELLOW) for note, names in noted.items()]
    return [*table(["columns", "kind", "names"], kinds, "><<"), *notes]


def _notes(read: Overview, at: int) -> list[str]:
    attribute = read.schema.attributes[at]
    n_values, n_known = len(attribute.values), read.n_rows - read.n_unknown[at]
    sparse = n_values >= SPARSE_VALUES and n_known < SPARSE_ROWS_PER_VALUE * n_values
    return [note for note in (attribute.note, SPARSE_NOTE if sparse else "") if note]


def _values(read: Overview, at: int, room: int) -> str:
    attribute = read.schema.attributes[at]
    if attribute.is_categorical:
        return listed([label_text(value) for value in attribute.values], room)
    ends = read.least[at], read.greatest[at]
    if np.isnan(ends[0]):
        return ""
    if attribute.kind is Kind.NUMBER:
        return " to ".join(f"{end:.0f}" if 1e5 < abs(end) < 1e15 else f"{end:g}" for end in ends)
    return " to ".join(value_text(attribute, end) for end in ends)
