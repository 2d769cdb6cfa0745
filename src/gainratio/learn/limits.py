"""The limits that keep learning within memory, and what is said when a job passes one."""

from gainratio.data.cases import Cases, Overview
from gainratio.errors import GainratioError, Setting
from gainratio.model.schema import Schema

MOST_CELLS = 100_000_000
"""Each thread counts a column's cases by value and class."""
MOST_NODES, MORE_NODES_PER_ROW = 4_000_000, 20
MANY_VALUES = 1000
MANY_GAPS = 0.1
"""The part of all values. Each gap copies its case into every branch."""

_LESS_DEPTH = "limit the depth, as with ", Setting("max_depth", 5)


def check_cells(schema: Schema) -> None:
    n_classes = len(schema.classes)
    for attribute in schema.attributes:
        if attribute.is_categorical and len(attribute.values) * n_classes > MOST_CELLS:
            raise GainratioError(
                f"column {attribute.name!r} has {len(attribute.values):,} values, and with "
                f"{n_classes:,} classes the limit is {MOST_CELLS // n_classes:,}; leave it out"
            )


def most_nodes(cases: Cases) -> int:
    return MOST_NODES + MORE_NODES_PER_ROW * cases.n_rows


def too_many_nodes(cases: Cases, attribute: int) -> GainratioError:
    return GainratioError(
        f"the tree has grown past {most_nodes(cases):,} nodes, above all by the branches of "
        f"column {cases.schema.attributes[attribute].name!r}; leave that out, or ",
        *_LESS_DEPTH,
    )


def out_of_memory(cases: Cases) -> GainratioError:
    """The error for a learner that ran out of memory, with the likeliest cause."""
    attributes = cases.schema.attributes
    widest = max(attributes, key=lambda attribute: len(attribute.values) * attribute.is_categorical)
    if widest.is_categorical and len(widest.values) >= MANY_VALUES:
        return GainratioError(
            f"out of memory: column {widest.name!r} has {len(widest.values):,} values; "
            "leave it out, or ",
            *_LESS_DEPTH,
        )
    gaps = Overview.of(cases).n_unknown
    if gaps.mean() >= MANY_GAPS * cases.n_rows:
        return GainratioError(
            "out of memory: each gap copies its row into every branch, and column "
            f"{attributes[gaps.argmax()].name!r} has the most; leave it out, or ",
            *_LESS_DEPTH,
        )
    return GainratioError(
        f"out of memory with {cases.n_rows:,} rows of {len(attributes):,} columns; "
        "use fewer rows or a cluster, or ",
        *_LESS_DEPTH,
    )
