"""Any supported file as a table, whole or in batches.

Polars is imported only where it is used, as the classic commands load this package without it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gainratio.errors import GainratioError, Setting
from gainratio.io.parts import find_files, is_in_parts
from gainratio.io.source import Source

if TYPE_CHECKING:
    from gainratio.io.reading import Reading
    from gainratio.io.table import Table
    from gainratio.model.schema import Schema

_C45_SUFFIXES = (".names", ".data", ".test", ".cases")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMAT = re.compile(
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{[]|<(?i:\?xml|!doctype|html|table))'  # JSON and markup
    rb"|%PDF-|SQLite format|ARROW1|BZh.1AY|\xfd7zXZ|\x28\xb5\x2f\xfd"
)
_ARFF_START = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)


def whole_table(source: Source, reading: Reading, schema: Schema | None = None) -> Table:
    """Read a file for learning or measuring, without the columns and rows that are not data."""
    from gainratio.io.formats.header import tidied

    table = joined(list(_batches(source, reading, schema, to_train=schema is None)))
    table = table if table.declared else tidied(table)
    if not table.frame.height:
        raise GainratioError(f"{table.file} has no rows of data")
    layout = {**source.layout, **table.layout}
    return replace(table, layout=layout, notices=source.notices + table.notices)


def batches(source: Source, reading: Reading, schema: Schema | None) -> Iterator[Table]:
    """Read at least one batch, all with the same columns and types. Text stays as it is."""
    from gainratio.io.formats.header import without_repeated_header

    for table in _batches(source, reading, schema, to_train=False):
        table = table if table.declared else without_repeated_header(table)
        yield replace(table, notices=source.notices + table.notices)


def _batches(
    source: Source, reading: Reading, schema: Schema | None, *, to_train: bool
) -> Iterator[Table]:
    if pair := c45_files(source, reading):
        from gainratio.io.formats.c45.table import c45_batches

        yield from c45_batches(*pair, typed=to_train)
        return
    has_parts = is_in_parts(source.path)
    head = b"" if has_parts else source.head()
    is_workbook = head.startswith(_WORKBOOK_MAGIC)
    if reading.sheet is not None and schema is None and not is_workbook:
        raise GainratioError(Setting("sheet"), f" is for workbooks, and {source.name} is not one")
    if is_workbook:
        from gainratio.io.formats.excel import read_sheet

        yield read_sheet(source, reading, schema)
    elif has_parts or source.suffix == ".parquet" or re.match(rb"PAR1[\x00-\x08\x15]", head):
        from gainratio.io.formats.parquet import parquet_batches

        files = find_files(source.path) if has_parts else [source]
        yield from parquet_batches(source.name, files, whole=to_train)
    elif source.suffix == ".arff" or _ARFF_START.match(head):
        from gainratio.io.formats.arff import arff_batches

        yield from arff_batches(source)
    elif _OTHER_FORMAT.match(head):
        raise GainratioError(
            f"{source.name} is not a table in CSV, TSV, Excel, Parquet, ARFF or C4.5 format"
        )
    else:
        from gainratio.io.formats.delimited import delimited_batches

        yield from delimited_batches(source, reading, schema)


def c45_files(source: Source, reading: Reading) -> tuple[Source, Source] | None:
    """Find the names file and the file of cases, if the source is one of them, or their stem."""
    from gainratio.io.formats.c45 import stem_file

    if reading.separator is not None or reading.header_row is not None:
        return None
    is_member = source.suffix in _C45_SUFFIXES
    if not is_member and source.path.is_file():
        return None
    stem = str(Path(source.name.removesuffix(".gz")).with_suffix("")) if is_member else source.name
    names = replace(stem_file(stem, ".names", reading.encoding), schema=source.schema)
    if not names.path.exists():
        return None
    has_cases = is_member and source.suffix != ".names"
    cases = source if has_cases else stem_file(stem, ".data", reading.encoding)
    return names, replace(cases, schema=source.schema)


def joined(tables: Sequence[Table]) -> Table:
    import polars as pl

    repeats = [table.repeats for table in tables if table.repeats is not None]
    return replace(
        tables[-1],
        frame=pl.concat([table.frame for table in tables]),
        numbers=np.concatenate([table.numbers for table in tables]),
        repeats=np.concatenate(repeats) if repeats else None,
    )
