"""Why rows got their predictions, as text and as data."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Rows
from gainratio.export.reasons import reason_columns, reason_text, require_reasons, unknown_text
from gainratio.export.segments import (
    Segment,
    conditions_text,
    rule_segments,
    segments_of_leaves,
)
from gainratio.export.text import printable
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import Floats, Longs
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Label
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import (
    amount,
    counted,
    cutoff_text,
    label_text,
    listed,
    percent,
    value_text,
)
from gainratio.predict.contributions import RankedContributions, baseline, strongest_contributions
from gainratio.predict.explain import explain

if TYPE_CHECKING:
    import polars as pl

ROWS_IN_REPR = LEAVES_IN_REPR = 10
REASONS_IN_TEXT = 5
ROWS_AT_ONCE = 1024
"""Reasons take far longer than paths, so they are found only around the rows that are asked for."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why one row got its prediction. It prints as text."""

    _model: Model
    _values: dict[int, float]
    _paths: list[tuple[float, Segment]]
    row: int
    prediction: Label
    probabilities: dict[Label, float]
    divided_at: list[str]
    """The columns whose values sent the row down several branches."""
    baseline: float | None
    """The probability of its class before any column is looked at. A rule set has none."""
    reasons: list[dict[str, Any]]
    """Each `column` that raised that probability, with its `text` and `contribution`, in order."""

    @property
    def probability(self) -> float:
        return self.probabilities[self.prediction]

    @property
    def paths(self) -> list[dict[str, Any]]:
        """Each leaf that the row reached, heaviest first, or the deciding rule."""
        end, classes = _end_name(self._model), self._model.schema.classes
        return [
            {
                end: segment.number,
                "weight": weight,
                "conditions": list(segment.wording),
                "cases": dict(zip(classes, segment.counts, strict=True)),
            }
            for weight, segment in self._paths
        ]

    def to_dict(self) -> dict[str, Any]:
        names = ("row", "prediction", "probability", "probabilities", "divided_at", "paths")
        return {name: getattr(self, name) for name in (*names, "baseline", "reasons")}

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines(len(self._paths))))

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines(LEAVES_IN_REPR)))

    def _lines(self, most_leaves: int) -> Iterator[str]:
        cheapest = "" if self._model.costs is None else ", the lowest expected cost"
        weighted = " with the classes weighted" if self._model.class_factors else ""
        figures = f"probability {percent(self.probability)}{weighted}{cheapest}"
        if self._model.cutoff:
            figures += f"; {cutoff_text(self._model)}"
        yield f"Row {self.row}: {label_text(self.prediction)} ({figures})"
        yield from (f"  {line}" for line in self._reason_lines())
        if isinstance(self._model.predictor, Ensemble):
            lines = iter([f"-> the vote of {counted(len(self._model.voters), 'tree')}"])
        elif isinstance(self._model.predictor, RuleSet):
            lines = self._rule_lines(self._paths[0][1])
        elif len(self._paths) == 1:
            lines = self._path_lines(self._paths[0][1])
        else:
            lines = self._divided_lines(most_leaves)
        yield from (f"  {line}" for line in lines)

    def _reason_lines(self) -> Iterator[str]:
        if self.baseline is None or not self.reasons:
            return
        yield f"Toward {label_text(self.prediction)}, from a baseline of {percent(self.baseline)}:"
        for reason in self.reasons[:REASONS_IN_TEXT]:
            yield f"  {100 * reason['contribution']:+5.1f} points  {reason['text']}"

    def _rule_lines(self, rule: Segment) -> Iterator[str]:
        yield f"Rule {rule.number}:" if rule.number else "No rule applies."
        attributes = self._model.schema.attributes
        unknown = [attributes[a].name for a, value in self._values.items() if math.isnan(value)]
        if unknown and not rule.number:
            yield f"A rule cannot fire on what is unknown: {listed(unknown)}."
        yield from self._path_lines(rule)

    def _divided_lines(self, most_leaves: int) -> Iterator[str]:
        """Describe a divided row, saying once what all its paths share."""
        (_, first), *others = self._paths
        shared = set(first.wording).intersection(*(segment.wording for _, segment in others))
        for condition, text in zip(first.conditions, first.wording, strict=True):
            if text in shared:
                yield self._beside_value(condition, text)
        yield f"Divided among {len(self._paths):,} leaves, as {' and '.join(self._causes())}:"
        for weight, segment in self._paths[:most_leaves]:
            for index, line in enumerate(self._path_lines(segment, shared)):
                yield f"{'' if index else percent(weight):>6}  {line}"
        if rest := [weight for weight, _ in self._paths[most_leaves:]]:
            yield f"{percent(sum(rest)):>6}  in {counted(len(rest), 'more leaf', 'more leaves')}"

    def _causes(self) -> Iterator[str]:
        for number, value in self._values.items():
            attribute = self._model.schema.attributes[number]
            if attribute.name not in self.divided_at:
                continue
            if math.isnan(value):
                yield f"{attribute.name} is {unknown_text(attribute)}"
            else:
                cause = "is near a soft threshold" if attribute.is_continuous else "has no branch"
                yield f"{attribute.name} = {value_text(attribute, value)} {cause}"

    def _path_lines(self, segment: Segment, said: Container[str] = ()) -> Iterator[str]:
        """Describe one path, starting with what tells a divided row's paths apart."""
        attributes = self._model.schema.attributes
        pairs = list(zip(segment.conditions, segment.wording, strict=True))
        if self.divided_at:
            pairs.sort(key=lambda pair: attributes[pair[0].attribute].name not in self.divided_at)
        yield from (self._beside_value(c, text) for c, text in pairs if text not in said)
        predictor = self._model.predictor
        if any(segment.counts) or not isinstance(predictor, Tree):
            yield f"-> {self._cases_text(segment.counts)}"
        else:
            before = predictor.counts[predictor.parent[segment.number]].tolist()
            yield f"-> no training cases; before the last test, {self._cases_text(before)}"

    def _beside_value(self, condition: Condition, text: str) -> str:
        """A condition's text with the row's own value, unless that has been said."""
        attribute = self._model.schema.attributes[condition.attribute]
        value = self._values[condition.attribute]
        if math.isnan(value):
            is_said = attribute.name in self.divided_at
            return text if is_said else f"{text}  (it is {unknown_text(attribute)})"
        if condition.values == (value,) and not condition.or_unknown:
            return text
        return f"{text}  (it is {value_text(attribute, value)})"

    def _cases_text(self, counts: Sequence[float]) -> str:
        pairs = sorted(zip(counts, self._model.schema.classes, strict=True), key=lambda p: -p[0])
        held = ", ".join(f"{amount(n)} {label_text(label)}" for n, label in pairs if n)
        total = counted(sum(counts), "training case")
        return f"{total}: {held}" if held else total


