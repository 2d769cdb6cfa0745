"""Encoded cases in partitions, and their conversion to blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from dask.sizeof import sizeof

from gainratio._runtime.threads import ONE_THREAD, Workers
from gainratio.cluster.blocks import (
    HANDOFFS_PER_BLOCK,
    MOST_LANDMARKS,
    CaseBlock,
    Slots,
    Spread,
    Store,
    TrainingContext,
)
from gainratio.cluster.tasks import Lazy, batches, each, kept, merged
from gainratio.data.cases import UNKNOWN_CODE, Cases, Column, Overview
from gainratio.data.leaks import Suspects, merged_suspects, noted, suspects_in
from gainratio.learn.ordered import as_numbers, numeric_schema
from gainratio.learn.tree.grower import settings_for
from gainratio.learn.tree.ranks import Ticks, rank
from gainratio.model.evaluation import Evaluation
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.predict.evaluation import Measurement, Totals

LANDMARKS_PER_HANDOFF = 4
MOST_CELLS = 1 << 16
"""A number with more values times classes than this is sorted rather than counted."""


@sizeof.register(Cases)  # type: ignore[untyped-decorator]
def _size_of_cases(cases: Cases) -> int:
    arrays = (*cases.columns, cases.classes, cases.weights)
    return sum(array.nbytes for array in arrays if array is not None)


class _Profile(NamedTuple):
    overview: Overview
    sizes: list[int]
    spreads: dict[int, Spread]
    suspects: Suspects


@dataclass(frozen=True, eq=False)
class Partitions:
    parts: list[Lazy]
    """Each gives `Cases`, with at least one row."""
    overview: Overview
    sizes: list[int]
    spreads: dict[int, Spread]
    """For each continuous or ordered attribute, by its index in the schema."""

    @classmethod
    def of(cls, parts: Sequence[Lazy]) -> "Partitions":
        parts = kept(parts)
        overview, sizes, spreads, suspects = merged(_merged_profile, each(_profile, parts))
        schema = noted(overview.schema, suspects, overview.n_rows)
        return cls(parts, replace(overview, schema=schema), sizes, spreads)

    def stored(
        self, factors: list[Floats], options: Options, handoff_rows: int, workers: Workers
    ) -> Store:
        """Each case's weight is multiplied by each of its class's `factors`."""
        schema, n_rows = numeric_schema(self.overview.schema), self.overview.n_rows
        totals = self.overview.class_weights
        by_class = np.prod([np.ones(len(totals)), *factors], axis=0)
        held = totals * by_class > 0
        lightest = (self.overview.lightest[held] * by_class[held]).min(initial=np.inf)
        ticks = Ticks.for_total(float((totals * by_class).sum()), float(lightest))
        ranked = rank(_blank_case(schema), ONE_THREAD, ticks)
        most_values = min(MOST_LANDMARKS, handoff_rows, MOST_CELLS // len(schema.classes))
        n_landmarks = min(MOST_LANDMARKS, LANDMARKS_PER_HANDOFF * (1 + n_rows // handoff_rows))
        slots = [
            Slots.for_numbers(self.spreads[index], most_values, n_landmarks)
            if index in self.spreads
            else Slots.for_categories(len(schema.attributes[index].values))
            for index in ranked.attributes
        ]
        context = TrainingContext(ranked, slots, options, settings_for(ranked, options))
        groups = batches(self.parts, self.sizes, HANDOFFS_PER_BLOCK * handoff_rows)
        return Store(
            kept(each(_block, groups, factors, context)), context, n_rows, handoff_rows, workers
        )

    def evaluate(self, model: Model) -> Evaluation:
        measurement = Measurement.of(model, self.overview, model.positive)
        return measurement.evaluation(merged(Totals.merged, each(_totals, self.parts, measurement)))


def _profile(cases: Cases) -> _Profile:
    numbers = as_numbers(cases)
    continuous = [at for at, each in enumerate(numbers.schema.attributes) if each.is_continuous]
    spreads = {at: Spread.of(numbers.column(at)) for at in continuous}
    return _Profile(Overview.of(cases), [cases.n_rows], spreads, suspects_in(cases))


def _merged_profile(parts: list[_Profile]) -> _Profile:
    return _Profile(
        Overview.merged([part.overview for part in parts]),
        [size for part in parts for size in part.sizes],
        {at: Spread.merged([part.spreads[at] for part in parts]) for at in parts[0].spreads},
        merged_suspects([part.suspects for part in parts]),
    )


def _blank_case(schema: Schema) -> Cases:
    columns: list[Column | None] = [
        np.array([np.nan if attribute.is_continuous else UNKNOWN_CODE])
        for attribute in schema.attributes
    ]
    return Cases(schema, columns, 1, np.zeros(1, np.int32), np.zeros(1))


def _block(parts: list[Cases], factors: list[Floats], context: TrainingContext) -> CaseBlock:
    # Arrow would keep the memory that reading took, where Dask can neither use it nor free it.
    pa.default_memory_pool().release_unused()
    blocks = []
    for cases in map(as_numbers, parts):
        for by_class in factors:
            cases = replace(cases, weights=cases.weights * by_class[cases.classes])
        blocks.append(
            CaseBlock.of(cases if cases.weights.all() else cases.take(cases.weights > 0), context)
        )
    return CaseBlock.joined(blocks)


def _totals(cases: Cases, measurement: Measurement) -> Totals:
    return measurement.totals(cases, ONE_THREAD)
