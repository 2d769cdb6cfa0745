"""What a person may say about an attribute: a value, a range, probabilities, or nothing."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.categories import codes_of
from gainratio.data.columns import Coded, plain
from gainratio.data.continuous import AmbiguousNumber, as_floats
from gainratio.errors import GainratioError, did_you_mean
from gainratio.model.schema import DATE_KINDS, Attribute, Kind
from gainratio.model.wording import label_text, value_text
from gainratio.parsing.missing import gap_numbers, is_gap_among_quantities

ROUNDING = 0.02
"""How far from 1 probabilities may sum, as three times 0.33 does."""
_EXAMPLES = {
    Kind.NUMBER: "a number, or a range such as 10 - 20",
    Kind.DATE: "a date such as 2024-01-31, or a range such as 2024-01-01 - 2024-01-31",
    Kind.TIMESTAMP: "a time such as 2024-01-31 14:30, or a range such as 2024-01-01 - 2024-01-31",
    Kind.TIME: "a time of day such as 14:30, or a range such as 09:00 - 17:00",
    Kind.DURATION: "a duration such as 1:30:00, or a range such as 0:45:00 - 1:30:00",
}
_SPACED_DASH = re.compile(r" (?:-|to) ")
_NUMBER_RANGE = re.compile(r"(\D*\d.*?)(?<![\d.][eE])-(\D*\d.*)")
_CHANCE_END = re.compile(r":\s*([-+\d.eE]+)\s*(?:,|$)")


@dataclass(frozen=True)
class Interval:
    """An encoded value that is anywhere from `low` to `high`, all equally likely."""

    low: float
    high: float


@dataclass(frozen=True)
class Chances:
    """The probability of each code that has any, in declared order. They sum to 1."""

    by_code: Mapping[int, float]


Answer = Interval | Chances | None
"""None is unknown."""


def read_answer(attribute: Attribute, given: Any, *, forgiving: bool = False) -> Answer:
    """Read a Python value or typed text. `forgiving` ignores case and takes a prefix."""
    try:
        return _read(attribute, given, forgiving)
    except GainratioError as error:
        raise GainratioError(f"{attribute.name} ", error.message) from None


def answer_text(attribute: Attribute, answer: Answer) -> str:
    if answer is None:
        return "?"
    if isinstance(answer, Interval):
        ends = dict.fromkeys((answer.low, answer.high))
        return " - ".join(value_text(attribute, end) for end in ends)
    if len(answer.by_code) == 1:
        return value_text(attribute, *answer.by_code)
    return ", ".join(f"{value_text(attribute, c)}: {p:.2f}" for c, p in answer.by_code.items())


def example_text(attribute: Attribute) -> str:
    """How to answer about a number, date or timestamp."""
    if attribute.reading.get("unit") == "%":
        return "a percentage such as 15%, or a range such as 10% - 20%"
    return _EXAMPLES[attribute.kind]


def is_value(attribute: Attribute, given: Any) -> bool:
    """Whether it is one of the attribute's values as it stands, which outranks any other sense."""
    return codes_of(attribute, [given]) != [UNKNOWN_CODE]


def _read(attribute: Attribute, given: Any, forgiving: bool) -> Answer:
    if isinstance(given, Interval | Chances):
        return given
    if isinstance(given, Mapping):
        if attribute.is_continuous:
            raise GainratioError("takes a value or a range, not probabilities")
        return _chances(attribute, given.items(), forgiving)
    if isinstance(given, tuple | list):
        if attribute.is_categorical or len(given) != 2:
            wanted = "a (low, high) range" if attribute.is_continuous else "a dict of probabilities"
            raise GainratioError(f"takes a value or {wanted}, not {given!r}")
        return _interval(*(_encoded(attribute, end) for end in given))
    if isinstance(given, str) and not is_value(attribute, given):
        return _read_text(attribute, given.strip(), forgiving)
    if plain(given) is None:
        return None
    if attribute.is_categorical:
        return Chances({_code(attribute, given, forgiving): 1.0})
    return _point(attribute, _encoded(attribute, given))