class Explanations(Sequence[Explanation]):
    """An `Explanation` for each row. It prints as text; `to_frame` and `to_dicts` give data."""

    def __init__(
        self, model: Model, rows: Rows, workers: Workers, row_numbers: Sequence[int] | None = None
    ) -> None:
        self._model, self._predictor = model, model.predictor
        self._decisions = explain(model, rows, workers)
        self._row_numbers = range(rows.n_rows) if row_numbers is None else row_numbers
        used = self._predictor.used_attributes
        # A copy, since the user's table may change.
        self._values = rows.values(used, 0, rows.n_rows)
        self._names = [model.schema.attributes[attribute].name for attribute in used]
        lines = dict(zip(used, self._values, strict=True))
        columns = [lines.get(at) for at in range(len(model.schema.attributes))]
        self._rows, self._workers = Rows(model.schema, columns, rows.n_rows), workers
        self._strongest: dict[int, RankedContributions] = {}

    def __len__(self) -> int:
        return len(self._decisions.predictions)

    @overload
    def __getitem__(self, index: int) -> Explanation: ...
    @overload
    def __getitem__(self, index: slice) -> list[Explanation]: ...
    def __getitem__(self, index: int | slice) -> Explanation | list[Explanation]:
        rows = range(len(self))[index]
        return list(map(self._one, rows)) if isinstance(rows, range) else self._one(rows)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))

    def __repr__(self) -> str:
        texts = list(map(repr, self[:ROWS_IN_REPR]))
        if len(self) > ROWS_IN_REPR:
            texts.append(f"... and {len(self) - ROWS_IN_REPR:,} more rows")
        return "\n\n".join(texts)

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dictionary for each row, of built-in types only."""
        return [explanation.to_dict() for explanation in self]

    def to_frame(self, reasons: int | None = None) -> "pl.DataFrame":
        """A line for each leaf that a row reaches, heaviest first, or for its deciding rule.

        `reasons` adds that many of the row's. A boosted model has a line for each row, with five.
        """
        import polars as pl

        decisions, predictor, row = self._decisions, self._predictor, np.arange(len(self))
        if isinstance(predictor, Ensemble):
            paths, reasons = {}, REASONS_IN_TEXT if reasons is None else reasons
        else:
            row = row.repeat(np.diff(decisions.starts))
            paths = self._path_columns(predictor, row)
        label = decisions.predictions[row]
        frame = pl.DataFrame(
            {
                "row": np.array(self._row_numbers, np.int64)[row],
                "prediction": pl.Series(self._model.schema.classes, strict=False).gather(label),
                "probability": decisions.probabilities[row, label],
                **paths,
            }
        )
        if not reasons:
            return frame
        require_reasons(self._model, reasons)
        labels = decisions.predictions
        added = reason_columns(self._model, self._rows, labels, reasons, (), self._workers)
        return frame.hstack([column.gather(row) for column in added])

    def _path_columns(self, predictor: Tree | RuleSet, row: Longs) -> dict[str, Any]:
        import polars as pl

        decisions, segments = self._decisions, list(self._segments.values())
        order = np.lexsort((-decisions.paths.weight, row))
        index = np.searchsorted(list(self._segments), decisions.paths.node[order])
        label, classes = decisions.predictions[row], self._model.schema.classes
        counts = np.array([s.counts for s in segments], float).reshape(-1, len(classes))
        conditions = [conditions_text(segment, predictor) for segment in segments]
        return {
            _end_name(self._model): np.array([s.number for s in segments], np.int64)[index],
            "weight": decisions.paths.weight[order],
            "conditions": pl.Series(conditions, dtype=pl.String).gather(index),
            "cases": counts.sum(axis=1)[index],
            "cases_of_prediction": counts[index, label],
            "divided_at": self._divided_at().gather(row),
        }

    def _divided_at(self) -> "pl.Series":
        import polars as pl

        names = [
            pl.when(pl.Series(rows)).then(pl.lit(name))
            for name, rows in zip(self._names, self._decisions.divided_at.T, strict=True)
            if rows.any()
        ]
        nothing = pl.repeat(None, len(self), dtype=pl.String)
        joined = pl.concat_str([nothing, *names], separator=", ", ignore_nulls=True)
        return pl.select(joined).to_series().replace("", None)

    @cached_property
    def _segments(self) -> dict[int, Segment]:
        """The segments by the node or rule index that ends a path, in rising order."""
        model, predictor = self._model, self._predictor
        if not isinstance(predictor, Tree):
            return dict(enumerate(rule_segments(model)))
        leaves = np.unique(self._decisions.paths.node).tolist()
        return dict(sorted((s.number, s) for s in segments_of_leaves(model, predictor, leaves)))

    def _one(self, row: int) -> Explanation:
        decisions, classes = self._decisions, self._model.schema.classes
        own = slice(*decisions.starts[row : row + 2].tolist())
        ends, weights = decisions.paths.node[own].tolist(), decisions.paths.weight[own].tolist()
        paths = [(weight, self._segments[end]) for weight, end in zip(weights, ends, strict=True)]
        used, values = self._predictor.used_attributes, self._values[:, row].tolist()
        return Explanation(
            self._model,
            dict(zip(used, values, strict=True)),
            sorted(paths, key=lambda path: -path[0]),
            int(self._row_numbers[row]),
            classes[decisions.predictions[row]],
            dict(zip(classes, decisions.probabilities[row].tolist(), strict=True)),
            [self._names[at] for at in decisions.divided_at[row].nonzero()[0]],
            None if self._baseline is None else float(self._baseline[decisions.predictions[row]]),
            [] if self._baseline is None else self._reasons(row),
        )

    @cached_property
    def _baseline(self) -> Floats | None:
        return None if isinstance(self._predictor, RuleSet) else baseline(self._model)

    def _reasons(self, row: int) -> list[dict[str, Any]]:
        start = row - row % ROWS_AT_ONCE
        if (found := self._strongest.get(start)) is None:
            part = slice(start, start + ROWS_AT_ONCE)
            rows, labels = self._rows.part(part), self._decisions.predictions[part]
            found = strongest_contributions(
                self._model, rows, labels, len(self._names), self._workers
            )
            self._strongest[start] = found
        attributes = self._model.schema.attributes
        numbers, sizes = (field[row - start].tolist() for field in found)
        return [
            {
                "column": attributes[at].name,
                "text": reason_text(attributes[at], float(self._rows.column(at)[row])),
                "contribution": size,
            }
            for at, size in zip(numbers, sizes, strict=True)
            if at != NONE
        ]


def _end_name(model: Model) -> str:
    return "leaf" if isinstance(model.predictor, Tree) else "rule"
