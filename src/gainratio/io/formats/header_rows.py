"""Headers of several rows: groups above the names, and units, questions or types below them."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from gainratio.errors import GainratioError, Setting
from gainratio.model.wording import shown
from gainratio.parsing.folding import folded
from gainratio.parsing.missing import is_gap_among_quantities as is_gap
from gainratio.parsing.numbers import may_be_number

Row = Sequence[str]

QUANTITY = re.compile(r"[-+]?[.,]?\d[\d.,:/ -]*([eE][-+]?\d+)?")
MOST_HEADER_ROWS = 5
YEAR = re.compile(r"(19|20)\d\d")
_MOST_INDEX_LEVELS = 10
_TELLING_ROWS = 60
_LEAST_REPEATING_ROWS = 8
_CODE = re.compile(r"(?i:[vqxcaf]|var|col|column|field|item)?[ _]?\d+([._]\d+)?")
_ORANGE_TYPE = re.compile(r"[dcst]?|discrete|continuous|string|text|time|\S+( \S+)+")
_ORANGE_ROLE = re.compile(r"[cmiw]?|class|meta|ignore|weight")
_ORANGE_WORDS = {"discrete", "continuous", "class", "meta", "ignore", "weight"}


def columns_under(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Pair each known cell with the known cells under it."""
    others = [other for other in below[:_TELLING_ROWS] if other != row]
    return [
        (cell, [other[at] for other in others if at < len(other) and not is_gap(other[at])])
        for at, cell in enumerate(row[:100])
        if not is_gap(cell)
    ]


def are_quantities(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(QUANTITY.fullmatch(cell)) for cell in cells) > len(cells)


def is_comment(row: Row) -> bool:
    return bool(row) and bool(re.match(r"#+(\s|-|$)", row[0])) and not any(row[1:])


def header_end(file: str, rows: Sequence[Row], start: int, known: Collection[str] | None) -> int:
    """Find the row after a header that begins at `start`.

    `known` has the `digests` of the training file's header, or is None for a training file.
    """
    if orange_roles(rows, start) is not None:
        return start + 3
    for at, row in enumerate(rows[start : start + 3], start):
        if at > start and row and row[0].startswith('{"ImportId"'):  # a Qualtrics survey
            return at + 1
    end = start + 1
    for at, row in enumerate(rows[end : start + MOST_HEADER_ROWS], end):
        if not any(row):
            # pandas leaves a row under grouped names for the names of the index, if any.
            if at == end > 1 and any(rows[at - 2][1:]) and has_groups(rows[at - 2], rows[at - 1]):
                return at + 1
            continue
        below = rows[at + 1 :]
        over_numbers, over_categories = _strangers(row, below)
        n_strangers = over_numbers + over_categories
        is_remark = is_comment(row) and len(row) < len(rows[start])
        if is_remark or _names_the_index(rows, at) or _is_known(row, known):
            is_header = True
        elif has_groups(rows[at - 1], row):
            is_header = n_strangers > 0
        elif known is None and over_numbers:
            is_header = n_strangers > 1 or not row[-1]
        elif n_strangers > 1 and (known is None or over_numbers):
            raise GainratioError(
                f"{file}, row {at + 1} ({shown(next(filter(None, row)))}) is unlike the rows "
                "below it; give ",
                Setting("data_row", _after_strangers(rows, at) + 1),
                " if the header goes on until then, or ",
                Setting("data_row", at + 1),
                " if it is data",
            )
        else:
            is_header = False
        if not is_header:
            break
        end = at + 1
    return end


def _after_strangers(rows: Sequence[Row], at: int) -> int:
    while at < len(rows) and any(_strangers(rows[at], rows[at + 1 :])):
        at += 1
    return at


