import pytest

from gainratio.io.source import Source


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def small_blocks(monkeypatch):
    """A file of a few hundred rows is then read in many blocks, as a large one is."""
    chunks = Source.chunks
    monkeypatch.setattr(Source, "chunks", lambda source, size: chunks(source, min(size, 700)))
    monkeypatch.setattr("gainratio.io.formats.c45.data.BULK_BYTES", 1)
