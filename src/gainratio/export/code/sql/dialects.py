"""Writing SQL: quoting and layout, and what differs between the database engines."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import ClassVar

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.categories import codes_of
from gainratio.data.columns import LARGEST_EXACT
from gainratio.errors import GainratioError, did_you_mean
from gainratio.export.code.plan import CodeLimits, spellings
from gainratio.export.registry import SQL_DIALECTS
from gainratio.model.schema import Attribute, Kind, Label
from gainratio.model.wording import label_text
from gainratio.parsing.missing import gap_numbers

_LINE = re.compile(r"""(?:[^-'"\n]+|--[^\n]*|'[^']*'|"[^"]*"|-)+""")


def indented(sql: str) -> str:
    """Each line moved right, but not those that go on a quoted text or name."""
    return _LINE.sub(r"  \g<0>", sql)


def select(columns: Iterable[str], *clauses: str) -> str:
    """A SELECT, with its columns on one line if they are short."""
    columns = list(columns)
    short = ", ".join(columns)
    fits = len(short) <= 80 and "\n" not in short
    head = f"SELECT {short}" if fits else "SELECT\n" + indented(",\n".join(columns))
    return "\n".join([head, *clauses])


def case(clauses: Sequence[str], subject: str = "") -> str:
    start, short = f"CASE {subject}".rstrip(), " ".join(clauses)
    if len(start + short) < 64 and "\n" not in short:
        return f"{start} {short} END"
    return start + "\n" + indented("\n".join(clauses)) + "\nEND"


def one_of(value: str, choices: Sequence[str]) -> str:
    if len(choices) > 1:
        return f"{value} IN ({', '.join(choices)})"
    return f"{value} = {choices[0]}" if choices else "FALSE"


def named(name: str, query: str, remark: str = "", *, hint: str = "") -> str:
    """A common table expression, under its comment."""
    comment = "".join(f"-- {line}\n" for line in remark.splitlines())
    head = f"{name} AS {hint}".rstrip()
    return f"{comment}{head} (\n{indented(query)}\n)"


def recursive(name: str, start: str, step: str, query: str) -> str:
    """A query over a recursive table. In a scope of its own, the name hides no user's table."""
    rows = "\nUNION ALL\n".join([start, step])
    return f"WITH RECURSIVE {named(name, rows)}\n{query}"


def with_parts(parts: Iterable[str], query: str) -> str:
    return "WITH\n" + ",\n\n".join(parts) + f"\n\n{query}"


def quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise GainratioError(f"cannot write {text!r} in SQL, which has no NUL character")
    return quote + text.replace(quote, quote * 2) + quote


def identifier(name: str) -> str:
    if not name:
        raise GainratioError("cannot write SQL for a column without a name")
    return quoted(name, '"')


class Dialect:
    """Standard SQL, as far as the engines share it."""

    name: ClassVar[str]
    limits: ClassVar[CodeLimits]
    advice = ""
    look_up = "JOIN"
    """How a row is joined to one of the model's tables."""
    double = "DOUBLE PRECISION"
    booleans = ("false", "true")
    """As they are cast to text."""

    def name_key(self, name: str) -> bytes:
        """Two names with one key are the same column."""
        return name.encode().lower()

    def text(self, text: str) -> str:
        return quoted(text, "'")

    def number(self, number: float) -> str:
        """A literal that the engine reads as exactly this double."""
        if math.isinf(number):
            return f"CAST('{'-' if number < 0 else ''}Infinity' AS {self.double})"
        return repr(number).removesuffix(".0")

    def label(self, label: Label) -> str:
        if isinstance(label, str):
            return self.text(label)
        if isinstance(label, float):
            return f"CAST({self.number(label)} AS {self.double})"
        return str(label).upper()

    def typed(self, literal: str) -> str:
        """The literal in the first row of a table, which makes its whole column doubles."""
        return f"{literal}::FLOAT8"

    def table(self, rows: list[str]) -> str:
        """A query for some constant rows."""
        return "VALUES\n" + ",\n".join(rows)

    def unpacked(self, row: str) -> str:
        """The columns of a row that is held as one value."""
        return f"({row}).*"

    def read(self, attribute: Attribute, column: str) -> str:
        """A column as a double, or as the text of a category; NULL if it is unknown."""
        if attribute.kind is Kind.NUMBER:
            value = self.read_number(column)
            for number in gap_numbers(attribute):
                value = f"NULLIF({value}, {self.number(number)})"
            return value
        if attribute.kind is Kind.DATE:
            return self.read_days(column)
        if attribute.kind is Kind.TIMESTAMP:
            return f"CAST({self.read_microseconds(column)} AS {self.double})"
        return self.read_category(attribute, column)

    def read_number(self, column: str) -> str:
        return f"NULLIF(CAST({column} AS {self.double}), 'NaN')"

    def read_days(self, column: str) -> str:
        raise NotImplementedError

    def read_microseconds(self, column: str) -> str:
        raise NotImplementedError

    def read_text(self, column: str) -> str:
        return f"CAST({column} AS TEXT)"

    def holds_fractions(self, column: str) -> str:
        """Whether the value is of a type that may print 2 as 2.0."""
        raise NotImplementedError

    def read_category(self, attribute: Attribute, column: str) -> str:
        """The value's text as the model spells it. A value never seen is left as it is."""
        if len(set(map(label_text, attribute.values))) < len(attribute.values):
            raise GainratioError(
                f"column {attribute.name!r} has a value both as text and as a number, "
                "which no SQL column can tell apart"
            )
        text, texts = self.read_text(column), self._texts_of(attribute)
        clauses = []
        if numbers := _numbers_among(attribute, texts):
            # PostgreSQL casts no boolean or enum to a number, even in a branch not taken.
            is_numeric = any(type(value) in (int, float) for value in attribute.values)
            number = f"CAST({column if is_numeric else text} AS {self.double})"
            by_number = [f"WHEN {self.number(n)} THEN {self.text(v)}" for n, v in numbers.items()]
            matched = case([*by_number, f"ELSE {text}"], number)
            clauses.append(f"WHEN {self.holds_fractions(column)}\n{indented(f'THEN {matched}')}")
        other_spellings = defaultdict(list)
        for spelt, value in texts.items():
            if spelt != value:
                other_spellings[value].append(self.text(spelt))
        clauses += [
            f"WHEN {one_of(text, others)} THEN {self.text(value)}"
            for value, others in other_spellings.items()
        ]
        return case([*clauses, f"ELSE {text}"]) if clauses else text

    def _texts_of(self, attribute: Attribute) -> dict[str, str]:
        """What a column may be as text, with the value that it then stands for."""
        texts = {key: value for key, value in spellings(attribute).items() if isinstance(key, str)}
        flags = codes_of(attribute, [False, True, 0, 1])
        for spelt, code in zip([*self.booleans, "0", "1"], flags, strict=True):
            if code != UNKNOWN_CODE:
                texts.setdefault(spelt, attribute.values[code])
        return {spelt: label_text(value) for spelt, value in texts.items()}


def _numbers_among(attribute: Attribute, texts: Iterable[str]) -> dict[float, str]:
    """The doubles that are read as one of a category's values. Longer codes match as text."""
    numbers = [0.0, 1.0]
    for text in texts:
        with suppress(ValueError):
            numbers.append(float(text))
    return {
        number: label_text(attribute.values[code])
        for number, code in zip(numbers, codes_of(attribute, numbers), strict=True)
        if code != UNKNOWN_CODE and not LARGEST_EXACT <= abs(number) < 1e38
    }


class DuckDB(Dialect):
    name = "DuckDB"
    # Past this many branches, joins with the tables are quicker than a larger CASE.
    limits = CodeLimits(levels=16, branches=1000)
    double = "DOUBLE"

    def unpacked(self, row: str) -> str:
        return f"{row}.*"

    def holds_fractions(self, column: str) -> str:
        return f"typeof({column}) SIMILAR TO 'FLOAT|DOUBLE|DECIMAL.*'"

    def number(self, number: float) -> str:
        # Without an exponent it is a DECIMAL, and a long one is not rounded to the nearest double.
        literal = super().number(number)
        is_long = len(literal) > 15 and math.isfinite(number) and "e" not in literal
        return f"{literal}e0" if is_long else literal

    def read_days(self, column: str) -> str:
        return f"floor(epoch_us({column}) / 86400e6)"

    def read_microseconds(self, column: str) -> str:
        return f"epoch_us({column})"


class PostgreSQL(Dialect):
    name = "PostgreSQL"
    # Its JIT compiler, which is on by default, takes about two seconds for this many branches.
    limits = CodeLimits(levels=16, branches=1000)
    advice = "It runs faster after SET jit = off."

    def name_key(self, name: str) -> bytes:
        return name.encode()[:63]

    def holds_fractions(self, column: str) -> str:
        return f"pg_typeof({column}) IN ('real', 'double precision', 'numeric')"

    def text(self, text: str) -> str:
        # An E string means the same whatever standard_conforming_strings is set to.
        return "E" + quoted(text.replace("\\", "\\\\"), "'") if "\\" in text else quoted(text, "'")

    def read_days(self, column: str) -> str:
        return f"CAST(floor(EXTRACT(EPOCH FROM {column}) / 86400) AS {self.double})"

    def read_microseconds(self, column: str) -> str:
        return f"EXTRACT(EPOCH FROM {column}) * 1000000"


class SQLite(Dialect):
    name = "SQLite"
    # Before version 3.46 the parser's stack holds 100 symbols, and a nested CASE takes six.
    # The time to prepare a CASE grows with the square of its distinct constants.
    limits = CodeLimits(levels=9, branches=10_000)
    # Expecting one row, it may scan the table for each. It expects 25 from json_each.
    look_up = "CROSS JOIN json_each(0)  -- one row; makes SQLite index what follows\nCROSS JOIN"
    longest_list = 1000
    double = "REAL"
    booleans = ("0", "1")

    def holds_fractions(self, column: str) -> str:
        return f"typeof({column}) = 'real'"

    def number(self, number: float) -> str:
        if math.isinf(number):
            return "-9e999" if number < 0 else "9e999"
        if number % 1 == 0 and abs(number) < 2**63:
            return str(int(number))
        if _survives_rough_parsing(number):
            return super().number(number)
        # A whole number, scaled by powers of two, involves no rounding.
        fraction, exponent = math.frexp(number)
        exponent -= 53
        powers = [62] * (abs(exponent) // 62) + [abs(exponent) % 62]
        scaling = "".join(f" {'/' if exponent < 0 else '*'} {2**power}" for power in powers)
        return f"(1.0 * {int(fraction * 2**53)}{scaling} /* {number!r} */)"

    def typed(self, literal: str) -> str:
        return literal

    def table(self, rows: list[str]) -> str:
        # It misjudges the size of a long VALUES list, and then scans it for each row it looks up.
        if len(rows) <= self.longest_list:
            return super().table(rows)
        size = max(self.longest_list, len(rows) // 400)  # a union has at most 500 parts
        lists = [Dialect.table(self, rows[at : at + size]) for at in range(0, len(rows), size)]
        union = "\nUNION ALL ".join(f"SELECT * FROM ({values})" for values in lists)
        return f"{union}\nLIMIT {len(rows)}  -- all of them; tells the planner how many"

    def read_number(self, column: str) -> str:
        # A column may hold anything, and CAST reads any text that is no number as 0.
        is_number = f"CAST({column} AS NUMERIC) = {column}"
        return self._checked(column, is_number, f"CAST({column} AS REAL)", "a number")

    def read_days(self, column: str) -> str:
        days = f"julianday(date({self._whole_seconds(column)}))\n    - julianday('1970-01-01')"
        return self._checked_time(column, days)

    def read_microseconds(self, column: str) -> str:
        # SQLite's own time functions round to milliseconds.
        fraction = f"CASE WHEN {column} LIKE '%.%' THEN substr({column}, 20, 7) ELSE 0 END"
        seconds = f"strftime('%s', {self._whole_seconds(column)})"
        microseconds = f"{seconds} * 1000000\n    + round({fraction} * 1000000)"
        return self._checked_time(column, microseconds)

    def read_text(self, column: str) -> str:
        return f"CAST({column} AS TEXT) COLLATE BINARY"

    def _whole_seconds(self, column: str) -> str:
        return f"substr({column}, 1, 19) || ltrim(substr({column}, 20), '.0123456789')"

    def _checked_time(self, column: str, value: str) -> str:
        is_time = f"{column} LIKE '____-__-__%' AND date({column}) NOT NULL"
        return self._checked(column, is_time, value, "an ISO 8601 date")

    def _checked(self, column: str, is_right: str, value: str, wanted: str) -> str:
        # A query has no way to raise an error but to cause one, here by a bad JSON path.
        failure = f"json_extract('0', 'not {wanted}: ' || {column})"
        is_wrong = f"{column} NOT IN ('', '?')"
        return case(
            [
                f"WHEN {is_right}\n  THEN {value}",
                f"WHEN {is_wrong}  -- stop with an error\n  THEN {failure}",
            ]
        )


def _survives_rough_parsing(number: float) -> bool:
    """Whether SQLite, which rounds twice as it reads a number, gets this one from its digits."""
    digits = f"{number:.14e}"
    if float(digits) != number or not 1e-8 <= abs(number) < 1e15:
        return False
    return abs(Fraction(digits) - Fraction(number)) <= 0.49 * math.ulp(math.nextafter(number, 0))


DIALECTS = dict(zip(SQL_DIALECTS, (DuckDB(), SQLite(), PostgreSQL()), strict=True))


def dialect_named(name: str) -> Dialect:
    dialect = DIALECTS.get({"postgres": "postgresql"}.get(str(name).lower(), str(name).lower()))
    if dialect is None:
        hint = did_you_mean(str(name), DIALECTS)
        raise GainratioError(f"dialect must be one of {', '.join(DIALECTS)}, not {name!r}{hint}")
    return dialect
