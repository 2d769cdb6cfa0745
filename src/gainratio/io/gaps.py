"""Moved to `gainratio.parsing.missing`: import from there."""

from gainratio.parsing.missing import ALWAYS, USUAL, among_quantities, is_gap_among_quantities

__all__ = ["ALWAYS", "USUAL", "among_quantities", "is_gap_among_quantities"]
