"""The training cases as the workers keep them, and what every task knows of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainratio.cluster.slots import Slots
from gainratio.cluster.tasks import Lazy
from gainratio.data.cases import UNKNOWN_CODE, Cases, Column
from gainratio.kernels.layout import Settings
from gainratio.kernels.threads import Workers
from gainratio.learn.ranks import Ranked, rank
from gainratio.model.arrays import Floats, Ints, Longs
from gainratio.model.options import Options

HANDOFFS_PER_BLOCK = 2
"""A pass over a block takes about half the memory that growing a tree from it would."""
Places = NDArray[np.intp] | slice


@dataclass(frozen=True, eq=False)
class Facts:
    """Attributes are numbered as the kernels number them: only those in use."""

    ranked: Ranked
    """One blank case, which carries the schema, the ticks and the kernels' view of both."""
    slots: list[Slots]
    options: Options
    settings: Settings

    @property
    def n_classes(self) -> int:
        return len(self.ranked.cases.schema.classes)

    def rank_part(self, block: "Block", workers: Workers) -> Ranked:
        """The block's cases, ready for the local engine."""
        schema = self.ranked.cases.schema
        columns: list[Column | None] = [None] * len(schema.attributes)
        for attribute, place in enumerate(self.ranked.attributes):
            columns[place] = (
                block.values(attribute, slice(None), self)
                if schema.attributes[place].is_continuous
                else block.slots[attribute].astype(np.int32) + UNKNOWN_CODE
            )
        classes = block.classes.astype(np.int32)
        cases = Cases(schema, columns, len(classes), classes, block.ticks)  # type: ignore[arg-type]
        return rank(cases, workers, self.ranked.ticks)


@dataclass(frozen=True, eq=False)
class Block:
    slots: list[NDArray[Any]]
    wide: dict[int, Floats]
    """The values of the attributes whose slots do not tell them."""
    classes: NDArray[Any]
    ticks: Longs

    @classmethod
    def of(cls, cases: Cases, facts: Facts) -> "Block":
        columns = [cases.column(place) for place in facts.ranked.attributes]
        return cls(
            [slots.find(column) for slots, column in zip(facts.slots, columns, strict=True)],
            {at: columns[at] for at, slots in enumerate(facts.slots) if slots.is_wide},
            cases.classes.astype(np.min_scalar_type(facts.n_classes)),
            facts.ranked.ticks.of_each(cases.weights),
        )

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        return cls(
            [np.concatenate(parts) for parts in zip(*(b.slots for b in blocks), strict=True)],
            {at: np.concatenate([block.wide[at] for block in blocks]) for at in blocks[0].wide},
            np.concatenate([block.classes for block in blocks]),
            np.concatenate([block.ticks for block in blocks]),
        )

    def take(self, rows: Places, ticks: Longs) -> "Block":
        """Some of the cases, with these weights."""
        wide = {at: values[rows] for at, values in self.wide.items()}
        return Block([slots[rows] for slots in self.slots], wide, self.classes[rows], ticks)

    def values(self, attribute: int, rows: Places, facts: Facts) -> Floats:
        """Values or codes, with NaN for unknown."""
        if attribute in self.wide:
            return self.wide[attribute][rows]
        return facts.slots[attribute].value.take(self.slots[attribute][rows])

    def labels(self, rows: Places) -> Ints:
        return self.classes[rows].astype(np.int32)

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to put on disk."""
        arrays = (*self.slots, *self.wide.values(), self.classes, self.ticks)
        return sum(array.nbytes for array in arrays)


@dataclass(frozen=True, eq=False)
class Store:
    """The training set, as the process that steers the learning sees it."""

    blocks: list[Lazy]
    facts: Facts
    n_rows: int
    handoff_rows: int
    """The most cases that one task gathers."""
    workers: Workers
    """The threads of each task that grows a subtree, and the progress to report."""

    @property
    def wave_rows(self) -> int:
        """The most cases in one pass. Divided ones can outnumber the table many times over."""
        return 2 * self.n_rows
