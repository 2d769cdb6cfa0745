"""How long the editor takes to open, and then to answer."""

from collections.abc import Iterator

from benchmarks.harness import Table, seconds
from benchmarks.tables import load
from gainratio import C45Classifier, RiskTreeClassifier

ROWS = 300_000
DEPTHS, LOWER = (0, 1, 4), ("depth 1", "depth 4")
COLUMNS = {"floats": "x1", "integers": "n3", "mixed": "t6"}
"""The column that is split on in each table."""


def run() -> Iterator[Table]:
    yield Table(
        f"Editing a tree on {ROWS:,} rows (seconds)",
        ["Table", "Model", "Nodes", "open", "candidates", *LOWER, "split", *LOWER],
        [measured(name, kind) for name in COLUMNS for kind in (C45Classifier, RiskTreeClassifier)],
        "Each is timed at the root, and at the heaviest node of two other depths. Each split finds "
        "its own threshold or groups.",
    )


def measured(name: str, kind: type) -> list[object]:
    frame, labels = load(name, ROWS)
    model = kind().fit(frame, labels)
    opening, editor = seconds(lambda: model.edit(frame, labels)), model.edit(frame, labels)
    tree = model.model_.predictor
    nodes = [tree.levels[at].start + int(tree.weight[tree.levels[at]].argmax()) for at in DEPTHS]
    listing = [seconds(lambda at=at: editor.candidates(at)) for at in nodes]
    splitting = [seconds(lambda at=at: editor.split(at, COLUMNS[name]).undo()) for at in nodes]
    return [name, kind.__name__, tree.size, opening, *listing, *splitting]
