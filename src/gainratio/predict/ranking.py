"""How well a model ranks the cases for one class: gains, calibration and segments."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.model.evaluation import Band, bands
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree import Tree
from gainratio.predict.probabilities import class_weights_by_leaf, router_with_twins

N_BANDS = 10
MOST_SEGMENTS = 200
"""Any further leaves are pooled into one last segment, so that a saved evaluation stays small."""
_IS_POSITIVE = Attribute("is positive", Kind.BOOLEAN, (False, True))


class Scores(NamedTuple):
    """The weight of all cases, and of the positive ones, at each score from the highest down."""

    values: Floats
    rows: Floats
    positives: Floats

    @classmethod
    def of(cls, values: Floats, rows: Floats, positives: Floats) -> "Scores":
        """Add up the weights of tied scores."""
        levels, places = np.unique(np.rint(values / TIE), return_inverse=True)
        sums = (np.bincount(places, it).astype(np.float64)[::-1] for it in (rows, positives))
        return cls(levels[::-1] * TIE, *sums)

    @classmethod
    def pooled(cls, parts: Iterable["Scores"]) -> "Scores":
        return cls.of(*map(np.concatenate, zip(*parts, strict=True)))

    def gains(self) -> tuple[Band, ...]:
        """The deciles. Tied cases that straddle an edge are shared, each side at their own rate."""
        above = np.append(0, self.rows.cumsum())
        edges = np.linspace(0, above[-1], N_BANDS + 1)
        positives, expected = (
            np.diff(np.interp(edges, above, np.append(0, weights.cumsum())))
            for weights in (self.positives, self.rows * self.values)
        )
        rows = np.full(N_BANDS, above[-1] / N_BANDS)
        return _numbered(rows, positives.clip(0, rows), expected.clip(0))

    def calibration(self) -> tuple[Band, ...]:
        """Ranges of about a tenth of the cases, which never divide those of one probability."""
        middles = (self.rows.cumsum() - self.rows / 2) / self.rows.sum()
        places = np.minimum(middles * N_BANDS + TIE, N_BANDS - 1).astype(np.int64)
        by_score = self.rows, self.positives, self.rows * self.values
        sums = np.array([np.bincount(places, weights) for weights in by_score])
        return _numbered(*sums[:, sums[0] > 0])


def _numbered(rows: Floats, positives: Floats, expected: Floats) -> tuple[Band, ...]:
    return bands(range(1, len(rows) + 1), np.column_stack((rows, positives, expected / rows)))


def segment_counts(model: Model, cases: Cases, positive: int, workers: Workers) -> Floats | None:
    """The weight outside and in the class at each leaf or rule. An ensemble has neither."""
    predictor, is_positive = model.predictor, (cases.classes == positive).astype(np.int32)
    if isinstance(predictor, Ensemble):
        return None
    if isinstance(predictor, Tree):
        schema = replace(cases.schema, target=_IS_POSITIVE)
        two_classes = replace(cases, schema=schema, classes=is_positive)
        router = router_with_twins(predictor, schema)
        return np.asarray(class_weights_by_leaf(predictor, two_classes, router))
    from gainratio.predict.rules import deciding_rules

    cells = 2 * deciding_rules(predictor, cases, workers) + is_positive
    counts = np.bincount(cells, cases.weights, 2 * len(predictor.with_default))
    return counts.astype(np.float64).reshape(-1, 2)


def ranked_segments(model: Model, counts: Floats, positive: int) -> tuple[Band, ...]:
    """The leaves or rules that have any of these counts, the likeliest first.

    The order is the model's own. To sort by the rates among these cases would flatter it.
    """
    numbers = np.array(model.segment_numbers)
    chances = model.answers.probabilities[np.arange(len(numbers)), np.full(len(numbers), positive)]
    tallies = np.column_stack((counts.sum(axis=1), counts[:, 1], chances))
    order = np.argsort(-np.rint(chances / TIE), kind="stable")
    listed, rest = np.split(order[tallies[order, 0] > 0], [MOST_SEGMENTS])
    if not len(rest):
        return bands(numbers[listed].tolist(), tallies[listed])
    rows, positives, chances = tallies[rest].T
    pooled = rows.sum(), positives.sum(), np.average(chances, weights=rows)
    return bands([*numbers[listed].tolist(), None], np.vstack((tallies[listed], pooled)))
