"""The table of algorithms and of their options.

The estimators, the flags, the cluster and the model file all follow it. A model depends on its
options, its costs and its cases, and on nothing else. `--help` reads this, so it imports no NumPy.
"""

# ruff: noqa: RUF009 (`_option` makes a dataclass field)
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

from gainratio.errors import Setting, UsageError

Criterion = Literal["gain_ratio", "gain"]
Pruning = Literal["pessimistic", "reduced_error", "chi_square"]
ClassWeight = Mapping[Any, float] | Literal["balanced"]


class Algorithm(NamedTuple):
    title: str
    estimator: str
    """The name of its public class."""
    learns: str = "Tree"
    """The name of its predictor's class."""
    defaults: Mapping[str, Any] = {}
    """Those that differ from the options' own."""
    traced: bool = False
    """Whether `steps` can show its working."""
    on_cluster: bool = False


ALGORITHMS = {
    "c45": Algorithm("C4.5 tree", "C45Classifier", traced=True, on_cluster=True),
    "id3": Algorithm(
        "ID3 tree",
        "ID3Classifier",
        defaults={"criterion": "gain", "pruning": None},
        traced=True,
        on_cluster=True,
    ),
    "rules": Algorithm("C4.5 rules", "C45RulesClassifier", "RuleSet"),
    "compact": Algorithm("Compact tree", "CompactTreeClassifier", defaults={"min_cases": 1}),
    "risk": Algorithm(
        "Risk tree", "RiskTreeClassifier", defaults={"criterion": "gain", "min_cases": 5}
    ),
    "boost": Algorithm("Boosted trees", "BoostedC45Classifier", "Ensemble"),
}


class Domain(NamedTuple):
    """The values that an option takes, and how a flag's text becomes one."""

    wanted: str
    accepts: Callable[[Any], bool]
    parse: Callable[[str], Any]
    metavar: str = "N"
    choices: tuple[str | None, ...] = ()
    aliases: Mapping[str, str] = {}
    """Other libraries' names for some choices."""
    is_list: bool = False
    """Whether an array or a lone text stands for a list."""


def _one_of(*choices: str | None) -> Domain:
    wanted = f"one of {', '.join(filter(None, choices))}"
    return Domain(wanted, lambda value: value in choices, str, "NAME", choices)


def _whole_from(least: int) -> Domain:
    wanted = f"a whole number from {least} up"
    return Domain(wanted, lambda value: isinstance(value, Integral) and int(value) >= least, int)


def _number(wanted: str, accepts: Callable[[Any], bool], metavar: str) -> Domain:
    return Domain(wanted, lambda value: isinstance(value, Real) and accepts(value), float, metavar)


SWITCH = Domain("true or false", lambda value: isinstance(value, bool), bool)
_COUNT = _whole_from(1)
_POSITIVE = _number("a number above 0", lambda value: 0 < value < math.inf, "N")
_LEVEL = _number("above 0 and at most 1", lambda value: 0 < value <= 1, "P")
_SHARE = _number("between 0 and 1", lambda value: 0 < value < 1, "P")
_CRITERION = _one_of(*get_args(Criterion))._replace(aliases={"entropy": "gain", "log_loss": "gain"})
_CLASS = Domain("a class", lambda value: isinstance(value, str | Real), str, "CLASS")
_COLUMN = Domain("a column", lambda value: isinstance(value, str | Integral), str, "COLUMN")
_COLUMNS = Domain(
    "a list of columns",
    lambda value: isinstance(value, list) and all(map(_COLUMN.accepts, value)),
    str,
    "COLUMNS",
    is_list=True,
)


def _are_directions(value: Any) -> bool:
    signs = list(value.values()) if isinstance(value, Mapping) else value
    return isinstance(signs, list) and all(isinstance(s, Real) and s in (-1, 0, 1) for s in signs)


_DIRECTIONS = Domain("a list or a dict of 1, 0 and -1", _are_directions, str, is_list=True)
_CLASS_WEIGHT = _one_of("balanced")._replace(
    wanted="'balanced' or a weight for each class",
    accepts=lambda value: isinstance(value, Mapping) or str(value) == "balanced",
    metavar="balanced",
)


