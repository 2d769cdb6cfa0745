import pytest

from gainratio.io.source import Source


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def small_blocks(monkeypatch):
    """A file of a few hundred rows is then read in many blocks, as a large one is."""
    next_lines = Source.next_lines

    def fewer_lines(source, text, size=0):
        return next_lines(source, text, min(size, 700))

    monkeypatch.setattr(Source, "next_lines", fewer_lines)
    monkeypatch.setattr("gainratio.io.formats.c45.BULK_CHARACTERS", 1)
