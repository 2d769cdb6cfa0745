"""The names of the columns that a prediction adds to a table."""

from gainratio.model.wording import output_names

__all__ = ["output_names"]
