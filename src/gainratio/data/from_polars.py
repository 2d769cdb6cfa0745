"""The name under which `io.inference` still imports `frames.read_polars`."""

from gainratio.data.frames import read_polars as read

__all__ = ["read"]
