"""Where the cells lie in a block of delimited text, found without parsing it."""

from functools import cached_property

import numpy as np
import polars as pl

from gainratio.io.source import positions_of
from gainratio.model.numeric import Flags, Longs

_CACHED_BYTES = 1 << 17
"""Several passes over this much text stay in the processor's cache."""


class Layout:
    def __init__(self, block: bytes, separator: str) -> None:
        self._block, self._separator = block, separator
        self._codes = np.frombuffer(block, np.uint8)
        self._quotes = positions_of(block, '"') if b'"' in block else np.arange(0)

    @property
    def has_stray_quotes(self) -> bool:
        """Any that are not around a cell, as in 5" disk. The rest of this class assumes none."""
        is_edge = np.zeros(256, bool)
        is_edge[list(f'{self._separator}\n"'.encode())] = True
        # Before the first byte comes the last, which is a line feed.
        before, after = self._codes[self._quotes[::2] - 1], self._codes[self._quotes[1::2] + 1]
        return len(before) != len(after) or not (is_edge[before].all() and is_edge[after].all())

    @property
    def may_have_dittos(self) -> bool:
        """Whether two quotes on different lines could each be a whole cell."""
        separator, feed = ord(self._separator), ord("\n")
        first = self._codes[1:][self._quotes[::2]]
        opens, closes = self._quotes.reshape(-1, 2)[(first == separator) | (first == feed)].T
        first, last = self._codes[opens + 1], self._codes[closes - 1]
        are_lone = (last == separator) | ((last == feed) & (first == separator))
        pairs = zip(opens[are_lone].tolist(), closes[are_lone].tolist(), strict=True)
        return any(self._block.find(b"\n", start, end) >= 0 for start, end in pairs)

    @property
    def widths(self) -> Longs:
        """The number of cells in each row."""
        separators = self._outside_quotes(self._separator)
        return np.diff(np.searchsorted(separators, self._ends), prepend=0) + 1

    @property
    def is_blank(self) -> Flags:
        return np.diff(self._ends, prepend=-1) == 1

    def count_zero_padded(self) -> int:
        """The runs of digits like 007 that follow a separator, a quote or white space."""
        count = int(self._block[:1] == b"0" and self._block[1:2].isdigit())
        for start in range(0, len(self._codes), _CACHED_BYTES):
            codes = self._codes[start : start + _CACHED_BYTES + 2]
            opens = (codes[:-2] <= ord('"')) | (codes[:-2] == ord(self._separator))
            is_padded = opens & (codes[1:-1] == ord("0")) & (codes[2:] - ord("0") < 10)
            count += int(np.count_nonzero(is_padded))
        return count

    def count_zero_padded_in(self, cells: pl.Series) -> int:
        """The same count, in one column of the block."""
        opener = rf'[\x00-"\x{ord(self._separator):02x}]'
        return int(cells.str.count_matches(f"(?:^|{opener})0[0-9]").sum())

    @cached_property
    def _ends(self) -> Longs:
        return self._outside_quotes("\n")

    def _outside_quotes(self, character: str) -> Longs:
        places = positions_of(self._block, character)
        if not len(self._quotes):
            return places
        return places[np.searchsorted(self._quotes, places) % 2 == 0]
