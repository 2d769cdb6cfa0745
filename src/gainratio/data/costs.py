"""Misclassification costs by the names of the classes."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.categories import codes_of
from gainratio.errors import GainratioError
from gainratio.model.numeric import Floats
from gainratio.model.schema import Label, Schema
from gainratio.model.wording import label_text

HIGHEST_COST = 1e15
LOWEST_COST = 1e-6
"""Other than 0. Expected costs within `TIE` count as equal, so tinier ones could not decide."""


def cost_matrix(schema: Schema, costs: Mapping[tuple[Any, Any], float] | None) -> Floats | None:
    """By true class, then predicted class."""
    if costs is None:
        return None
    if not isinstance(costs, Mapping) or not all(
        isinstance(pair, tuple) and len(pair) == 2 for pair in costs
    ):
        raise GainratioError("costs must be a dict of {(true class, predicted class): cost}")
    matrix = usual_costs(schema)
    for (true, predicted), cost in costs.items():
        matrix[class_code(schema, true), class_code(schema, predicted)] = checked_cost(cost)
    return matrix


def costs_by_name(schema: Schema, matrix: Floats) -> dict[tuple[Label, Label], float]:
    """What `cost_matrix` needs to make this matrix."""
    pairs, classes = np.argwhere(matrix != usual_costs(schema)), schema.classes
    return {(classes[true], classes[said]): float(matrix[true, said]) for true, said in pairs}


def usual_costs(schema: Schema) -> Floats:
    """Unless it is given, an error costs 1 and a right answer nothing."""
    return 1 - np.eye(len(schema.classes))


def class_code(schema: Schema, name: Any) -> int:
    if (code := codes_of(schema.target, [name])[0]) == UNKNOWN_CODE:
        known = ", ".join(map(label_text, schema.classes))
        raise GainratioError(f"the costs name the class {name!r}, but the classes are {known}")
    return int(code)


def checked_cost(cost: Any) -> float:
    if not (isinstance(cost, Real) and 0 <= float(cost) <= HIGHEST_COST):
        raise GainratioError(f"a cost must be a number from 0 to {HIGHEST_COST:g}, not {cost!r}")
    if 0 < float(cost) < LOWEST_COST:
        raise GainratioError(
            f"a cost of {cost} is too small to count: give 0, or use a unit that makes it at least "
            f"{LOWEST_COST:g}"
        )
    return float(cost)
