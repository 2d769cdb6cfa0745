"""A format that is entered in the registry is known to the command."""

import subprocess
import sys

import pytest
from made_models import Split, X, made_model

from gainratio.cli.parser import Parser
from gainratio.cli.run import export
from gainratio.errors import GainratioError, UsageError
from gainratio.export.registry import FORMATS, ExportFormat, ExportOption
from gainratio.io.model_file import save_model

MODEL = made_model([X], Split(0, [(1, 0), (0, 1)], threshold=1))


def test_the_arguments_are_declared_without_numpy():
    code = "import sys, gainratio.cli.run.export; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_new_format_needs_only_its_entry(tmp_path, monkeypatch):
    levels = ExportOption("max_depth", "levels", "print this many levels", None, least=0)
    monkeypatch.setitem(FORMATS, "text", ExportFormat(".txt", "text", "text:model_text", (levels,)))
    save_model(MODEL, tmp_path / "model.json")
    parser = Parser("export", "", "", "")
    parser.set_defaults(model=tmp_path / "model.json", output=tmp_path / "tree.txt")
    export.add_arguments(parser)
    export.run_export(parser.parse(["--levels", "0"]))
    assert (tmp_path / "tree.txt").read_text() == "[2 leaves folded: 2.0 cases, class no]\n"
    with pytest.raises(UsageError, match="--to sql does not use --levels, which is for text"):
        export.run_export(parser.parse(["--to", "sql", "--levels", "1"]))


def test_a_misspelt_dialect_gets_a_suggestion():
    with pytest.raises(GainratioError, match="not 'sqlit'; did you mean sqlite"):
        FORMATS["sql"].write(MODEL, dialect="sqlit")
