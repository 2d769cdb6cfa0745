"""What differs between the database engines. In a template, `{0}` stands for a column."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction

from sqlglot import exp

from gainratio.errors import GainratioError, did_you_mean
from gainratio.export.code.plan import CodeLimits
from gainratio.export.code.sql.layout import QUOTED_BREAK, filled
from gainratio.model.schema import Kind, Label


class Form(Enum):
    """How working columns are computed beside a table's own, and then left out of the result."""

    PACKED = auto()  # common table expressions, in which the table's row is one value
    EXCLUDED = auto()  # common table expressions, and SELECT * EXCLUDE
    KEPT = auto()  # common table expressions; the working columns stay
    APPLY = auto()  # SQL Server's lateral join
    JSON_TABLE = auto()  # MariaDB's only lateral join
    JSON_EACH = auto()  # SQLite's only lateral join


_READABLE = CodeLimits(levels=16)


@dataclass(frozen=True)
class Dialect:
    name: str
    sqlglot: str
    form: Form
    reads: Mapping[Kind, str]
    """A column as a number, in the kind's unit, or as text that compares byte for byte."""
    is_fraction: str = ""
    """Whether the value is of a type that may print 2 as 2.0, if the engine can tell."""
    is_text: str = ""
    is_padded: str = ""
    """Whether the value has spaces at its end that its text has lost."""
    checks: Mapping[Kind, str] = field(default_factory=dict)
    """Whether a value can be read, where the engine would make up a number for one that cannot."""
    failure: str = ""
    """Stops the query with an error that quotes `{1}`."""
    has_booleans: bool = True
    true_false: tuple[str, str] = ("TRUE", "FALSE")
    typed: str = ""
    """Makes a literal a double, where an exponent does not."""
    plain_digits: int = 15
    """A decimal literal of up to this length is converted to the nearest double."""
    infinity: str = ""
    """With `{0}` for the sign. Without one, the engine holds finite numbers only."""
    array: str = ""
    """A constant array of doubles, counted from 1."""
    greatest: str = "GREATEST({0})"
    packed: str = "{0}"
    unpacked: str = "{0}.*"
    fence: str = ""
    """Keeps the engine from working a subquery's columns out again at each use."""
    limits: CodeLimits = _READABLE
    has_tables: bool = False
    """Whether a large model can be written as tables, which a recursive query walks."""
    plain_probabilities: int = 5000
    """With more leaves times classes than this, the tables are quicker."""
    longest_name: int = sys.maxsize
    not_in_names: str = r"\0"
    names_keep_case: bool = False
    advice: str = ""

    def identifier(self, name: str) -> str:
        if not name:
            raise GainratioError("cannot write SQL for a column without a name")
        return self._written(exp.to_identifier(name, quoted=True))

    def text(self, text: str) -> str:
        literal = self._written(exp.Literal.string(text))
        if self is POSTGRESQL and "\\" in text:
            # An E string means the same whatever standard_conforming_strings is set to.
            return "E" + literal.replace("\\", "\\\\")
        if self is SQL_SERVER:  # which drops a backslash and the line break after it
            return "N" + re.sub(rf"(?<=\\)(?=[\r{QUOTED_BREAK}])", "' + N'", literal)
        # Spark would put a setting's value in the place of ${name}.
        return literal.replace("${", r"$\{") if self is SPARK else literal

    def number(self, number: float) -> str:
        """A literal that compares with a double as exactly this one."""
        if math.isinf(number) and self.infinity:
            return self.infinity.format("-" if number < 0 else "")
        number = min(max(float(number), -sys.float_info.max), sys.float_info.max)
        if number % 1 == 0 and abs(number) < 2**53:
            return str(int(number))
        if self is SQLITE:
            return _sqlite_number(number)
        is_plain = len(repr(number)) <= self.plain_digits and "e" not in repr(number)
        return repr(number) if is_plain else self.double(number)

    def double(self, number: float) -> str:
        """A literal for arithmetic, which engines would otherwise do in integers or decimals."""
        digits = repr(float(number))
        if self.typed:
            return self.typed.format(digits)
        return digits if "e" in digits else f"{digits.removesuffix('.0')}e0"

    def label(self, label: Label) -> str:
        if isinstance(label, bool):
            return self.true_false[not label]
        if isinstance(label, str):
            return self.text(label)
        if isinstance(label, int):
            return str(label)
        is_awkward = math.isinf(label) or (self is SQLITE and label % 1)
        return self.number(label) if is_awkward else self.double(label)

    def largest(self, values: Sequence[str]) -> str:
        if len(values) > 100:  # a function of SQLite's takes 127 arguments
            half = len(values) // 2
            values = [self.largest(values[:half]), self.largest(values[half:])]
        if self is SQL_SERVER:
            values = [f"({value})" for value in values]
        return self.greatest.format(filled(values, ","))

    def _written(self, quoted: exp.Identifier | exp.Literal) -> str:
        if "\0" in quoted.name:
            raise GainratioError(f"cannot write {quoted.name!r} in SQL, which has no NUL character")
        return quoted.sql(self.sqlglot).replace("\n", QUOTED_BREAK)


