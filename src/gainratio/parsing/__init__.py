"""Text as numbers, dates and unknown values: one grammar each, for every reader and front end."""

from typing import Literal

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first", "year-first"]
