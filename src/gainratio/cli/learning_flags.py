"""A flag for each of the learners' options, and which algorithm has a use for it."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gainratio.cli.parser import keyword
from gainratio.errors import GainratioError, UsageError

if TYPE_CHECKING:
    from gainratio.model.options import Options

ALGORITHMS = ("c45", "id3", "rules", "compact", "boost")


class Setting(NamedTuple):
    field: str
    flags: str
    algorithms: str
    help: str
    parsing: dict[str, Any]
    pruning: str | None = None
    """The one pruning method that reads it, where the algorithm has a choice of them."""

    @property
    def flag(self) -> str:
        return self.flags.split()[0]


_WHOLE = {"type": int, "metavar": "N"}
_NUMBER = {"type": float, "metavar": "N"}
_FRACTION = {"type": float, "metavar": "P"}
_SWITCH = {"action": "store_true"}
_EVERY = " ".join(ALGORITHMS)


def _choice(metavar: str, *choices: str) -> dict[str, Any]:
    return {"type": keyword, "choices": choices, "metavar": metavar}


# fmt: off
SETTINGS = {
    "growing": [
        Setting("criterion", "--criterion", "c45 rules boost",
                "how tests are compared: gain_ratio (the default) or gain",
                _choice("NAME", "gain_ratio", "gain")),
        Setting("min_cases", "--min-cases", "c45 rules boost",
                "a test needs two branches with this many rows (default 2)", _NUMBER),
        Setting("max_depth", "--max-depth", _EVERY, "the most tests on a path", _WHOLE),
        Setting("group_values", "--group-values", "c45 rules",
                "let a branch take a group of a column's values", _SWITCH),
        Setting("soft_thresholds", "--soft-thresholds", "c45",
                "divide a value that is near a threshold between both branches", _SWITCH),
        Setting("random_state", "--seed --random-state", _EVERY,
                "fixes folds, windows and every other random choice (default 0)", _WHOLE),
    ],
    "pruning": [
        Setting("pruning", "--pruning", "c45 id3",
                "pessimistic, reduced_error, chi_square or none (default: pessimistic; for id3, "
                "none)", _choice("METHOD", "pessimistic", "reduced_error", "chi_square", "none")),
        Setting("confidence", "--confidence", "c45 id3 rules boost",
                "lower prunes more (default 0.25)", _FRACTION, "pessimistic"),
        Setting("subtree_raising", "--no-subtree-raising", "c45 id3",
                "never replace a test by its largest branch", {"action": "store_false"},
                "pessimistic"),
        Setting("validation", "--validation", "c45 id3",
                "the rows that reduced_error prunes on", {"type": Path, "metavar": "FILE"},
                "reduced_error"),
        Setting("validation_fraction", "--validation-fraction", "c45 id3",
                "or the share of DATA that it sets aside (default 0.25)", _FRACTION,
                "reduced_error"),
        Setting("significance", "--significance", "c45 id3",
                "the level of chi_square (default 0.05)", _FRACTION, "chi_square"),
    ],
    "windowing (any of these turns it on)": [
        Setting("trials", "--trials", "c45 rules",
                "trees to grow, each from a random window of rows (default 10)", _WHOLE),
        Setting("window", "--window", "c45 rules", "rows in the first window", _WHOLE),
        Setting("increment", "--increment", "c45 rules", "rows to add in a cycle", _WHOLE),
    ],
    "for one algorithm": [
        Setting("redundancy", "--redundancy", "rules",
                "rules: about how many columns say the same thing (default 1)", _NUMBER),
        Setting("fisher_level", "--fisher-level", "rules",
                "rules: drop conditions that fail Fisher's exact test at this level", _FRACTION),
        Setting("annealing", "--annealing", "rules",
                "rules: choose among them by simulated annealing", _SWITCH),
        Setting("max_leaves", "--max-leaves", "compact",
                "compact: the best tree with at most this many leaves", _WHOLE),
        Setting("n_estimators", "--trees --n-estimators", "boost",
                "boost: how many trees (default 10)", _WHOLE),
    ],
}
# fmt: on
_BY_FIELD = {setting.field: setting for group in SETTINGS.values() for setting in group}


def add_learning_flags(
    parser: ArgumentParser, algorithms: Sequence[str] = ALGORITHMS, without: Sequence[str] = ()
) -> None:
    parser.add_argument(
        "-a",
        "--algorithm",
        default="c45",
        help=f"one of {', '.join(algorithms)} (default c45)",
        **_choice("NAME", *algorithms),
    )
    for title, settings in SETTINGS.items():
        group = parser.add_argument_group(title)
        for field, flags, users, text, parsing, _ in settings:
            if field not in without and set(users.split()) & set(algorithms):
                group.add_argument(
                    *flags.split(), dest=field, default=SUPPRESS, help=text, **parsing
                )


def as_flag(field: str, value: object) -> str:
    """A setting as the user typed it."""
    flag = "--algorithm" if field == "algorithm" else _BY_FIELD[field].flag
    return flag if isinstance(value, bool) else f"{flag} {value}"


def options_from(args: Namespace) -> "Options":
    """A flag that would have no effect is refused: whoever gave it expects one."""
    from gainratio.model.options import Options

    given = {field: value for field, value in vars(args).items() if field in _BY_FIELD}
    pruning = given.get("pruning", "none" if args.algorithm == "id3" else "pessimistic")
    for setting in map(_BY_FIELD.__getitem__, given):
        if args.algorithm not in (users := setting.algorithms.split()):
            raise UsageError(
                f"--algorithm {args.algorithm} does not use {setting.flag}, "
                f"which is for {', '.join(users)}"
            )
        if setting.pruning not in (None, pruning):
            raise UsageError(f"{setting.flag} is used only with --pruning {setting.pruning}")
    if given.pop("validation", None) and "validation_fraction" in given:
        raise UsageError("give --validation or --validation-fraction, not both")
    given["pruning"] = None if pruning == "none" else pruning
    try:
        return Options(algorithm=args.algorithm, **given)
    except GainratioError as error:
        field, _, cause = str(error).partition(" ")
        raise UsageError(f"{_BY_FIELD[field].flag} {cause}") from None
