"""Moved to `gainratio.parsing.numbers`: import from there."""

from gainratio.parsing.numbers import may_be_number

__all__ = ["may_be_number"]
