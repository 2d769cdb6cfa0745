"""What is told about new rows whose values a model cannot use, in Python and in the commands."""

from collections.abc import Iterable, Iterator

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Column, Rows
from gainratio.data.columns import Coded, as_label
from gainratio.model.schema import Attribute
from gainratio.model.wording import counted, label_text, shown
from gainratio.parsing import missing
from gainratio.parsing.folding import folded

_LEAST_BLANK_ROWS = 2
"""A gap in a lone row is no sign that its column was lost."""


class Mismatches:
    """Counts, over any number of batches, the unseen values and the wholly blank columns."""

    def __init__(self) -> None:
        self._unseen: dict[str, tuple[int, object]] = {}
        self._attributes: dict[str, Attribute] = {}
        self._blank_rows: dict[str, int] = {}
        self._filled: set[str] = set()

    def add_unseen(self, attribute: Attribute, count: int, example: object) -> None:
        earlier, first = self._unseen.get(attribute.name, (0, example))
        self._unseen[attribute.name] = earlier + count, first
        self._attributes[attribute.name] = attribute
        self._filled.add(attribute.name)

    def add_columns(self, rows: Rows, attributes: Iterable[int]) -> None:
        for at in attributes:
            self.add_column(rows.schema.attributes[at], rows.column(at))

    def add_column(self, attribute: Attribute, column: Column) -> None:
        """Look whether an encoded column has any known value."""
        if attribute.name in self._filled or not len(column):
            return
        if attribute.is_categorical:
            is_blank = column[0] == UNKNOWN_CODE and column.max() == UNKNOWN_CODE
        else:
            is_blank = column[0] != column[0] and np.isnan(column).all()
        if is_blank:
            self._blank_rows[attribute.name] = self._blank_rows.get(attribute.name, 0) + len(column)
        else:
            self._filled.add(attribute.name)

    def add_values(self, attribute: Attribute, coded: Coded, column: Column) -> None:
        """Count the values of a categorical column that its encoding, `column`, has as unknown."""
        if column.min(initial=0) != UNKNOWN_CODE:
            return
        lost = np.bincount(coded.codes[column == UNKNOWN_CODE] + np.intp(1))[1:]
        for code in lost.nonzero()[0].tolist():
            self.add_lost(attribute, coded.values[code], int(lost[code]))

    def add_lost(self, attribute: Attribute, value: object, count: int) -> None:
        """Count a value that has no code, unless it is a way to write a gap."""
        if (label := as_label(value)) is None:
            return
        text = label_text(label)
        if text.strip() not in missing.ALWAYS and text not in attribute.reading.get("unknown", ()):
            self.add_unseen(attribute, count, text)

    def unseen(self) -> dict[str, tuple[int, str]]:
        """By column, the count of unseen values, and the first as it is shown."""
        return {name: (count, shown(first)) for name, (count, first) in self._unseen.items()}

    def notices(self) -> Iterator[tuple[str, str]]:
        """Each notice, after the name of its attribute."""
        for name, (count, example) in self._unseen.items():
            finding = f"{counted(count, 'value')} never seen in training"
            outcome = f"counted as unknown{_respelling_hint(self._attributes[name], example)}"
            yield name, f"{name!r}: {finding}, such as {shown(example)}, {outcome}"
        for name, n_rows in self._blank_rows.items():
            if name not in self._filled and n_rows >= _LEAST_BLANK_ROWS:
                yield name, f"{name!r}: blank in all {n_rows:,} rows, counted as unknown"


def _respelling_hint(attribute: Attribute, cell: object) -> str:
    """Frames are matched exactly, as exported code matches, so a near miss is pointed out."""
    form = folded(str(cell))
    alike = [each for each in attribute.values if isinstance(each, str) and folded(each) == form]
    return f"; if it means {shown(alike[0])}, spell it so" if len(alike) == 1 else ""