def _sqlite_number(number: float) -> str:
    """SQLite rounds twice as it reads digits, so some doubles are written as exact arithmetic."""
    digits = f"{number:.14e}"
    if float(digits) == number and 1e-8 <= abs(number) < 1e15:
        error = abs(Fraction(digits) - Fraction(number))
        if error <= 0.49 * math.ulp(math.nextafter(number, 0)):
            return repr(number)
    fraction, exponent = math.frexp(number)
    exponent -= 53
    powers = [62] * (abs(exponent) // 62) + [abs(exponent) % 62]
    scaling = "".join(f" {'/' if exponent < 0 else '*'} {2**power}" for power in powers)
    return f"(1.0 * {int(fraction * 2**53)}{scaling} /* {number!r} */)"


DUCKDB = Dialect(
    "DuckDB",
    "duckdb",
    Form.PACKED,
    {
        Kind.NUMBER: "NULLIF(CAST({0} AS DOUBLE), 'NaN')",
        Kind.CATEGORY: "CAST({0} AS TEXT) COLLATE C",
        Kind.DATE: "CAST({0} AS DATE) - DATE '1970-01-01'",
        Kind.TIMESTAMP: "CAST(epoch_us({0}) AS DOUBLE)",
        Kind.TIME: "epoch_us(CAST(CAST({0} AS TEXT) AS INTERVAL))",
    },
    is_fraction="typeof({0}) SIMILAR TO 'FLOAT|DOUBLE|DECIMAL.*'",
    is_text="typeof({0}) SIMILAR TO 'VARCHAR.*|ENUM.*'",
    infinity="CAST('{0}Infinity' AS DOUBLE)",
    array="CAST('[{0}]' AS DOUBLE[])",
    # Past this many branches, joins with the tables are quicker than a larger CASE.
    limits=CodeLimits(levels=16, branches=1000),
    has_tables=True,
)

_SQLITE_IS_DATE = "{0} LIKE '____-__-__%' AND date({0}) NOT NULL"
SQLITE = Dialect(
    "SQLite",
    "sqlite",
    Form.JSON_EACH,
    {
        Kind.NUMBER: "CAST({0} AS REAL)",
        Kind.CATEGORY: "CAST({0} AS TEXT) COLLATE BINARY",
        Kind.DATE: "julianday(substr({0}, 1, 10)) - julianday('1970-01-01')",
        # SQLite's own time functions round to milliseconds.
        Kind.TIMESTAMP: (
            "strftime('%s', substr({0}, 1, 19) || ltrim(substr({0}, 20), '.0123456789')) * 1000000"
            "\n  + round(iif({0} LIKE '%.%', substr({0}, 20, 7), 0) * 1000000)"
        ),
        Kind.TIME: (
            "iif({0} LIKE '-%', -1, 1) * round(1000000 * (abs(CAST({0} AS INTEGER)) * 3600"
            "\n  + substr({0}, instr({0}, ':') + 1, 2) * 60"
            "\n  + iif({0} GLOB '*:??:*', substr({0}, instr({0}, ':') + 4), 0)))"
        ),
    },
    is_fraction="typeof({0}) = 'real'",
    is_text="typeof({0}) = 'text'",
    checks={
        Kind.NUMBER: "CAST({0} AS NUMERIC) = {0}",
        Kind.DATE: _SQLITE_IS_DATE,
        Kind.TIMESTAMP: _SQLITE_IS_DATE,
        Kind.TIME: "{0} GLOB '*[0-9]:[0-5][0-9]*' AND {0} NOT GLOB '*[^-+:.0-9]*'",
    },
    failure="json_extract('0', '{1}: ' || {0})",
    has_booleans=False,
    typed="{0}",
    infinity="{0}9e999",
    greatest="max({0})",
    fence="LIMIT -1 OFFSET 0",
    # Before version 3.46 the parser's stack holds 100 symbols, and a nested CASE takes six.
    # The time to prepare a CASE grows with the square of its distinct constants.
    limits=CodeLimits(levels=9, branches=10_000),
    has_tables=True,
)

POSTGRESQL = Dialect(
    "PostgreSQL",
    "postgres",
    Form.PACKED,
    {
        Kind.NUMBER: "NULLIF(CAST({0} AS FLOAT8), 'NaN')",
        Kind.CATEGORY: 'CAST({0} AS TEXT) COLLATE "C"',
        Kind.DATE: "CAST(CAST({0} AS DATE) - DATE '1970-01-01' AS FLOAT8)",
        Kind.TIMESTAMP: "CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS FLOAT8)",
        Kind.TIME: "CAST(EXTRACT(EPOCH FROM CAST({0} AS INTERVAL)) * 1000000 AS FLOAT8)",
    },
    is_fraction="pg_typeof({0}) IN ('real', 'double precision', 'numeric')",
    is_text="pg_typeof({0}) NOT IN ('smallint', 'integer', 'bigint')",
    is_padded="pg_typeof({0}) = CAST('character' AS REGTYPE)",
    typed="{0}::FLOAT8",
    infinity="'{0}Infinity'::FLOAT8",
    array="('{{{0}}}'::FLOAT8[])",
    unpacked="({0}).*",
    fence="OFFSET 0",
    # Its JIT compiler, which is on by default, takes about two seconds for this many branches.
    limits=CodeLimits(levels=16, branches=1000),
    has_tables=True,
    plain_probabilities=200,  # the compiler takes half a minute over 1,000
    names_keep_case=True,
    advice="It runs faster after SET jit = off.",
)

_YEAR, _MONTH = "EXTRACT(YEAR FROM {0})", "EXTRACT(MONTH FROM {0})"
_NEXT_YEAR = f"{_YEAR} + FLOOR(({_MONTH} + 9) / 12e0)"  # the year in which the next February falls
# Engines do not agree on the difference of two dates, so this counts by the Gregorian calendar.
_DAYS = (
    f"367 * {_YEAR} + FLOOR(275 * {_MONTH} / 9e0) + EXTRACT(DAY FROM {{0}}) - 719559"
    f"\n  - FLOOR(1.75 * ({_NEXT_YEAR}))"
    f"\n  - FLOOR(0.75 * (FLOOR(({_NEXT_YEAR} - 1) / 100e0) + 1))"
)
_CLOCK = (
    "EXTRACT(HOUR FROM {0}) * 3600e6 + EXTRACT(MINUTE FROM {0}) * 60e6"
    "\n  + FLOOR(EXTRACT(SECOND FROM {0}) * 1e6 + 0.5)"
)
ANSI = Dialect(
    "standard SQL",
    "",
    Form.KEPT,
    {
        # The standard has no NaN. Engines that have one put it above all numbers, even negated.
        Kind.NUMBER: "CASE WHEN {0} <= 0 OR -1e0 * {0} < 0 THEN CAST({0} AS DOUBLE PRECISION) END",
        Kind.CATEGORY: "CAST({0} AS VARCHAR(4000))",
        Kind.DATE: _DAYS,
        Kind.TIMESTAMP: f"({_DAYS}) * 86400e6\n  + " + _CLOCK.format("CAST({0} AS TIMESTAMP)"),
        Kind.TIME: _CLOCK,
        Kind.DURATION: f"EXTRACT(DAY FROM {{0}}) * 86400e6 + {_CLOCK}",
    },
    longest_name=128,
    advice="The working columns, whose names end in an underscore, stay in the result.",
)

_MYSQL_IS_DATE = "CONCAT({0}) LIKE '____-__-__%'"
MYSQL = Dialect(
    "MySQL and MariaDB",
    "mysql",
    Form.JSON_TABLE,
    {
        Kind.NUMBER: "CAST({0} AS DOUBLE)",
        Kind.CATEGORY: "CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
        Kind.DATE: "DATEDIFF({0}, '1970-01-01')",
        Kind.TIMESTAMP: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0})",
        Kind.TIME: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', TIMESTAMP('1970-01-01', {0}))",
    },
    is_fraction="CHARSET({0}) = 'binary'",
    is_text="CHARSET({0}) <> 'binary'",
    checks={
        Kind.NUMBER: "CONCAT({0}) REGEXP '^ *[-+]?([0-9]+[.]?|[.][0-9])[0-9]*(e[-+]?[0-9]+)? *$'",
        Kind.DATE: _MYSQL_IS_DATE,
        Kind.TIMESTAMP: _MYSQL_IS_DATE,
        Kind.TIME: "CONCAT({0}) REGEXP '^-?[0-9]+:[0-9:.]+$'",
    },
    failure="EXP(1000 + LENGTH(CONCAT('{1}', {0})))",
    has_booleans=False,
    longest_name=64,
    not_in_names=r"[\0\U00010000-\U0010ffff]| \Z",
)

