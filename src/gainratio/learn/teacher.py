"""The risk tree's teacher: a smooth additive model, fitted in closed form.

It is ridge-regularised linear discriminant analysis on a few smooth functions of each attribute.
The ridge is the one under which the classes are most likely, so there is nothing to tune.
"""

from typing import NamedTuple

import numpy as np

from gainratio.data.cases import Cases, Column
from gainratio.model.numeric import Floats

MOST_FEATURES = 300
"""The fit takes cubic time in the features, so a wider table has no teacher."""
WAVES = np.arange(1, 4)
"""A number is described by its rank, and by cosines of the rank with these many half periods."""
LEAST_VALUE_WEIGHT = 3
"""A rarer category gets no feature."""
RIDGES = 2 ** np.arange(0, 16, 0.5)


class Teacher(NamedTuple):
    probabilities: Floats
    """By training case, then class."""
    evidence: float
    """The log of how much more likely the classes are than if no attribute mattered."""
    code_length: float
    """Its log loss on the training cases plus the cost of its coefficients, in nats."""


def fit_teacher(cases: Cases) -> Teacher | None:
    """Fit the model, unless the table has too many features or none."""
    features = _features(cases)
    if features is None:
        return None
    weights, totals = cases.weights, cases.class_weights()
    total, present = totals.sum(), np.flatnonzero(totals)
    features -= (features @ weights / total)[:, None]
    weighted = features * weights
    spreads, axes = np.linalg.eigh(weighted @ features.T)
    spreads = np.maximum(spreads, 0)
    # Each class's indicator is scaled by the root of its share, so that rare classes count too.
    roots = np.sqrt(totals[present] / total)
    covariances = axes.T @ (weighted @ (cases.classes[:, None] == present)) / roots

    freedom = len(present) - 1
    explained = (covariances**2).sum(axis=1) / (spreads + RIDGES[:, None])
    complexity = np.log1p(spreads / RIDGES[:, None]).sum(axis=1) * freedom / 2
    unexplained = np.log1p(-explained.sum(axis=1) / (total * freedom)) * total * freedom / 2
    best = np.argmin(unexplained + complexity)

    # Regression becomes discriminant analysis when it is divided by the scatter within classes.
    slopes = covariances / (spreads + RIDGES[best])[:, None]
    within = np.eye(len(present)) - covariances.T @ slopes / total
    slopes = np.linalg.solve(within, slopes.T).T / roots
    centres = (covariances * slopes).sum(axis=0) / (total * roots)
    scores = features.T @ (axes @ slopes) + 2 * np.log(roots) - centres / 2
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)

    probabilities = np.zeros((cases.n_rows, len(totals)))
    probabilities[:, present] = np.exp(scores)
    loss = -weights @ scores[np.arange(cases.n_rows), np.searchsorted(present, cases.classes)]
    evidence = -(unexplained[best] + complexity[best])
    return Teacher(probabilities, float(evidence), float(loss + complexity[best]))


def _features(cases: Cases) -> Floats | None:
    """The features, by feature and then case."""
    parts, count = [], 0
    for attribute, column in zip(cases.schema.attributes, cases.columns, strict=True):
        if column is None or not (attribute.is_continuous or attribute.is_categorical):
            continue
        describe = _describe_number if attribute.is_continuous else _describe_category
        by_value, values = describe(column, cases.weights)
        count += len(by_value)
        if count > MOST_FEATURES:
            return None
        parts.append(by_value.take(values, axis=1))
    return np.concatenate(parts) if count else None


def _describe_category(codes: Column, weights: Floats) -> tuple[Floats, Column]:
    """A table of features by value, and each case's value in it. Unknown is a value too."""
    values = codes.astype(np.intp) + 1
    totals = np.bincount(values, weights)
    common = np.flatnonzero(totals >= LEAST_VALUE_WEIGHT)[: MOST_FEATURES + 1]
    if len(common) == np.count_nonzero(totals) <= 2:  # one feature tells two values apart
        return 1.0 * (common[1:, None] == np.arange(len(totals))), values
    return np.sqrt(0.5) * (common[:, None] == np.arange(len(totals))), values


def _describe_number(column: Column, weights: Floats) -> tuple[Floats, Column]:
    """The same for a number. Like a tree, the features depend only on the order of the values."""
    distinct, values = np.unique(np.where(np.isinf(column), np.nan, column), return_inverse=True)
    has_gaps = int(np.isnan(distinct[-1]))  # they sort last, and infinities count as gaps
    totals = np.bincount(values, weights)[: len(distinct) - has_gaps]
    if len(totals) <= 2:
        return _describe_category(values, weights)
    ranks = ((totals.cumsum() - totals / 2) / totals.sum()).clip(1e-3, 1 - 1e-3)
    # Faster waves are smaller, as they are in a random walk.
    waves = np.cos(np.pi * WAVES[:, None] * ranks) / (2 * WAVES[:, None])
    known = np.vstack((np.log(ranks / (1 - ranks)) / 4, waves))
    table = np.zeros((len(known) + has_gaps, len(distinct)))
    table[: len(known), : len(totals)] = known - (known @ totals / totals.sum())[:, None]
    table[len(known) :, len(totals) :] = 1
    return table, values
