"""Whether a column only numbers or names the rows, for files, frames and the cluster alike.

In a table that is sorted by class, a tree would learn such a column and nothing else.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainratio.data.categories import looks_like_id
from gainratio.model.numeric import Floats

ID_NOTE = "its values are mostly distinct, like ids or names"
NUMBERING_NOTE = "it numbers the rows"
KEPT_BY = {ID_NOTE: "categorical", NUMBERING_NOTE: "numeric"}
"""For each reason to leave a column out, the reading option that keeps it."""

_LEAST_NAMED, _LEAST_TEXTS, _LEAST_COUNTED, _LEAST_RUN = 5, 8, 20, 100
"""The values that it takes: under an id's name; as text; from near 1; and from anywhere."""
_DISTINCT_SHARE = 0.9
"""A key may repeat now and then, where a row was entered twice."""
_FIRST_ROWS = 64
_YEARS = range(1000, 2201)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+|#")
_PERSON = (
    "subject|patient|participant|respondent|person|student|employee|member|user|customer|client"
)
_ROW = (
    f"row|record|case|obs|observation|serial|seq|entry|sample|specimen|instance|passenger|{_PERSON}"
)
_DOCUMENT = "account|acct|order|invoice|ticket|policy|claim|loan|transaction|application|item|line"
"""Alone, such a word may well name an amount."""
_NUMBER = "id|no|nr|nbr|num|number|nummer|index|idx|key|ref|#"
_ID_NAME = re.compile(
    rf"(.+ )?(id|uid|uuid|guid|identifier|mrn|key|pk|no|nr)( \d)?|id .+|{_NUMBER}|{_ROW}"
    rf"|(.+ )?({_ROW}|{_DOCUMENT}) ?(code )?({_NUMBER}|code)"
    r"|(cust|emp|id|pat|prod|rec|resp|subj|trans|txn)(id|no|nr|num)|.+nummer"
    r"|unnamed 0( \d)?|rownames|level 0|index level \d+"
)
_GROUP_NAME = re.compile(
    rf"(.+ )?(id|uuid|mrn)|id .+|({_PERSON}|account|household|device) ?({_NUMBER}|code|name)?"
)
_MEASURE_NAME = re.compile(
    r"(.+ )?(age|year|yr|month|week|day|hour|minute|second|time|date|period|step|epoch|dose|rank"
    r"|score|grade|level|count|size|amount|price|cost|income|salary|weight|height|length|width"
    r"|depth|dist|distance|speed|temp|temperature|pressure|percent|value|feature)s?( .+)?"
    r"|[a-z]( \d+)?"
)


class WholeNumbers(NamedTuple):
    """What decides whether a column of whole numbers is an id. Partitions can add it up."""

    n_known: int
    n_distinct: int
    least: float
    greatest: float


def _words(name: str) -> str:
    """A name as words in lower case, so that PassengerId and passenger_id are alike."""
    return " ".join(_WORD.findall(name)).lower()


def _is_named_as_id(name: str) -> bool:
    return name != "NO" and bool(_ID_NAME.fullmatch(_words(name)))  # NO is nitric oxide


def is_named_as_group(name: str) -> bool:
    """Whether the name is that of someone or something that may have several rows."""
    return bool(_GROUP_NAME.fullmatch(_words(name)))


def names_the_rows(name: str, n_distinct: int, n_known: int) -> bool:
    """Whether a column of text is a key or a name."""
    if looks_like_id(n_distinct, n_known):
        return True
    if n_known < _LEAST_NAMED or n_distinct < _DISTINCT_SHARE * n_known:
        return False
    return n_known >= _LEAST_TEXTS or _is_named_as_id(name)


def numbers_the_rows(names: Sequence[str], index: int, numbers: WholeNumbers) -> bool:
    """Whether whole numbers are an id: by their name, or as they count up without a repeat.

    Measurements that fill half of their range would repeat by chance. Years and the steps of an
    experiment do not, and are told by their values or their names.
    """
    n_known, n_distinct, least, greatest = numbers
    if n_known < _LEAST_NAMED or n_distinct < _DISTINCT_SHARE * n_known or least < 0:
        return False
    name, is_alone = names[index], len(names) == 1
    # pandas and R write their row numbers first, under a blank heading.
    has_blank_heading = name == "column_1" and "column_2" not in names
    if has_blank_heading or _is_named_as_id(name):
        return True
    are_years = int(least) in _YEARS and int(greatest) in _YEARS
    is_measure = name != "X" and _MEASURE_NAME.fullmatch(_words(name))  # X is R's row number
    if is_alone or is_measure or n_distinct < n_known or n_known < _LEAST_COUNTED:
        return False
    is_dense = greatest - least < 2 * n_known
    return is_dense and not are_years and (4 * least <= greatest or n_known >= _LEAST_RUN)


def may_number_rows(column: Floats) -> bool:
    """A quick test that spares most measurements a count of their values."""
    if len(column) and float(column[0]) % 1 > 0:
        return False
    first = [value for value in column[:_FIRST_ROWS].tolist() if value == value]
    return 3 * len(set(first)) >= 2 * len(first) and all(map(float.is_integer, first))


def is_row_number(names: Sequence[str], index: int, column: Floats) -> bool:
    """Decide for a column that is in memory. Sorting it is left until nothing else can tell."""
    if not may_number_rows(column):
        return False
    known = column[~np.isnan(column)]
    if not len(known) or np.isinf(greatest := known.max()):
        return False
    at_best = WholeNumbers(len(known), len(known), known.min(), greatest)
    if not numbers_the_rows(names, index, at_best) or (known % 1).any():
        return False
    numbers = at_best._replace(n_distinct=len(np.unique(known)))
    return numbers_the_rows(names, index, numbers)
