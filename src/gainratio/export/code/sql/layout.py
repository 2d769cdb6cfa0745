"""Laying out SQL so that a person can read it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

WIDTH = 100
LONGEST_CASE = 125
"""A list of alike CASEs reads best with one to a line, even a long line."""
LONGEST_SUM = 16
"""Engines nest a sum once for each term, so a longer one is put in groups."""

QUOTED_BREAK = "\0"
"""Stands for a line break in a text or a name until the query is laid out."""


class Stage(NamedTuple):
    """Columns that are added to each row, and that later stages may use."""

    name: str
    remark: str
    columns: dict[str, str]
    texts: frozenset[str] = frozenset()
    """The columns that hold text. The others hold numbers."""
    is_for_all: bool = True
    """Otherwise only divided rows need it, and an engine does well to merge it into its uses."""

    def selected(self) -> list[str]:
        return [f"{value} AS {name}" for name, value in self.columns.items()]


def indented(sql: str) -> str:
    return "  " + sql.replace("\n", "\n  ")


def bracketed(sql: str) -> str:
    return f"(\n{indented(sql)}\n)" if "\n" in sql else f"({sql})"


def filled(items: Iterable[str], separator: str = "") -> str:
    """The items, as many to a line as fit. One of several lines stands apart."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1] + item) < WIDTH and "\n" not in lines[-1] + item:
            lines[-1] += f"{separator} {item}"
        else:
            lines.append(item)
    return f"{separator}\n".join(lines)


def comment(remark: str) -> str:
    return "".join(f"-- {line}\n" for line in remark.splitlines())


def select(columns: Iterable[str], *clauses: str) -> str:
    """A SELECT, with its columns on one line if they are short."""
    columns = list(columns)
    short = ", ".join(columns)
    fits = len(short) <= WIDTH and "\n" not in short
    head = f"SELECT {short}" if fits else "SELECT\n" + indented(",\n".join(columns))
    return "\n".join([head, *clauses])


def case(clauses: Sequence[str], subject: str = "") -> str:
    start, short = f"CASE {subject}".rstrip(), " ".join(clauses)
    if len(short) <= LONGEST_CASE and "\n" not in short:
        return f"{start} {short} END"
    return f"{start}\n{indented(filled(clauses))}\nEND"


def one_of(value: str, choices: Sequence[str]) -> str:
    if len(choices) > 1:
        return f"{value} IN ({', '.join(choices)})"
    return f"{value} = {choices[0]}" if choices else "1 = 0"


def total(terms: Sequence[str]) -> str:
    while len(terms) > LONGEST_SUM:
        starts = range(0, len(terms), LONGEST_SUM)
        terms = [bracketed(total(terms[at : at + LONGEST_SUM])) for at in starts]
    return filled([terms[0], *(f"+ {term}" for term in terms[1:])]) if terms else "0"


def named(name: str, query: str, remark: str = "", *, hint: str = "") -> str:
    """A common table expression, under its comment."""
    head = f"{name} AS {hint}".rstrip()
    return f"{comment(remark)}{head} (\n{indented(query)}\n)"


def with_parts(parts: Iterable[str], query: str) -> str:
    return "WITH\n" + ",\n".join(parts) + f"\n{query}"
