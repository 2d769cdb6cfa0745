"""A flag for each of the learners' options."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from gainratio.cli.parser import keyword
from gainratio.errors import Setting, UsageError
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
    parser.add_argument(
        "-a",
        "--algorithm",
        default=Options.algorithm,
        help=f"one of {', '.join(algorithms)} (default {Options.algorithm})",
        type=keyword,
        choices=algorithms,
        metavar="NAME",
    )
    topics = dict.fromkeys(option.topic for option in OPTIONS.values())
    groups = {
        topic: parser.add_argument_group(topic, conflict_handler="resolve") for topic in topics
    }
    for name, option in OPTIONS.items():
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
    if domain.choices:
        choices = [choice or "none" for choice in domain.choices]
        return {"type": keyword, "choices": choices, "metavar": domain.metavar}
    return {"type": domain.parse, "metavar": domain.metavar}


def options_from(args: Namespace) -> Options:
    """The options that were given. One that would have no effect is refused."""
    given = {
        name.removeprefix(_DEST): None if value == "none" else value
        for name, value in vars(args).items()
        if name.startswith(_DEST)
    }
    options = Options.of(args.algorithm, **given)
    used = {OptionSetting(name).as_flag(): OPTIONS[name] for name in given}
    if args.validation:
        used["--validation"] = OPTIONS["validation_fraction"]
    for flag, option in used.items():
        if args.algorithm not in option.algorithms:
            raise UsageError(
                f"--algorithm {args.algorithm} does not use {flag}, "
                f"which is for {', '.join(option.algorithms)}"
            )
        if option.pruning not in (None, options.pruning):
            raise UsageError(f"{flag} is used only with --pruning {option.pruning}")
    if args.validation and "validation_fraction" in given:
        raise UsageError("give --validation or --validation-fraction, not both")
    return options
