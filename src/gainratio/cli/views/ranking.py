"""How well a model ranks the rows for the class of interest, as text."""

import math
from collections.abc import Sequence
from textwrap import wrap

import numpy as np

from gainratio.cli.terminal import BOLD, DIM, Cell, Line, Span, fits, page_width, table
from gainratio.cli.views.evaluation import Measured, class_lines, interval_text
from gainratio.export.segments import with_conditions
from gainratio.model.evaluation import Band
from gainratio.model.fitted import Model
from gainratio.model.options import Options
from gainratio.model.rules import RuleSet
from gainratio.model.wording import amount, counted, label_text, percent, score
from gainratio.workflow.choosing import has_rare_class

LISTED_SEGMENTS = 5
_FIGURES = ["rows", "predicted", "rate", "95% interval", "lift", "captured"]


def is_about_ranking(options: Options, class_weights: Sequence[float]) -> bool:
    """Whether the user is likely to want more than the errors."""
    is_asked = options.positive is not None or options.min_recall is not None
    return is_asked or options.algorithm == "risk" or has_rare_class(np.array(class_weights))


def detail_sections(
    model: Model, measures: Sequence[Measured], *, full: bool, asked: bool = False
) -> list[list[Line]]:
    """What follows the errors. The last of the measures says most about new rows."""
    if not (full or asked or is_about_ranking(model.options, model.class_weights)):
        return [class_lines(model.schema, measures[-1])]
    by_class = class_lines(model.schema, measures[-1], intervals=True)
    return [by_class, *ranking_sections(model, measures, full=full)]


def ranking_sections(model: Model, measures: Sequence[Measured], *, full: bool) -> list[list[Line]]:
    """The segments and the gains, each on the last of the measures that has them."""
    with_segments = [it for it in measures if len(it.evaluation.segments) > 1]
    segments = _segment_lines(model, with_segments[-1], full=full) if with_segments else []
    return [segments, gains_lines(measures[-1])]


def _title(what: str, measured: Measured) -> Line:
    positive = measured.evaluation.positive
    assert positive is not None
    return [Span(f"{what} for {label_text(positive)}", BOLD), f", {measured.on}"]


def _figures(band: Band) -> list[Cell]:
    return [
        amount(band.rows),
        percent(band.predicted),
        Span(percent(band.rate), BOLD),
        interval_text(band.low, band.high),
        "-" if math.isnan(band.lift) else f"{band.lift:.1f}",
        percent(band.captured),
    ]


def _segment_lines(model: Model, measured: Measured, *, full: bool) -> list[Line]:
    every = measured.evaluation.segments
    shown = with_conditions(model, every if full else every[:LISTED_SEGMENTS])
    header = ["rule" if isinstance(model.predictor, RuleSet) else "leaf", *_FIGURES]
    rows = [["-" if it.number is None else str(it.number), *_figures(it)] for it in shown]
    beside = ([*row, it.conditions] for row, it in zip(rows, shown, strict=True))
    lines = table([*header, "conditions"], beside, ">" * len(header) + "<")
    if not fits(lines):
        top, *figures = table(header, rows, ">")
        lines, margin = [top], " " * 8
        for line, segment in zip(figures, shown, strict=True):
            below = wrap(segment.conditions, max(20, page_width() - len(margin)))
            lines += [line, *(margin + text for text in below)]
    if more := len(every) - len(shown):
        lines.append(Span(f"  and {counted(more, 'more segment')}: --full shows them.", DIM))
    return [_title("Segments", measured), *lines]


def gains_lines(measured: Measured) -> list[Line]:
    """The deciles, whose predicted and true rates also show the calibration."""
    result = measured.evaluation
    if not result.gains:
        return []
    rows = ([str(band.number), *_figures(band)] for band in result.gains)
    lines = [_title("Gains and calibration", measured), *table(["decile", *_FIGURES], rows, ">")]
    baseline = f"{score(result.baseline_log_loss)} for giving every row the overall rates"
    return [*lines, f"  Log loss is {score(result.log_loss)}, against {baseline}."]
