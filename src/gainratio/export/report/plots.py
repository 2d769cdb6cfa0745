"""The report's plots. Positions are percentages of a plot, from its top left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainratio.model.evaluation import Band
from gainratio.model.fitted import Model
from gainratio.model.wording import amount, counted, percent

MOST_STEPS = 5


class Point(NamedTuple):
    x: float
    y: float
    text: str
    span: tuple[float, float] | None = None
    """The ends of its interval."""


class Plot(NamedTuple):
    points: list[Point]
    x_ticks: list[tuple[str, float]]
    y_ticks: list[tuple[str, float]]
    has_diagonal: bool = False
    chosen: Point | None = None


class ShareAxis:
    """An axis of round percentages that spans some shares."""

    def __init__(self, least: float, most: float) -> None:
        steps = (digit * 10.0**power for power in range(-4, 1) for digit in (1, 2, 5))
        step = next(step for step in steps if step * MOST_STEPS >= round(most - least, 9))
        first, last = int(least / step), int(np.ceil(round(most / step, 9)))
        self.levels = [step * level for level in range(first, max(last, first + 1) + 1)]

    def across(self, share: float) -> float:
        return round(100 * (share - self.levels[0]) / (self.levels[-1] - self.levels[0]), 2)

    def down(self, share: float) -> float:
        return round(100 - self.across(share), 2)

    @property
    def x_ticks(self) -> list[tuple[str, float]]:
        return [(f"{100 * level:g}%", self.across(level)) for level in self.levels]

    @property
    def y_ticks(self) -> list[tuple[str, float]]:
        return [(f"{100 * level:g}%", self.down(level)) for level in self.levels]


def size_plot(model: Model) -> Plot | None:
    """Plot the error by leaves, on a logarithmic scale since the choice is among small sizes."""
    if not model.size_curve:
        return None
    errors = dict(sorted(model.size_curve))
    largest, axis = max(*errors, 2), ShareAxis(min(errors.values()), max(errors.values()))

    def across(leaves: int) -> float:
        return round(float(100 * np.log(leaves) / np.log(largest)), 2)

    def point(leaves: int) -> Point:
        text = f"{percent(errors[leaves])} with {counted(leaves, 'leaf', 'leaves')}"
        return Point(across(leaves), axis.down(errors[leaves]), text)

    digits = (1, 2, 5) if largest < 500 else (1,)
    marks = [digit * 10**power for power in range(len(str(largest))) for digit in digits]
    x_ticks = [(amount(mark), across(mark)) for mark in marks if mark <= largest]
    nearest = min(errors, key=lambda leaves: abs(leaves - model.n_leaves))
    return Plot(list(map(point, errors)), x_ticks, axis.y_ticks, chosen=point(nearest))


def gains_plot(deciles: Sequence[Band]) -> Plot:
    axis = ShareAxis(0, 1)
    points = [
        Point(
            axis.across(share),
            axis.down(captured),
            f"The top {share:.0%} hold {percent(captured)}",
        )
        for share, captured in [(0.0, 0.0), *((band.share, band.captured) for band in deciles)]
    ]
    return Plot(points, axis.x_ticks, axis.y_ticks, has_diagonal=True)


def calibration_plot(ranges: Sequence[Band]) -> Plot:
    axis = ShareAxis(0, max(max(band.predicted, band.high) for band in ranges))
    points = [
        Point(
            axis.across(band.predicted),
            axis.down(band.rate),
            f"Predicted {percent(band.predicted)}, found {percent(band.rate)} "
            f"among {counted(band.rows, 'case')}",
            (axis.down(band.low), axis.down(band.high)),
        )
        for band in reversed(ranges)
    ]
    return Plot(points, axis.x_ticks, axis.y_ticks, has_diagonal=True)
