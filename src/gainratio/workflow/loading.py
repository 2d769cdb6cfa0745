"""From a file to cases."""

from gainratio.io.reading import Reading

__all__ = ["Reading"]