def _strangers(row: Row, below: Sequence[Row]) -> tuple[int, int]:
    """Count the words above numbers, and the new words above a few repeating values.

    Both are 0 if any cell is like those under it.
    """
    over_numbers = over_categories = 0
    if any(map(QUANTITY.fullmatch, row)):
        return 0, 0
    for cell, under in columns_under(row, below):
        # More of the header may follow.
        values = under[min(MOST_HEADER_ROWS - 2, len(under) // 2) :]
        if cell in values or (may_be_number(cell) and not are_quantities(values)):
            return 0, 0
        if may_be_number(cell) and not cell[0].isalpha():  # 1/s may be a unit, and 2O a slip
            continue
        if values and sum(map(may_be_number, values)) >= 0.9 * len(values):
            over_numbers += 1
        elif len(values) >= _LEAST_REPEATING_ROWS:
            n_lone = list(Counter(values).values()).count(1)
            over_categories += 20 * n_lone <= len(values)
    pairs = (pair for other in below for pair in zip(row, other, strict=False))
    if over_categories and not over_numbers and any(cell and cell == same for cell, same in pairs):
        return 0, 0
    return over_numbers, over_categories


def _repeats(row: Row) -> bool:
    return any(cell and cell == after for cell, after in pairwise(row))


def has_groups(upper: Row, lower: Row) -> bool:
    """Tell whether a row's cells span those below, by being repeated or followed by blanks."""
    pairs = list(zip(upper, lower, strict=False))
    first = next((at for at, cell in enumerate(upper) if cell), len(upper))
    return _repeats(upper) or any(name and not group for group, name in pairs[first:])


def _names_the_index(rows: Sequence[Row], at: int) -> bool:
    """Tell whether a row has just the first cells, as pandas writes under grouped names."""
    row = rows[at]
    n_names = sum(map(bool, row))
    if at < 2 or not 0 < n_names < len(row) or not all(row[:n_names]):
        return False
    groups, names = rows[at - 2][n_names:], rows[at - 1][n_names:]
    # Those columns have nothing above them but the name of a level.
    is_clear = sum(map(bool, rows[at - 1][:n_names])) <= 1
    is_new = all(
        cell not in under and not may_be_number(cell)
        for cell, under in columns_under(row, rows[at + 1 :])
    )
    is_level = len(groups) == len(names) and any(groups[:1]) and has_groups(groups, names)
    is_title = any(rows[at - 1][:1]) and not any(groups[1:])
    return is_clear and is_new and is_level and not is_title


def last_level(rows: Sequence[Row], top: int) -> int | None:
    """Find the lowest row of names, if they have several levels as pandas writes them."""
    for at in range(top + 1, min(top + MOST_HEADER_ROWS, len(rows) - 1)):
        if len(rows[at]) != len(rows[top]) or not any(rows[at]):
            break
        if any(rows[at + 1]) and not _names_the_index(rows, at + 1):
            continue
        levels = rows[top : at + 1]
        for width in range(1, min(len(rows[top]), _MOST_INDEX_LEVELS + 1)):
            # Above the index, each row has at most the name of its level, in the same place.
            places = {tuple(map(bool, level[:width])) for level in levels}
            is_index = len(places) == 1 and sum(min(places)) <= 1
            if is_index and all(level[width] for level in levels):
                return at if has_groups(rows[top][width:], rows[at][width:]) else None
    # Without an index, only the repeats show groups. Years under them would pass for data.
    are_years = top + 1 < len(rows) and any(map(YEAR.fullmatch, rows[top + 1]))
    return top + 1 if are_years and _repeats(rows[top]) else None


def orange_roles(rows: Sequence[Row], start: int) -> list[str] | None:
    """Find each column's role, if rows of types and roles follow the names as Orange has them."""
    if len(rows) < start + 3:
        return None
    types = rows[start + 1]
    roles = [re.sub(r"\s*\S+=\S*", "", cell) for cell in rows[start + 2]]
    is_orange = all(map(_ORANGE_TYPE.fullmatch, types)) and all(map(_ORANGE_ROLE.fullmatch, roles))
    return roles if is_orange and _ORANGE_WORDS.intersection([*types, *roles]) else None


def naming_row(rows: Sequence[Row], start: int, end: int, target: str | None) -> int:
    """Choose the row of a header that names the columns, rather than their groups or codes."""
    if orange_roles(rows, start) is not None:
        return start
    at = start
    while at + 1 < end and has_groups(rows[at], rows[at + 1]) and any(rows[at + 1]):
        if _names_the_index(rows, at + 1):
            break
        at += 1
    for lower in range(at, end):
        is_whole = all(rows[lower]) and len(set(rows[lower])) == len(rows[at])
        if is_whole and target and folded(target) in map(folded, rows[lower]):
            return lower
        if is_whole and lower == at + 1 == end - 1 and all(map(_CODE.fullmatch, rows[at])):
            return lower
    return at


def joined_names(rows: Sequence[Row], at: int, end: int) -> list[str]:
    """Name the columns by a row, with the help of the rows around it where it is not enough."""
    names, top = list(rows[at]), at
    while top > max(0, at - MOST_HEADER_ROWS) and any(rows[top - 1][1:]):
        top -= 1
    levels = [row for row in rows[top:at] if len(row) == len(names)]
    if at + 1 < end and _names_the_index(rows, at + 1):
        n_names = sum(map(bool, rows[at + 1]))
        names[:n_names] = rows[at + 1][:n_names]
        levels = [[""] * n_names + list(level[n_names:]) for level in levels]
    filled = list(filter(None, names))
    needs_groups = len(set(filled)) < len(filled)
    path: list[str] = []
    for column, groups in enumerate(zip(*levels, strict=True)):
        for depth, group in enumerate(groups):
            if group:
                path = [*path[:depth], group]
        if needs_groups and (names[column] or any(groups)):
            names[column] = " ".join(dict.fromkeys(filter(None, [*path, names[column]])))
        elif not names[column] and any(groups) and sum(map(bool, levels[-1])) > 1:
            names[column] = path[-1]
    return names


def digests(header: Sequence[Row], body: Sequence[Row]) -> str:
    """Sum up a header's cells, so that a model knows them again without holding their text."""
    values = {cell for row in body for cell in row}
    cells = {cell for row in header for cell in row if cell and not QUANTITY.fullmatch(cell)}
    return " ".join(sorted(map(_digest, cells - values)))


def _digest(cell: str) -> str:
    return f"{zlib.crc32(folded(cell).encode()):08x}"


def _is_known(row: Row, known: Collection[str] | None) -> bool:
    cells = list(filter(None, row))
    return 2 * sum(_digest(cell) in known for cell in cells) > len(cells) if known else False
