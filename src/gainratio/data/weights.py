"""Case weights. Whole weights are numbers of repeats, and other weights are relative."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.data.categories import codes_of
from gainratio.data.continuous import as_floats
from gainratio.data.tables import read_column
from gainratio.errors import GainratioError
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import ClassWeight
from gainratio.model.schema import Attribute, Kind
from gainratio.model.wording import label_text

LARGEST_TOTAL = 1e100
"""Far enough below the largest float that products of weights stay finite."""


def case_weights(weights: Any, n_rows: int) -> Floats:
    if weights is None:
        return np.ones(n_rows)
    if isinstance(weights, Real):
        weights = np.full(n_rows, weights)
    floats = as_floats(Kind.NUMBER, read_column(weights))
    if len(floats) != n_rows:
        raise GainratioError(f"has {len(floats):,} values for {n_rows:,} rows")
    usable = (floats >= 0) & (floats <= LARGEST_TOTAL / n_rows)
    if not usable.all():
        raise GainratioError(f"must hold finite numbers from 0 up, but has {floats[~usable][0]}")
    if not floats.any():
        raise GainratioError("is zero for every row")
    return floats.copy()


def with_mean_of_one(weights: Floats, mean: float) -> Floats:
    """Scale relative weights, so that their unit decides neither pruning nor `min_cases`."""
    # Rounded, as the last bits of a sum of fractions depend on the order of the rows.
    return rounded_if_whole(weights / float(f"{mean:.12g}"))


def repeats_or_relative(weights: Floats) -> Floats:
    """Keep whole weights as they are, and scale any others, leaving 0 out of the mean."""
    if are_whole(weights):
        return weights
    return with_mean_of_one(weights, weights.sum() / np.count_nonzero(weights))


def are_whole(weights: Floats) -> bool:
    return np.array_equal(weights, weights.round())


def rounded_if_whole(weights: Floats) -> Floats:
    """Round the weights that are whole but for the error of multiplying and dividing."""
    whole = weights.round()
    return np.where(np.isclose(weights, whole, rtol=TIE, atol=0), whole, weights)


def starved_by_weights(model: Model, n_rows: int) -> bool:
    """Whether nothing was learned from mixed cases that weigh less than their number."""
    if model.predictor.used_attributes or np.count_nonzero(model.class_weights) < 2:
        return False
    return sum(model.class_weights) < n_rows * (1 - TIE)


def with_class_weight(cases: Cases, class_weight: ClassWeight | None) -> Cases:
    """Scale each class's cases, by a factor or to "balanced". The total weight stays the same."""
    if class_weight is None:
        return cases
    factors = class_factors(cases.schema.target, cases.class_weights(), class_weight)
    weighted = replace(cases, weights=cases.weights * factors[cases.classes])
    return weighted if weighted.weights.all() else weighted.take(weighted.weights > 0)


def class_factors(target: Attribute, totals: Floats, class_weight: ClassWeight) -> Floats:
    if isinstance(class_weight, Mapping):
        factors = _factors(target, class_weight)
    else:
        factors = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
    if not factors @ totals > 0:
        raise GainratioError("class_weight is zero for every class")
    return factors * (totals.sum() / (factors @ totals))


def _factors(target: Attribute, class_weight: Mapping[Any, float]) -> Floats:
    classes = target.values
    codes = codes_of(target, list(class_weight))
    # A fold may lack a rare class, so a stray name is a mistake only if some class has no weight.
    complete = len(set(codes) - {UNKNOWN_CODE}) == len(classes)
    factors = np.ones(len(classes))
    for code, (label, factor) in zip(codes, class_weight.items(), strict=True):
        if not (isinstance(factor, Real) and 0 <= float(factor) < math.inf):
            raise GainratioError(f"class_weight of {label!r} must be from 0 up, not {factor!r}")
        if code != UNKNOWN_CODE:
            factors[code] = factor
        elif not complete:
            known = ", ".join(map(label_text, classes))
            raise GainratioError(f"class_weight names {label!r}, but the classes are {known}")
    return factors