class Option(NamedTuple):
    """What is known of a field of `Options`."""

    domain: Domain
    topic: str
    algorithms: tuple[str, ...]
    help: str
    flag: str | None = None
    """The flag, if it is not simply the option's name."""
    pruning: Pruning | None = None
    """The one pruning method that reads it, where the algorithm has a choice of them."""
    traced: bool = True
    """Whether `steps` can show its effect."""
    on_cluster: bool | tuple[Any, ...] = False
    """Whether a cluster takes any value, or only some."""
    has_flag: bool = True


def _option(default: Any, domain: Domain, topic: str, users: str, help: str, **more: Any) -> Any:
    algorithms = tuple(ALGORITHMS if users == "all" else users.split())
    option = Option(domain, topic, algorithms, help, **more)
    return field(default=default, metadata={"option": option})


GROWING, PRUNING, JUDGING = "growing", "pruning", "ranking and validation"
WINDOWING, SPECIFIC = "windowing (any of these turns it on)", "for some algorithms"


@dataclass(frozen=True)
class Options:
    """The settings of a learner. Rates and levels are fractions."""

    algorithm: str = "c45"
    # fmt: off
    criterion: Criterion = _option(
        "gain_ratio", _CRITERION, GROWING, "c45 rules boost",
        "how tests are compared: gain_ratio (the default) or gain", on_cluster=True)
    min_cases: float = _option(
        2, _POSITIVE, GROWING, "c45 rules compact risk boost",
        "a test needs two branches with this many rows (default 2; compact 1, risk 5)",
        on_cluster=True)
    max_depth: int | None = _option(
        None, _whole_from(0), GROWING, "all", "the most tests on a path", on_cluster=True)
    group_values: bool = _option(
        False, SWITCH, GROWING, "c45 rules",
        "let a branch take a group of a column's values", on_cluster=True)
    soft_thresholds: bool = _option(
        False, SWITCH, GROWING, "c45",
        "divide a value that is near a threshold between both branches", traced=False)
    pruning: Pruning | None = _option(
        "pessimistic", _one_of(*get_args(Pruning), None), PRUNING, "c45 id3",
        "pessimistic, reduced_error, chi_square or none (default: pessimistic; for id3, none)",
        on_cluster=("pessimistic", "chi_square", None))
    confidence: float = _option(
        0.25, _LEVEL, PRUNING, "c45 id3 rules boost",
        "lower prunes more (default 0.25)", pruning="pessimistic", on_cluster=True)
    subtree_raising: bool = _option(
        True, SWITCH, PRUNING, "c45 id3", "never replace a test by its largest branch",
        flag="--no-subtree-raising", pruning="pessimistic", on_cluster=True)
    validation_fraction: float = _option(
        0.25, _SHARE, PRUNING, "c45 id3",
        "the share of DATA that reduced_error sets aside (default 0.25)", pruning="reduced_error")
    significance: float = _option(
        0.05, _LEVEL, PRUNING, "c45 id3",
        "the level of chi_square (default 0.05)", pruning="chi_square", on_cluster=True)
    trials: int | None = _option(
        None, _COUNT, WINDOWING, "c45 id3 rules",
        "trees to grow, each from a random window of rows (default 10)", traced=False)
    window: int | None = _option(
        None, _COUNT, WINDOWING, "c45 id3 rules", "rows in the first window", traced=False)
    increment: int | None = _option(
        None, _COUNT, WINDOWING, "c45 id3 rules", "rows to add in a cycle", traced=False)
    redundancy: float = _option(
        1.0, _POSITIVE, SPECIFIC, "rules", "about how many columns say the same thing (default 1)")
    fisher_level: float | None = _option(
        None, _LEVEL, SPECIFIC, "rules",
        "drop conditions that fail Fisher's exact test at this level")
    annealing: bool = _option(
        False, SWITCH, SPECIFIC, "rules", "choose among them by simulated annealing")
    max_leaves: int | None = _option(
        None, _COUNT, SPECIFIC, "compact risk", "the best tree with at most this many leaves")
    increasing: Sequence[str | int] | None = _option(
        None, _COLUMNS, SPECIFIC, "compact risk",
        "higher values in these never make the class of --positive less likely")
    decreasing: Sequence[str | int] | None = _option(
        None, _COLUMNS, SPECIFIC, "compact risk",
        "higher values in these never make that class more likely")
    monotonic_cst: Mapping[Any, int] | Sequence[int] | None = _option(
        None, _DIRECTIONS, SPECIFIC, "compact risk",
        "each column's direction for the second of the sorted classes", has_flag=False)
    smoothing: bool = _option(
        True, SWITCH, SPECIFIC, "c45 compact risk", "give each leaf's raw class shares",
        flag="--no-smoothing", on_cluster=True)
    n_estimators: int = _option(
        10, _COUNT, SPECIFIC, "boost", "how many trees (default 10)", flag="--trees")
    cv: int | None = _option(
        None, _whole_from(2), SPECIFIC, "compact risk boost",
        "the folds that judge a tree's size (default: 5 or a fifth of a large table; risk, none)",
        flag="--inner-folds")
    class_weight: ClassWeight | None = _option(
        None, _CLASS_WEIGHT, GROWING, "c45 rules compact risk boost",
        "give every class the same total weight", on_cluster=True)
    random_state: int = _option(
        0, _whole_from(0), GROWING, "all",
        "fixes folds, windows and every other random choice (default 0)",
        flag="--seed", on_cluster=True)
    positive: str | int | float | bool | None = _option(
        None, _CLASS, JUDGING, "all", "the class of interest (default: the rarest)",
        traced=False, on_cluster=True)
    min_recall: float | None = _option(
        None, _LEVEL, JUDGING, "all",
        "set the cut-off so as to find this share of that class in held-out folds", traced=False)
    group: str | int | None = _option(
        None, _COLUMN, JUDGING, "all",
        "rows with the same value here, such as a patient's, stay in one fold")
    time: str | int | None = _option(
        None, _COLUMN, JUDGING, "all", "always test on rows that are later in this column")
    # fmt: on

    @classmethod
    def of(cls, algorithm: str, **given: Any) -> "Options":
        """The given options, and the algorithm's defaults for the rest."""
        return cls(algorithm, **{**ALGORITHMS[algorithm].defaults, **given})

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value, default = getattr(self, name), getattr(Options, name)
            if value is default:  # checking all takes a tenth of a small fit
                continue
            if getattr(value, "ndim", None) == 0:  # grids are often NumPy ranges
                value = value.item()
            if option.domain.is_list:
                value = _as_list(value)
            if isinstance(value, str):
                value = option.domain.aliases.get(value, value)
            if not option.domain.accepts(value):
                wanted = option.domain.wanted
                raise UsageError(OptionSetting(name), f" must be {wanted}, not {value!r}")
            object.__setattr__(self, name, dict(value) if isinstance(value, Mapping) else value)

    @property
    def windowing(self) -> bool:
        return (self.trials, self.window, self.increment) != (None, None, None)

    @property
    def is_constrained(self) -> bool:
        return (self.monotonic_cst, self.increasing, self.decreasing) != (None, None, None)

    @property
    def smooths(self) -> bool:
        """Whether the model is one tree, whose answers are to be smoothed."""
        return self.smoothing and self.algorithm in OPTIONS["smoothing"].algorithms

    def changed(self) -> dict[str, Any]:
        """The algorithm's own options that differ from its defaults."""
        usual = Options.of(self.algorithm)
        own = (name for name, option in OPTIONS.items() if self.algorithm in option.algorithms)
        values = {name: getattr(self, name) for name in own}
        return {name: value for name, value in values.items() if value != getattr(usual, name)}


def _as_list(value: Any) -> Any:
    if hasattr(value, "to_dict"):  # a pandas series, whose index may name the columns
        return value.to_dict()
    if isinstance(value, str):
        return [value]
    return list(value) if isinstance(value, Iterable) and not isinstance(value, Mapping) else value


OPTIONS: dict[str, Option] = {it.name: it.metadata["option"] for it in fields(Options)[1:]}


class OptionSetting(Setting):
    """The algorithm or one of its options, as a message names it."""

    def as_keyword(self) -> str:
        if self.name == "algorithm":
            return ALGORITHMS[str(self.value)].estimator
        return self.name if self.value is ... else super().as_keyword()

    def as_flag(self) -> str:
        flag = self.name in OPTIONS and OPTIONS[self.name].flag
        return Setting(flag.removeprefix("--") if flag else self.name, self.value).as_flag()