SQL_SERVER = Dialect(
    "SQL Server",
    "tsql",
    Form.APPLY,
    {
        Kind.NUMBER: "CAST({0} AS FLOAT)",
        Kind.CATEGORY: "CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_BIN2",
        Kind.DATE: "DATEDIFF(day, '19700101', CAST({0} AS DATE))",
        Kind.TIMESTAMP: (
            "CAST(DATEDIFF_BIG(microsecond, '19700101', CAST({0} AS DATETIMEOFFSET)) AS FLOAT)"
        ),
        Kind.TIME: "DATEDIFF_BIG(microsecond, CAST('00:00' AS TIME), CAST({0} AS TIME))",
    },
    has_booleans=False,
    true_false=("CAST(1 AS BIT)", "CAST(0 AS BIT)"),
    plain_digits=0,
    greatest="(SELECT MAX(score) FROM (VALUES {0}) AS scores (score))",
    fence="ORDER BY (SELECT NULL) OFFSET 0 ROWS",
    limits=CodeLimits(levels=10),
    longest_name=128,
)

SNOWFLAKE = Dialect(
    "Snowflake",
    "snowflake",
    Form.EXCLUDED,
    {
        Kind.NUMBER: "NULLIF(CAST({0} AS DOUBLE), 'NaN'::DOUBLE)",
        Kind.CATEGORY: "COLLATE(CAST({0} AS VARCHAR), 'utf8')",
        Kind.DATE: "DATEDIFF(day, DATE '1970-01-01', CAST({0} AS DATE))",
        Kind.TIMESTAMP: "CAST(DATE_PART(epoch_microsecond, {0}) AS DOUBLE)",
        Kind.TIME: "DATEDIFF(microsecond, TIME '00:00:00', CAST({0} AS TIME))",
    },
    is_fraction="TYPEOF(TO_VARIANT({0})) IN ('DOUBLE', 'DECIMAL', 'INTEGER')",
    is_text="IS_VARCHAR(TO_VARIANT({0}))",
    typed="'{0}'::DOUBLE",
    plain_digits=0,
    infinity="'{0}inf'::DOUBLE",
    longest_name=255,
    names_keep_case=True,
)

