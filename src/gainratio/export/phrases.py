"""Numbers and names as the commands and the report word them."""

import math
from collections.abc import Sequence
from pathlib import Path

from gainratio.model.fitted import Ensemble, Model
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Schema
from gainratio.model.wording import counted, label_text

MODEL_NAMES = {
    "c45": "C4.5 tree",
    "id3": "ID3 tree",
    "rules": "C4.5 rules",
    "compact": "Compact tree",
    "boost": "Boosted trees",
}


def percent(share: float) -> str:
    """Never 0.0% for some or 100.0% for not quite all."""
    if math.isnan(share):
        return "-"
    if 1e-12 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 1e-12 < 1 - share < 0.0005 else f"{share:.1%}"


def score(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.3f}"


def listed(names: Sequence[str], room: int = 60) -> str:
    """As many as fit, and always the first."""
    shown, length = 0, 0
    while shown < len(names) and (length := length + len(names[shown]) + 2) <= room + 2:
        shown += 1
    rest = len(names) - max(shown, 1)
    return ", ".join(names[: max(shown, 1)]) + (f" and {rest:,} more" if rest > 0 else "")


def class_names(schema: Schema) -> list[str]:
    return [label_text(label) for label in schema.classes]


def file_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else path.name


def size_text(model: Model) -> str:
    predictor = model.predictor
    if isinstance(predictor, RuleSet):
        return counted(predictor.size, "rule")
    leaves = counted(model.n_leaves, "leaf", "leaves")
    if isinstance(predictor, Ensemble):
        return f"{counted(len(predictor.trees), 'tree')}, {leaves}"
    return f"{leaves}, depth {predictor.depth}"
