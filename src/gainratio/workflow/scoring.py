"""Scoring a file of any size: its own columns, then the prediction and the probabilities."""

import codecs
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gainratio._runtime.threads import Workers
from gainratio.io.formats import batches
from gainratio.io.formats.header import empty_rows
from gainratio.io.inference.by_schema import SchemaReader
from gainratio.io.reading import Reading
from gainratio.io.source import Source, opened
from gainratio.io.table import BATCH_CELLS, Table
from gainratio.io.write import CsvStyle, plain_types, with_types, write_batches
from gainratio.model.fitted import Model
from gainratio.model.wording import counted, label_text, output_names
from gainratio.predict.probabilities import probabilities

_TYPED_OUTPUTS = (".parquet", ".xlsx")
_DECIMAL_POINT = r"^[^.,]*\d\.(\d\d?|\d{4,})\D*$"


def score_file(
    model: Model, path: str | Path, output: Path | None, reading: Reading, workers: Workers
) -> list[str]:
    """Write to `output`, or as CSV to standard output, and return the notices."""
    reader = SchemaReader(model.schema, reading)
    notices: dict[str, None] = {}
    suffix = Path(output or "").suffix.lower()
    # Many classes make the output far wider than the input.
    most_rows = max(1, 4 * BATCH_CELLS // len(model.schema.classes))

    def tables(source: Source) -> Iterator[Table]:
        return map(reader.by_name, batches(source, reading, model.schema))

    def frames(source: Source, read: Iterator[Table]) -> Iterator[pl.DataFrame]:
        empty, n_empty_rows = None, 0
        is_typed = suffix in _TYPED_OUTPUTS
        types = plain_types(tables(source), with_gaps=suffix == ".xlsx") if is_typed else {}

        def scored(table: Table) -> pl.DataFrame:
            frame = with_types(table.as_written(), types).rename(table.headings, strict=False)
            return frame.hstack(_outputs(model, reader, table, workers))

        for table in read:
            notices.update(dict.fromkeys(table.notices))
            empty = table if empty is None and not table.frame.height else empty
            n_empty_rows += int(empty_rows(table).sum())
            for start in range(0, table.frame.height, most_rows):
                yield scored(table.part(start, most_rows))
        if n_empty_rows:
            count = counted(n_empty_rows, "empty row")
            notices[f"{source.name}: {count} kept, and scored with every value unknown"] = None
        # Held back so that a fault in the first rows leaves nothing on standard output.
        if empty is not None:
            yield scored(empty)

    with opened(path, reading.encoding) as source:
        read = tables(source)
        first = next(read)
        style = _style_of(source, first) if suffix == ".csv" and first.is_untyped else None
        write_batches(frames(source, chain([first], read)), output, style)
    return [*notices, *reader.notices()]


def _style_of(source: Source, table: Table) -> CsvStyle:
    """Choose the style of CSV that the spreadsheet which saved the file can open."""
    # Excel takes UTF-8 for the machine's code page, unless it has a byte-order mark.
    is_marked = source.head().startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE))
    needs_mark = is_marked or bool(source.notices or source.stated_encoding not in (None, "utf-8"))
    if not table.points_in_doubt:
        return CsvStyle(include_bom=needs_mark)
    cells = pl.concat(table.frame.head(200).get_columns())
    has_points = cells.str.contains(_DECIMAL_POINT).sum() > cells.str.contains(r"\d,\d").sum()
    return CsvStyle(";", not has_points, needs_mark)


def _outputs(model: Model, reader: SchemaReader, table: Table, workers: Workers) -> list[pl.Series]:
    rows = reader.rows(table, model.predictor.used_attributes)
    shares = probabilities(model, rows, workers)
    chosen = model.decide(shares)
    classes = model.schema.classes
    is_one_type = len(set(map(type, classes))) == 1
    labels = pl.Series(classes if is_one_type else list(map(label_text, classes)))
    columns: list[Any] = [labels.gather(chosen), shares[np.arange(len(chosen)), chosen], *shares.T]
    names = output_names(classes, table.frame.columns)
    return [pl.Series(name, column) for name, column in zip(names, columns, strict=True)]
