"""A frame's column of text that spells numbers or dates, read by the code that reads files.

Polars is imported only once a column's first values call for it.
"""

import re
from typing import Any

import numpy as np

from gainratio.data.columns import Coded, Raw, plain
from gainratio.data.infer import infer_attribute
from gainratio.data.tables import read_column
from gainratio.errors import GainratioError, Setting
from gainratio.model.schema import Attribute
from gainratio.parsing.clock import may_be_clock
from gainratio.parsing.dates import may_be_date
from gainratio.parsing.missing import is_gap_among_quantities
from gainratio.parsing.numbers import may_be_number

_FIRST_VALUES = 12
_DIGIT = re.compile(r"\d")
_CATEGORY_TYPE = re.compile("categor|dictionary", re.IGNORECASE)
_PARAMETERS = {"numeric": "numeric_features", "categorical": "categorical_features"}


def read_as_in_file(
    name: str, column: Any, coded: Coded, is_numeric: bool
) -> tuple[Attribute, Raw] | None:
    """The column's attribute and its numbers or times, or None if a file's would be text too."""
    if not (is_numeric or _may_be_quantities(coded)):
        return None
    dtype = getattr(column, "dtype", getattr(column, "type", ""))
    if not is_numeric and _CATEGORY_TYPE.match(str(dtype)):
        return None
    cells = coded.values if coded.texts else list(map(plain, coded.values))
    if not (coded.texts or is_numeric or str in map(type, cells)):
        return None
    return _typed(name, cells, coded, is_numeric)


def _may_be_quantities(coded: Coded) -> bool:
    if coded.declared:
        return False
    first = coded.values[:_FIRST_VALUES]
    if not coded.texts:
        first = [str(cell) for cell in map(plain, first) if cell is not None]
    if not _DIGIT.search("".join(first)):
        return False
    known = [text for text in first if not is_gap_among_quantities(text)]
    alike = sum(may_be_number(text) or may_be_date(text) or may_be_clock(text) for text in known)
    return 5 * alike >= len(known)


def _typed(name: str, cells: Any, coded: Coded, is_numeric: bool) -> tuple[Attribute, Raw] | None:
    import polars as pl

    from gainratio.io.inference.kinds import typed_columns
    from gainratio.io.reading import Reading
    from gainratio.io.table import Table

    class FrameColumn(Table):
        def fault(self, column: str, faulty: pl.Series, *cause: str | Setting) -> GainratioError:
            cell = self.frame[column].filter(faulty)[0]
            return GainratioError(f"has {cell!r}, which ", *_for_estimators(name, cause))

    texts = list(cells) if coded.texts else [None if c is None else str(c) for c in cells]
    # UNKNOWN_CODE counts from the end.
    column = pl.Series("column", [*texts, None], pl.String).gather(coded.codes.astype(np.int64))
    table = FrameColumn("the table", column.to_frame(), np.arange(len(column)))
    reading = Reading(numeric=("column",) if is_numeric else (), keep_spellings=("column",))
    typed = typed_columns(table, reading, None)["column"]
    if not (typed.values.dtype.is_numeric() or typed.values.dtype.is_temporal()):
        return None
    raw = read_column(typed.values)
    return Attribute(name, infer_attribute(name, raw).kind, reading=typed.reading), raw


def _for_estimators(name: str, cause: tuple[str | Setting, ...]) -> list[str | Setting]:
    """Respell a file reader's hints as parameters, or else say whose options they are."""
    parts = list(GainratioError(*cause).message.parts)
    settings = [part for part in parts if isinstance(part, Setting)]
    if others := [setting for setting in settings if setting.name not in _PARAMETERS]:
        parts += [" (", Setting(others[0].name), " is an option of gainratio.read_table; "]
        parts += ["or convert the column)"]
    return [
        Setting(_PARAMETERS[part.name], [name])
        if isinstance(part, Setting) and part.name in _PARAMETERS
        else part
        for part in parts
    ]
