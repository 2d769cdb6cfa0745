"""The phrases that the commands use."""

from gainratio.export.text import size_text
from gainratio.model.wording import class_names, file_name, listed, percent, score

__all__ = ["class_names", "file_name", "listed", "percent", "score", "size_text"]
