"""The `c4.5` command and its flags."""

from collections.abc import Sequence

from gainratio.classic.command import (
    CONFIDENCE,
    COUNT,
    FILE_STEM,
    LEVEL,
    POSITIVE,
    ClassicCommand,
    Flag,
    Given,
)

C45 = ClassicCommand(
    "c4.5",
    "decision tree generator",
    [
        FILE_STEM,
        Flag("u", "evaluate on stem.test too", "Trees evaluated on unseen cases"),
        Flag(
            "m",
            "the least cases in two branches of a test (default 2)",
            "Sensible test requires 2 branches with >={:g} cases",
            POSITIVE,
        ),
        CONFIDENCE,
        Flag("g", "choose tests by gain, not gain ratio", "Gain criterion used"),
        Flag("s", "test groups of values", "Tests on discrete attribute groups"),
        Flag("p", "soften the thresholds", "Probability thresholds used"),
        Flag("b", "no windowing (the default)", "Windowing disabled (now the default)"),
        Flag("t", "windowing: trials (default 10)", "Windowing enabled with {} trials", COUNT),
        Flag("w", "windowing: the first window's size", "Initial window size of {} items", COUNT),
        Flag("i", "windowing: the increment", "Maximum window increment of {} items", COUNT),
        Flag("v", "from 1 up, print the working", "Verbosity level {}", LEVEL),
    ],
)


def main(argv: Sequence[str] | None = None) -> int:
    return C45.run(_generate, argv)


def _generate(given: Given) -> None:
    from gainratio.classic.tree_report import generate

    generate(given)
