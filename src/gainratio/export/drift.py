"""What a comparison of new rows with training found, as data and as text."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from gainratio.export.text import printable
from gainratio.model.wording import counted, listed, score
from gainratio.predict.drift import ColumnDrift, Comparison, DriftCheck


@dataclass(frozen=True, repr=False)
class Drift:
    """How new rows differ from those of training. It prints as text."""

    rows: int
    threshold: float
    predicted: Comparison
    leaves: Comparison
    columns: list[ColumnDrift]
    """Every tested column: those that moved come first, and then by falling index."""
    notes: list[str]

    @classmethod
    def of(cls, check: DriftCheck) -> "Drift":
        found = check.predicted(), check.leaves(), check.columns(), list(check.notes())
        return cls(check.sample.n_rows, check.threshold, *found)

    @property
    def moved(self) -> list[str]:
        """The names of the columns that moved."""
        return [each.column for each in self.columns if each.moved]

    @property
    def has_drifted(self) -> bool:
        return bool(self.moved) or self.predicted.moved or self.leaves.moved

    @property
    def verdict(self) -> str:
        rows = counted(self.rows, "row")
        if not self.has_drifted:
            return f"No drift in {rows}"
        others = {"the predicted mix": self.predicted, "the leaves": self.leaves}
        names = self.moved or [name for name, each in others.items() if each.moved]
        return f"Drift in {rows}: {listed(names, room=200)} moved"

    def to_dict(self) -> dict[str, Any]:
        """Everything, in built-in types only."""
        return {"has_drifted": self.has_drifted, "moved": self.moved, **asdict(self)}

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        yield from (
            self.verdict,
            "",
            f"    PSI  (moved: above {self.threshold:g} and beyond chance)",
        )
        yield from _section("Predicted mix", self.predicted, list(map(str, self.predicted.shares)))
        largest = self.leaves.shares[:1] if self.leaves.moved else []
        yield from _section("Leaves", self.leaves, list(map(str, largest)))
        for each in self.columns:
            yield from _section(each.column, each, each.findings)
        for note in self.notes:
            yield from ("", note)


def _section(name: str, comparison: Comparison, details: list[str]) -> Iterator[str]:
    yield f"{score(comparison.psi):>7}  {name}{'  MOVED' if comparison.moved else ''}"
    yield from (f"{'':11}{detail}" for detail in details)
