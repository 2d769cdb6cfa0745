"""C4.5 files as a table, so that every option and command applies to them too."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from gainratio.data.cases import UNKNOWN_CODE, Column
from gainratio.errors import GainratioError
from gainratio.io.c45_data import Parser
from gainratio.io.c45_names import Names, parse_names
from gainratio.io.source import Source
from gainratio.io.table import Table
from gainratio.model.schema import Attribute, Kind


def c45_batches(declarations: Source, cases: Source, *, parse: bool) -> Iterator[Table]:
    """Checked and typed if `parse`; else each value as text, whether it is declared or not."""
    try:
        names = parse_names(declarations)
    except GainratioError as error:
        # Many published .names files are only prose.
        raise GainratioError(f"{error} (--separator , reads {cases.name} as CSV)") from None
    declared = {column.name: column for column in names.columns}
    as_text = {name for name in declared if not parse or declared[name].kind is Kind.IGNORED}
    columns = tuple(
        Attribute(name, Kind.CATEGORY) if name in as_text else declared[name] for name in declared
    )
    limits = {**names.limits, **dict.fromkeys(as_text, math.inf)}
    layout = Names(columns, names.target, limits)
    costs = Path(declarations.name.removesuffix(".gz")).with_suffix(".costs")
    notices = (f"{costs} is not read: C5.0's costs files are not supported",)
    template = Table(
        cases.name,
        pl.DataFrame(schema=dict.fromkeys(declared, pl.String)),
        np.arange(0),
        "case",
        declared,
        names.columns[names.target].name,
        notices=notices if parse and costs.exists() else (),
    )
    parser, start = Parser(cases, layout, needs_class=False), 1
    if parse:
        parts = [np.concatenate(part) for part in zip(*parser.batches(), strict=True)]
        batches = iter([parts] if parts else [])
    else:
        batches = parser.batches()
    for batch in batches:
        frame = pl.DataFrame(
            _series(attribute, column, attribute.name in as_text)
            for attribute, column in zip(parser.attributes(), batch, strict=True)
        )
        yield replace(template, frame=frame, numbers=np.arange(start, start + frame.height))
        start += frame.height
        parser.forget_values()
    if start == 1:
        yield template


def _series(attribute: Attribute, column: Column, as_text: bool) -> pl.Series:
    if attribute.is_continuous:
        values = pl.Series(attribute.name, column, nan_to_null=True)
        return values.cast(pl.Int32).cast(pl.Date) if attribute.kind is Kind.DATE else values
    labels = [str(value) for value in attribute.values]
    choices = pl.Series(attribute.name, [*labels, None], pl.String if as_text else pl.Enum(labels))
    return choices.gather(np.where(column == UNKNOWN_CODE, len(labels), column))