def _read_text(attribute: Attribute, text: str, forgiving: bool) -> Answer:
    if text in ("", "?", *attribute.reading.get("unknown", ())) and not is_value(attribute, text):
        return None
    if attribute.is_continuous:
        return _read_continuous(attribute, text)
    try:
        return Chances({_code(attribute, text, forgiving): 1.0})
    except GainratioError:
        *pieces, rest = _CHANCE_END.split(text)
        if not pieces or rest:
            raise
    names = [name.strip() for name in pieces[::2]]
    return _chances(attribute, zip(names, pieces[1::2], strict=True), forgiving)


def _read_continuous(attribute: Attribute, text: str) -> Answer:
    if is_gap_among_quantities(text):
        return None
    ends, may_be_unspaced = _SPACED_DASH.split(text), attribute.kind not in DATE_KINDS
    if len(ends) == 1 and may_be_unspaced and (pair := _NUMBER_RANGE.fullmatch(text)):
        ends = list(pair.groups())
    # A typo is asked again, even in a column where a file's would be taken as unknown.
    style = {key: it for key, it in attribute.reading.items() if key != "others"}
    try:
        values = [_encoded(replace(attribute, reading=style), end.strip()) for end in ends]
    except AmbiguousNumber:
        raise
    except GainratioError:
        values = []
    if len(values) == 2:
        return _interval(*values)
    if len(values) != 1:
        raise GainratioError(f"must be {example_text(attribute)}, not {text!r}")
    return _point(attribute, values[0])


def _point(attribute: Attribute, value: float) -> Answer:
    is_gap = attribute.kind is Kind.NUMBER and value in gap_numbers(attribute)
    return None if is_gap or math.isnan(value) else Interval(value, value)


def _encoded(attribute: Attribute, value: Any) -> float:
    column = Coded(np.zeros(1, np.int8), [value])
    return float(as_floats(attribute.kind, column, attribute.reading)[0])


def _interval(low: float, high: float) -> Interval:
    if not math.isfinite(high - low):
        raise GainratioError("needs a range with two known, finite ends")
    if low > high:
        raise GainratioError("needs a range with its lower end first")
    return Interval(low, high)


def _chances(attribute: Attribute, pairs: Iterable[tuple[Any, Any]], forgiving: bool) -> Chances:
    named: dict[int, float] = {}
    for value, given in pairs:
        code, chance = _code(attribute, value, forgiving), math.nan
        with suppress(TypeError, ValueError, OverflowError):
            chance = float(given)
        if not 0 <= chance <= 1:
            raise GainratioError(f"needs probabilities from 0 to 1, not {given!r}")
        if code in named:
            raise GainratioError(f"has two probabilities for {value_text(attribute, code)!r}")
        named[code] = chance
    total, n_others = math.fsum(named.values()), len(attribute.values) - len(named)
    if total > 1 + ROUNDING or (total < 1 - ROUNDING and not n_others):
        raise GainratioError(f"needs probabilities that sum to 1, not {total:g}")
    rest = max(0.0, round(1 - total, 12)) if n_others else 0.0
    chances = [named.get(code, rest / (n_others or 1)) for code in range(len(attribute.values))]
    return Chances({code: p / (total + rest) for code, p in enumerate(chances) if p > 0})


def _code(attribute: Attribute, value: Any, forgiving: bool) -> int:
    [code] = codes_of(attribute, [value])
    if code != UNKNOWN_CODE:
        return code
    spellings = [(label_text(v), code) for code, v in enumerate(attribute.values)]
    spellings += attribute.aliases.items()
    if attribute.kind is Kind.BOOLEAN:
        spellings += [("no", 0), ("yes", 1), ("0", 0), ("1", 1)]
    typed = " ".join(str(value).split()).casefold()
    if forgiving and typed:
        codes = {code for text, code in spellings if text.casefold() == typed}
        if not codes and not typed.isdecimal():  # 1 is not short for 10
            codes = {code for text, code in spellings if text.casefold().startswith(typed)}
        if len(codes) == 1:
            return codes.pop()
        if codes:
            some = ", ".join(value_text(attribute, code) for code in sorted(codes)[:8])
            raise GainratioError(f"has {len(codes)} values that {value!r} could mean: {some}")
    by_text = dict(spellings)
    hint = did_you_mean(typed, by_text, lambda text: value_text(attribute, by_text[text]))
    raise GainratioError(f"has no value {value!r}{hint}")
