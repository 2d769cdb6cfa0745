"""argparse, with one-line errors that suggest what was meant."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from gainratio.errors import UsageError, did_you_mean


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog,
            f"{prog} {usage}",
            description,
            epilog,
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 30),
            allow_abbrev=False,  # else a new flag could change what a script's flags mean
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')} (see {self.prog} --help)")

    def parse(self, argv: list[str]) -> argparse.Namespace:
        args, extras = self.parse_known_args(argv)
        for flag in (extra.partition("=")[0] for extra in extras if extra.startswith("--")):
            known = re.findall(r"--[a-z-]+", self.format_help())
            self.error(f"there is no option {flag} here{did_you_mean(flag, known)}")
        if extras:
            self.error(f"unexpected argument {extras[0]}")
        return args


class InOrder(argparse.Action):
    """Lists flags that start with a node, as (flag, node, other words), in the order given."""

    def __call__(self, _: Any, args: argparse.Namespace, words: Any, flag: Any = None) -> None:
        node, *rest = words
        if self.nargs == "+" and not rest:
            raise argparse.ArgumentError(self, "needs NODE COLUMN")
        try:
            step = flag, whole_from(0)(node), rest
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, f"NODE {error}") from None
        setattr(args, self.dest, [*getattr(args, self.dest), step])


def whole_from(least: int) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} up, not {text}")
        return int(text)

    return whole


def keyword(text: str) -> str:
    """So that `Reduced-Error` is `reduced_error`, and `C4.5` is `c45`."""
    return text.lower().replace("-", "_").replace(".", "")
