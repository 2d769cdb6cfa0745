"""The trace of a tree learner: every figure behind its choices, in the user's own names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from gainratio.model.fitted import Model
from gainratio.model.schema import Label


class Verdict(StrEnum):
    """What became of an attribute at a node."""

    CHOSEN = "chosen"
    BEATEN = "beaten"
    TIED = "tied"  # with the winner, which comes first in the table
    BELOW_AVERAGE = "below_average"
    NO_AVERAGE = "no_average"
    TINY_SPLIT = "tiny_split"
    CUT_COST = "cut_cost"
    NO_CUT = "no_cut"
    NO_GROUPING = "no_grouping"
    SMALL_BRANCHES = "small_branches"
    TESTED_ABOVE = "tested_above"
    ONE_VALUE = "one_value"
    ALL_UNKNOWN = "all_unknown"


class Stop(StrEnum):
    """Why a node has no test."""

    EMPTY = "empty"
    PURE = "pure"
    FEW_CASES = "few_cases"
    FRACTIONS = "fractions"
    MAX_DEPTH = "max_depth"
    NO_TEST = "no_test"


class Outcome(StrEnum):
    """What pruning did with a test."""

    LEAF = "leaf"
    RAISED = "raised"
    KEPT = "kept"


@dataclass(frozen=True)
class Subset:
    """The cases that meet some conditions."""

    conditions: tuple[str, ...]
    counts: Mapping[Label, float]
    """The weight of each class that has any."""
    entropy: float

    @property
    def cases(self) -> float:
        return sum(self.counts.values(), 0.0)

    @property
    def errors(self) -> float:
        """The weight outside the commonest class."""
        return self.cases - max(self.counts.values(), default=0.0)


@dataclass(frozen=True)
class Candidate:
    """One attribute's test at a node. It has no figures if it does not divide the cases.

    gain = the known share * (the entropy of the known cases - conditional_entropy) - cut_cost
    """

    attribute: str
    verdict: Verdict
    branches: tuple[Subset, ...] = ()
    """Those that have cases, without the cases that lack the value."""
    known: Subset | None = None
    """The cases that have the value, if some lack it."""
    conditional_entropy: float | None = None
    gain: float | None = None
    split_information: float | None = None
    gain_ratio: float | None = None
    threshold: float | None = None
    """For dates and timestamps, in days and microseconds since 1970."""
    n_cuts: int | None = None
    cut_cost: float | None = None
    many_valued: bool = False
    """Whether it has so many values that its gain is left out of the average."""


@dataclass(frozen=True)
class NodeStep(Subset):
    """A node as it was grown."""

    depth: int
    label: Label
    stop: Stop | None
    """With neither a stop nor a test, the node lies below the levels that are shown."""
    candidates: Mapping[str, Candidate] = field(default_factory=dict)
    """By attribute; empty if the node was not examined."""
    average_gain: float | None = None
    test: str | None = None
    collapsed: bool = False
    """Whether the test was taken back, as its leaves made no fewer errors than one leaf."""


@dataclass(frozen=True)
class PruningStep:
    """A decision about one test. It has the figures that its method uses."""

    conditions: tuple[str, ...]
    test: str
    outcome: Outcome
    cases: float
    errors: float
    """As one leaf. These and the cases are the validation set's in reduced-error pruning."""
    as_leaf: float | None = None
    as_subtree: float | None = None
    as_branch: float | None = None
    """With the largest branch in the test's place; None if that is a leaf or is not tried."""
    chi_square: float | None = None
    freedom: int | None = None
    p_value: float | None = None
    """None if a test below is kept, and so this one is too."""


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    nodes: tuple[NodeStep, ...]
    """Depth first in branch order, from the root."""
    pruning: tuple[PruningStep, ...]
    """From the leaves up."""
    model: Model
    """The whole tree, pruned."""
    depth: int | None
    """The levels of tests that are shown, or None for all."""
    validation_cases: float | None
