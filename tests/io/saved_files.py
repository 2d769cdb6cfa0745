"""Small files, and what the readers make of them."""

import io
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from gainratio import GainratioError, GainratioWarning, read_table
from gainratio.cli.main import main
from gainratio.workflow.loading import Reading, load_training


def saved(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def workbook(rows=None, name="t.xlsx", **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, cells in (sheets or {"Sheet1": rows}).items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.save(name)
    return name


def with_column(cells, separator=",", name="t.csv"):
    """A file whose column x has these cells, beside a class."""
    rows = [f'"{cell}"{separator}{"ab"[at % 2]}\n' for at, cell in enumerate(cells)]
    return saved(f"x{separator}y\n" + "".join(rows), name)


def frame_of(path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GainratioWarning)
        return read_table(path, **options)


def columns_of(path, **options):
    return frame_of(path, **options).to_dict(as_series=False)


def training(path, **options):
    return load_training(path, Reading(**options))


def attribute(path, name="x", **options):
    schema = training(path, **options).cases.schema
    return next(each for each in (*schema.attributes, schema.target) if each.name == name)


def refusal(path, **options):
    with pytest.raises(GainratioError) as caught:
        training(path, **options)
    assert "\n" not in str(caught.value)
    return caught.value.message.spelled()


def command(line, status=0):
    """What `gainratio` prints on standard output and standard error."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        assert main(line.split()) == status, err.getvalue()
    return out.getvalue(), err.getvalue()


def scored(line):
    """The table that `gainratio predict` prints, as text."""
    return pl.read_csv(command(f"predict {line}")[0].encode(), infer_schema=False)
