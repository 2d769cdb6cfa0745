"""The flags that follow the tables of learning options and of reading options."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from gainratio.cli.parser import keyword, whole_from
from gainratio.errors import Setting, UsageError
from gainratio.io.reading import Purpose, Reading, split_names
from gainratio.model.options import (
    ALGORITHMS,
    OPTIONS,
    PRUNING,
    SPECIFIC,
    SWITCH,
    Options,
    OptionSetting,
)

_DEST = "option_"
"""Keeps the options apart from a command's own arguments, such as `--cv`."""


def add_learning_flags(parser: ArgumentParser, *, only_traced: bool = False) -> None:
    algorithms = [name for name, it in ALGORITHMS.items() if it.traced or not only_traced]
    default = "c45" if only_traced else "c45, or risk where a class is rare"
    parser.add_argument(
        "-a",
        "--algorithm",
        help=f"one of {', '.join(algorithms)} (default {default})",
        type=keyword,
        choices=algorithms,
        metavar="NAME",
    )
    topics = dict.fromkeys(option.topic for option in OPTIONS.values())
    groups = {topic: parser.add_argument_group(topic) for topic in topics}
    for name, option in OPTIONS.items():
        if not option.has_flag:
            continue
        if only_traced and not (option.traced and set(option.algorithms) & set(algorithms)):
            continue
        users = f"{', '.join(option.algorithms)}: " if option.topic == SPECIFIC else ""
        groups[option.topic].add_argument(
            *_flags(name),
            dest=_DEST + name,
            default=SUPPRESS,
            help=users + option.help,
            **_how(name),
        )
    text = "the rows that reduced_error prunes on, in place of a share of DATA"
    groups[PRUNING].add_argument("--validation", metavar="FILE", type=Path, help=text)


def _flags(name: str) -> list[str]:
    """Python's name for an option works as a flag too, unless it would mean something else."""
    flag, plain = OptionSetting(name).as_flag(), Setting(name).as_flag()
    misleads = OPTIONS[name].domain is SWITCH or plain == "--cv"
    return [flag] if flag == plain or misleads else [flag, plain]


def _how(name: str) -> dict[str, Any]:
    domain = OPTIONS[name].domain
    if domain is SWITCH:
        return {"action": "store_const", "const": not getattr(Options, name)}
    if domain.is_list:
        return {"metavar": domain.metavar, **_PARSING_BY_METAVAR[domain.metavar]}
    if domain.choices:
        choices = [choice or "none" for choice in domain.choices]
        return {"type": keyword, "choices": choices, "metavar": domain.metavar}
    return {"type": domain.parse, "metavar": domain.metavar}


def _options_given(args: Namespace) -> dict[str, Any]:
    given = {name: vars(args)[_DEST + name] for name in OPTIONS if _DEST + name in args}
    return {
        name: None if value == "none" and OPTIONS[name].domain.choices else value
        for name, value in given.items()
    }


def risk_options_from(args: Namespace) -> Options | None:
    """Those of the risk tree that may stand in for C4.5; None if any flag asks for C4.5 itself."""
    is_open = args.algorithm is None and all(_takes(args, each) for each in ("c45", "risk"))
    return Options.of("risk", **_options_given(args)) if is_open else None


def _takes(args: Namespace, algorithm: str) -> bool:
    return all(algorithm in OPTIONS[name].algorithms for name in _options_given(args))


def options_from(args: Namespace) -> Options:
    """The options that were given. One that would have no effect is refused."""
    needs_risk = _takes(args, "risk") and not _takes(args, Options.algorithm)
    algorithm = args.algorithm or ("risk" if needs_risk else Options.algorithm)
    given = _options_given(args)
    options = Options.of(algorithm, **given)
    used = {OptionSetting(name).as_flag(): OPTIONS[name] for name in given}
    if args.validation:
        used["--validation"] = OPTIONS["validation_fraction"]
    for flag, option in used.items():
        if algorithm not in option.algorithms:
            raise UsageError(
                f"--algorithm {algorithm} does not use {flag}, "
                f"which is for {', '.join(option.algorithms)}"
            )
        if option.pruning not in (None, options.pruning):
            raise UsageError(f"{flag} is used only with --pruning {option.pruning}")
    if args.validation and "validation_fraction" in given:
        raise UsageError("give --validation or --validation-fraction, not both")
    return options


_PARSING_BY_METAVAR: dict[str, dict[str, Any]] = {
    "COLUMNS": {"type": split_names, "action": "extend"},
    "TEXT": {"action": "append"},
    "COLUMN=A,B": {"action": "append"},
    "N": {"type": whole_from(0)},
    "YEAR": {"type": whole_from(0)},
}


def add_reading_flags(parser: ArgumentParser, purpose: Purpose) -> None:
    group = parser.add_argument_group("columns")
    for option in fields(Reading):
        if option.name == "sheet":  # the first of those about the file itself
            title = "reading the file (found by itself, unless a message asks)"
            group = parser.add_argument_group(title)
        about = option.metadata
        if purpose in about["purposes"]:
            group.add_argument(
                Setting(option.name).as_flag(),
                default=SUPPRESS,
                help=about["help"],
                metavar=about["metavar"],
                choices=about["choices"] or None,
                **_PARSING_BY_METAVAR.get(about["metavar"], {}),
            )


def reading_given(args: Namespace) -> dict[str, Any]:
    names = {option.name for option in fields(Reading)}
    given = {name: value for name, value in vars(args).items() if name in names}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in given.items()}


def reading_from(args: Namespace) -> Reading:
    return Reading(**reading_given(args))
