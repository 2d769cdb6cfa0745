"""Moved to `gainratio.parsing.cells`: import from there."""

from gainratio.parsing.cells import distinct

__all__ = ["distinct"]
