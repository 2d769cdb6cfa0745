"""The `gainratio` command."""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from gainratio.cli.commands import COMMANDS, parse
from gainratio.cli.terminal import complain, notify
from gainratio.errors import GainratioWarning
from gainratio.workflow.exit_codes import exit_status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    return exit_status(lambda: _run(sys.argv[1:] if argv is None else argv), complain)


def _run(argv: Sequence[str]) -> None:
    try:
        args = parse(argv)
    except SystemExit:  # the help or the version has been printed
        return
    with warnings.catch_warnings():
        warnings.simplefilter("default", GainratioWarning)
        warnings.showwarning = lambda message, *_, **__: notify(str(message))
        module = import_module(f"gainratio.cli.run.{COMMANDS[args.command].module}")
        getattr(module, f"run_{args.command}")(args)
