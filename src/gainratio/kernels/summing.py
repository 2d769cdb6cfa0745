"""Counting and measuring some of a node's cases, where no process has them all."""

from gainratio.kernels.cuts import both_sides
from gainratio.kernels.jit import EntryPoint, unsigned
from gainratio.kernels.measures import Scale
from gainratio.model.arrays import Floats, Ints, Longs


@EntryPoint
def add_cases(slots: Ints, classes: Ints, weights: Longs, figures: Longs) -> None:
    """A slot's row of `figures` has the weight of each class, then the number of cases."""
    last = unsigned(figures.shape[1] - 1)
    for case in range(len(slots)):
        figures[unsigned(slots[case]), unsigned(classes[case])] += weights[case]
        figures[unsigned(slots[case]), last] += 1


@EntryPoint
def measure_cuts(
    classes: Ints,
    weights: Longs,
    left: Longs,
    known: Longs,
    scale: Scale,
    terms: Floats,
    remaining: Floats,
) -> None:
    """The information left by a cut after each sorted case. `left` counts the cases before them."""
    weight, total, by_classes = 0, 0, 0.0
    for label in range(len(known)):
        terms[label] = both_sides(left[label], known[label], scale)
        weight += left[label]
        total += known[label]
        by_classes += terms[label]
    for case in range(len(classes)):
        own = unsigned(classes[case])
        weight += weights[case]
        left[own] += weights[case]
        term = both_sides(left[own], known[own], scale)
        by_classes += term - terms[own]
        terms[own] = term
        remaining[case] = both_sides(weight, total, scale) - by_classes
