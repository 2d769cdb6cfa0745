"""The phrases that the commands use."""

from gainratio.export.text import MODEL_NAMES, size_text
from gainratio.model.wording import class_names, file_name, listed, percent, score

__all__ = ["MODEL_NAMES", "class_names", "file_name", "listed", "percent", "score", "size_text"]
