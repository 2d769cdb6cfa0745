"""Moved to `gainratio.parsing.missing`: import from there."""

from gainratio.parsing.missing import gap_numbers

__all__ = ["gap_numbers"]