BIGQUERY = Dialect(
    "BigQuery",
    "bigquery",
    Form.PACKED,
    {
        Kind.NUMBER: "IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
        Kind.CATEGORY: "COLLATE(CAST({0} AS STRING), '')",
        Kind.DATE: "UNIX_DATE(CAST({0} AS DATE))",
        Kind.TIMESTAMP: "CAST(UNIX_MICROS(CAST({0} AS TIMESTAMP)) AS FLOAT64)",
        Kind.TIME: "TIME_DIFF(CAST({0} AS TIME), TIME '00:00:00', MICROSECOND)",
        Kind.DURATION: "UNIX_MICROS(TIMESTAMP '1970-01-01' + {0})",
    },
    # It prints the number 2.0 as 2, whatever its type.
    is_text="""STARTS_WITH(TO_JSON_STRING({0}), '"')""",
    typed="{0}",
    infinity="CAST('{0}inf' AS FLOAT64)",
    longest_name=300,
    not_in_names=r"""[\0-\x1f!"$()*,./;?@\[\\\]^`{}~]""",
)

SPARK = Dialect(
    "Spark SQL",
    "spark",
    Form.PACKED,
    {
        Kind.NUMBER: "nanvl(CAST({0} AS DOUBLE), NULL)",
        # By way of bytes, the text loses its collation.
        Kind.CATEGORY: "CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
        Kind.DATE: "unix_date(CAST({0} AS DATE))",
        Kind.TIMESTAMP: (
            "CAST(unix_micros(IF(typeof({0}) = 'timestamp', CAST({0} AS TIMESTAMP),"
            "\n  CAST(CAST(CAST({0} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP))) AS DOUBLE)"
        ),
        Kind.TIME: "CAST(CAST({0} AS INTERVAL HOUR TO SECOND) AS DECIMAL(20, 6)) * 1000000",
    },
    is_fraction="typeof({0}) RLIKE '^(float|double|decimal)'",
    is_text="typeof({0}) LIKE 'string%'",
    infinity="CAST('{0}Infinity' AS DOUBLE)",
    packed="struct({0}.*) AS {0}",
    not_in_names=r"\0|\$(?=\{)",
)

DIALECTS = {
    "duckdb": DUCKDB,
    "sqlite": SQLITE,
    "postgresql": POSTGRESQL,
    "ansi": ANSI,
    "mysql": MYSQL,
    "sqlserver": SQL_SERVER,
    "snowflake": SNOWFLAKE,
    "bigquery": BIGQUERY,
    "spark": SPARK,
}
_OTHER_NAMES = {"postgres": "postgresql", "mariadb": "mysql", "databricks": "spark"}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower()
    dialect = DIALECTS.get(_OTHER_NAMES.get(key, key))
    if dialect is None:
        hint = did_you_mean(str(name), DIALECTS)
        raise GainratioError(f"dialect must be one of {', '.join(DIALECTS)}, not {name!r}{hint}")
    return dialect
