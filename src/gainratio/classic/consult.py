"""The `consult` and `consultr` commands."""

from collections.abc import Sequence

from gainratio.classic.command import FILE_STEM, ClassicCommand, Flag, Given

_FLAGS = [FILE_STEM, Flag("t", "print the model first", "")]
CONSULT = ClassicCommand("consult", "decision tree interpreter", _FLAGS, echoes=False)
CONSULTR = ClassicCommand("consultr", "production rule interpreter", _FLAGS, echoes=False)


def consult_tree(argv: Sequence[str] | None = None) -> int:
    return CONSULT.run(lambda given: _consult(given, ".tree"), argv)


def consult_rules(argv: Sequence[str] | None = None) -> int:
    return CONSULTR.run(lambda given: _consult(given, ".rules"), argv)


def _consult(given: Given, suffix: str) -> None:
    from gainratio.classic.dialogue import consult

    consult(given["f"], suffix, "t" in given)
