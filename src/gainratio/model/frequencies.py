"""How some rows are spread over a model's columns, leaves and classes, for finding drift."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainratio.model.numeric import Floats

DRIFT_THRESHOLD = 0.1
"""The population stability index from which a change is commonly thought worth a look."""


class Histogram(NamedTuple):
    cuts: Floats
    """The upper ends of a continuous column's bins, but for the last. A category has none."""
    weights: Floats
    """Of each bin or value, and last of the unknown values."""


@dataclass(frozen=True, eq=False)
class Frequencies:
    """Weights of rows, which batches and partitions can add up."""

    columns: Mapping[int, Histogram]
    """By tested attribute."""
    predicted: Floats
    """By predicted class. Empty where a tree's own counts tell it."""
    segments: Floats
    """By deciding rule, or by leaf among the nodes of the first tree. Empty likewise."""

    @classmethod
    def merged(cls, parts: Sequence["Frequencies"]) -> "Frequencies":
        if len(parts) == 1:
            return parts[0]
        columns = {
            at: Histogram(cuts, np.sum([part.columns[at].weights for part in parts], axis=0))
            for at, (cuts, _) in parts[0].columns.items()
        }
        predicted = np.sum([part.predicted for part in parts], axis=0)
        return cls(columns, predicted, np.sum([part.segments for part in parts], axis=0))

    def rounded(self) -> "Frequencies":
        """Without the last bits, which in a sum of fractions depend on the order of the rows."""
        columns = {at: Histogram(it.cuts, it.weights.round(4)) for at, it in self.columns.items()}
        return Frequencies(columns, self.predicted.round(4), self.segments.round(4))
