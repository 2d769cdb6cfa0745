"""argparse, with one-line errors that suggest what was meant."""

import argparse
from collections.abc import Callable, Iterable
from typing import NoReturn

from gainratio.errors import UsageError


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
            known = [name for action in self._actions for name in action.option_strings]
            self.error(f"there is no option {flag} here{suggestion(flag, known)}")
        if extras:
            self.error(f"unexpected argument {extras[0]}")
        return args


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    return "".join(f"; did you mean {match}?" for match in get_close_matches(word, known, 1, 0.7))


def whole_from(least: int) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} up, not {text}")
        return int(text)

    return whole


def keyword(text: str) -> str:
    """So that `Reduced-Error` is `reduced_error`, and `C4.5` is `c45`."""
    return text.lower().replace("-", "_").replace(".", "")
