"""Printing: results on stdout, notices on stderr, and styles only where someone can see them."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from gainratio.errors import Message

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"
PAGE_WIDTH = 100
"""What the layout assumes in a file or pipe, so that it is the same on every machine."""


class Span(NamedTuple):
    text: str
    style: str = ""


Cell = str | Span
Line = Cell | list[Cell]


def on_terminal() -> bool:
    return sys.stdout.isatty()


def page_width() -> int:
    return shutil.get_terminal_size().columns if on_terminal() else PAGE_WIDTH


def say(lines: Iterable[Line], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    styled = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for line in lines:
        if type(line) is str and line.isprintable():  # a large tree has many thousands of these
            stream.write(line.rstrip(" ") + "\n")
            continue
        spans = map(_span, line if isinstance(line, list) else [line])
        parts = (
            f"\x1b[{style}m{text}\x1b[0m" if styled and style else text for text, style in spans
        )
        stream.write("".join(parts).rstrip(" ") + "\n")
    stream.flush()  # keeps results and notices in order where they share a file


def say_sections(*sections: Sequence[Line]) -> None:
    """With a blank line between those that have any lines."""
    say([line for section in sections if section for line in ("", *section)][1:])


def say_text(text: str) -> None:
    say(text.rstrip("\n").expandtabs().split("\n"))


def say_json(record: object) -> None:
    import json

    print(json.dumps(_with_flags(record), indent=2, allow_nan=False))


def _with_flags(record: object) -> object:
    if isinstance(record, dict):
        return {key: _with_flags(value) for key, value in record.items()}
    if isinstance(record, list):
        return list(map(_with_flags, record))
    return record.spelled() if isinstance(record, Message) else record


def write_text(text: str, output: Path | None) -> None:
    from gainratio.io.atomic import replacing

    text = text if text.endswith("\n") else f"{text}\n"
    if output is None:
        sys.stdout.write(text)
    else:
        with replacing(output) as temporary:
            temporary.write_text(text, encoding="utf-8", newline="")


def notify(*notices: str) -> None:
    say(([Span("note: ", YELLOW), notice] for notice in notices), sys.stderr)


def tell(message: str) -> None:
    """What was done, which is no part of the result."""
    say([Span(message, GREEN)], sys.stderr)


def complain(message: str) -> None:
    say([[Span("gainratio: ", RED), message]], sys.stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], align: str = "<") -> list[Line]:
    """Indented columns. `align` has `<` or `>` for each; those after its end are `>`."""
    cells = [[_span(cell) for cell in row] for row in rows]
    if header:
        cells.insert(0, [Span(_span(title).text, DIM) for title in header])
    widths = [max(_width(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    lines: list[Line] = []
    for row in cells:
        line: list[Cell] = []
        for cell, width, side in zip(row, widths, align.ljust(len(row), ">"), strict=True):
            padding = " " * (width - _width(cell.text))
            line += ["  ", cell, padding] if side == "<" else ["  ", padding, cell]
        lines.append(line)
    return lines


def fits(lines: Iterable[Line]) -> bool:
    width = page_width()
    cells = (line if isinstance(line, list) else [line] for line in lines)
    return all(sum(_width(_span(cell).text) for cell in line) <= width for line in cells)


def _span(cell: Cell) -> Span:
    """A control character in a user's text is shown, not obeyed."""
    text, style = cell if isinstance(cell, Span) else (cell, "")
    if isinstance(text, Message):
        text = text.spelled()
    if not text.isprintable():
        from gainratio.export.text import printable  # loads NumPy, which --help does without

        text = printable(text)
    return Span(text, style if text else "")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
