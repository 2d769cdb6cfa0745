"""Quoting and laying out SQL."""

import re
from collections.abc import Iterable, Sequence

from gainratio.errors import GainratioError

_LINE = re.compile(r"""(?:[^-'"\n]+|--[^\n]*|'[^']*'|"[^"]*"|-)+""")


def indented(sql: str) -> str:
    """Each line moved right, but not those that go on a quoted text or name."""
    return _LINE.sub(r"  \g<0>", sql)


def select(columns: Iterable[str], *clauses: str) -> str:
    """On one line if it is short."""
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
    return f"{comment}{name} AS {f'{hint} ' * bool(hint)}(\n{indented(query)}\n)"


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
