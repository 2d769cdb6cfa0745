"""The settings of the learners. A model depends on these and on its cases, and on nothing else."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

from gainratio.errors import GainratioError

Algorithm = Literal["c45", "id3", "rules", "compact", "boost"]
Criterion = Literal["gain_ratio", "gain"]
Pruning = Literal["pessimistic", "reduced_error", "chi_square"]


@dataclass(frozen=True)
class Options:
    """Each algorithm reads the settings that concern it. Rates and levels are fractions."""

    algorithm: Algorithm = "c45"
    criterion: Criterion = "gain_ratio"
    min_cases: float = 2
    max_depth: int | None = None
    group_values: bool = False
    soft_thresholds: bool = False
    pruning: Pruning | None = "pessimistic"
    confidence: float = 0.25
    subtree_raising: bool = True
    validation_fraction: float = 0.25
    significance: float = 0.05
    trials: int | None = None
    window: int | None = None
    increment: int | None = None
    redundancy: float = 1.0
    fisher_level: float | None = None
    annealing: bool = False
    max_leaves: int | None = None
    n_estimators: int = 10
    random_state: int = 0

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is setting.default:  # checking all takes a tenth of a small fit
                continue
            if isinstance(value, np.generic):  # grids are often NumPy ranges
                value = value.item()
                object.__setattr__(self, setting.name, value)
            if value is None and setting.name in _OPTIONAL:
                continue
            wanted, accepts = _DOMAINS[setting.name]
            if not accepts(value):
                raise GainratioError(f"{setting.name} must be {wanted}, not {value!r}")

    @property
    def windowing(self) -> bool:
        return (self.trials, self.window, self.increment) != (None, None, None)


_Domain = tuple[str, Callable[[Any], bool]]


def _one_of(choices: Any) -> _Domain:
    return f"one of {', '.join(get_args(choices))}", lambda v: v in get_args(choices)


def _whole_from(least: int) -> _Domain:
    return f"a whole number from {least} up", lambda v: isinstance(v, Integral) and int(v) >= least


def _number(wanted: str, accepts: Callable[[Any], bool]) -> _Domain:
    return wanted, lambda v: isinstance(v, Real) and accepts(v)


_FLAG: _Domain = ("true or false", lambda v: isinstance(v, bool))
_POSITIVE = _number("a number above 0", lambda v: 0 < v < math.inf)
_LEVEL = _number("above 0 and at most 1", lambda v: 0 < v <= 1)
_OPTIONAL = {"max_depth", "pruning", "trials", "window", "increment", "fisher_level", "max_leaves"}
_DOMAINS: dict[str, _Domain] = {
    "algorithm": _one_of(Algorithm),
    "criterion": _one_of(Criterion),
    "pruning": _one_of(Pruning),
    "validation_fraction": _number("between 0 and 1", lambda v: 0 < v < 1),
    **dict.fromkeys(["group_values", "soft_thresholds", "subtree_raising", "annealing"], _FLAG),
    **dict.fromkeys(["min_cases", "redundancy"], _POSITIVE),
    **dict.fromkeys(["confidence", "significance", "fisher_level"], _LEVEL),
    **dict.fromkeys(["max_depth", "random_state"], _whole_from(0)),
    **dict.fromkeys(["trials", "window", "increment", "max_leaves"], _whole_from(1)),
    "n_estimators": _whole_from(1),
}
