"""Scoring a file of any size: its own columns, then the prediction and the probabilities."""

import codecs
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Rows
from gainratio.export.reasons import reason_columns
from gainratio.export.segments import never_a_formula
from gainratio.io.formats import batches
from gainratio.io.formats.header import empty_rows
from gainratio.io.inference.by_schema import SchemaReader
from gainratio.io.reading import Reading
from gainratio.io.source import Source, opened
from gainratio.io.table import BATCH_CELLS, Table
from gainratio.io.write import CsvStyle, plain_types, require_sheet_room, with_types, write_batches
from gainratio.model.fitted import Model
from gainratio.model.wording import counted, label_text, output_names
from gainratio.predict.probabilities import probabilities

_TYPED_OUTPUTS = (".parquet", ".xlsx")
_DECIMAL_POINT = r"^[^.,]*\d\.(\d\d?|\d{4,})\D*$"


def score_file(
    model: Model,
    path: str | Path | Source,
    output: Path | None,
    reading: Reading,
    workers: Workers,
    n_reasons: int = 0,
) -> list[str]:
    """Write to `output`, or as CSV to standard output, and return the notices."""
    reader = SchemaReader(model.schema, reading)
    notices: dict[str, None] = {}
    suffix = Path(output or "").suffix.lower()
    # Many classes make the output far wider than the input.
    most_rows = max(1, 4 * BATCH_CELLS // (len(model.schema.classes) + 2 * n_reasons))

    def tables(source: Source) -> Iterator[Table]:
        return map(reader.by_name, batches(source, reading, model.schema))

    def frames(source: Source, read: Iterator[Table]) -> Iterator[pl.DataFrame]:
        empty, n_empty_rows = None, 0
        is_typed = suffix in _TYPED_OUTPUTS
        types = plain_types(tables(source), with_gaps=suffix == ".xlsx") if is_typed else {}

        def scored(table: Table) -> pl.DataFrame:
            is_between_sheets = suffix == ".xlsx" and table.sheet_rows
            frame = table.as_in_sheet() if is_between_sheets else table.as_written()
            frame = frame if is_typed else table.with_error_cells(frame)
            frame = with_types(frame, types).rename(table.headings, strict=False)
            # One part's output goes into folders of the same names.
            frame = frame.drop(*source.folder_cells)
            rows = reader.rows(table, model.predictor.used_attributes)
            added = _outputs(
                model, rows, table.frame.columns, n_reasons, workers, is_csv=not is_typed
            )
            return frame.hstack(added)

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

    given = (
        nullcontext(path)
        if isinstance(path, Source)
        else opened(path, reading.encoding, model.schema)
    )
    with given as source:
        read = tables(source)
        first = next(read)
        if suffix == ".xlsx":  # counting takes a moment, and writing takes minutes
            width = first.frame.width + len(output_names(model.schema.classes, [])) + 2 * n_reasons
            require_sheet_room(0, width)
            for n_rows in accumulate(table.frame.height for table in tables(source)):
                require_sheet_room(n_rows, width)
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


def _outputs(
    model: Model, rows: Rows, taken: list[str], n_reasons: int, workers: Workers, *, is_csv: bool
) -> list[pl.Series]:
    shares = probabilities(model, rows, workers)
    chosen = model.decide(shares)
    classes = model.schema.classes
    is_one_type = len(set(map(type, classes))) == 1
    labels = pl.Series(classes if is_one_type else list(map(label_text, classes)))
    columns: list[Any] = [labels.gather(chosen), shares[np.arange(len(chosen)), chosen], *shares.T]
    names = output_names(classes, taken)
    outputs = [pl.Series(name, column) for name, column in zip(names, columns, strict=True)]
    if not n_reasons:
        return outputs
    reasons = pl.DataFrame(reason_columns(model, rows, chosen, n_reasons, taken, workers))
    if is_csv:
        reasons = reasons.with_columns(never_a_formula(pl.col(pl.String)))
    return outputs + reasons.get_columns()
