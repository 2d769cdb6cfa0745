"""The parts of the classic reports that trees and rules have in common."""

from string import ascii_lowercase

from gainratio.data.cases import Cases
from gainratio.export.text import class_text
from gainratio.model.numeric import Floats
from gainratio.model.schema import Schema

MOST_CLASSES = 21


def read_line(cases: Cases, source: str) -> str:
    return f"\nRead {cases.n_rows} cases ({len(cases.schema.attributes)} attributes) from {source}"


def evaluation_heading(cases: Cases, which: str) -> str:
    """`which` is "training" or "test"."""
    return f"\nEvaluation on {which} data ({cases.n_rows} items):\n"


def confusion_text(schema: Schema, confusion: Floats) -> str:
    """By true class, then predicted class; empty if there are too many classes for a page."""
    if len(confusion) > MOST_CLASSES:
        return ""
    width = max(4, len(f"{confusion.max():.0f}"))  # wider only where counts would run together

    def row(cells: list[str]) -> str:
        return "\t" + "".join(f" {cell:>{width}}" for cell in cells)

    keys = [f"({letter})" for letter in ascii_lowercase[: len(confusion)]]
    lines = ["\n", f"{row(keys)}\t<-classified as", row(["-" * width] * len(keys))]
    for label, counts in enumerate(confusion):
        cells = [f"{count:.0f}" if count else "" for count in counts]
        lines.append(f"{row(cells)}\t{keys[label]}: class {class_text(schema, label)}")
    return "\n".join((*lines, ""))
