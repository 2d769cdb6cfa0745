"""What a file's columns hold: found from a training file, or read as a model says."""

from collections.abc import Iterator
from contextlib import contextmanager

from gainratio.io.table import Table
from gainratio.parsing.quantities import CellError


@contextmanager
def locating_errors(table: Table) -> Iterator[None]:
    """Add the file, row and column to an error about a cell."""
    try:
        yield
    except CellError as error:
        raise table.fault(error.column, error.faulty, error.message) from None
