"""Help, errors, streams, terminals and start-up."""

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gainratio.cli import progress
from gainratio.cli.commands import COMMANDS, parse
from gainratio.version import __version__

GAINRATIO = [sys.executable, "-m", "gainratio"]


def test_the_overview_lists_every_command(run):
    overview = run("--help").out
    assert overview == run("").out == run("help").out
    assert all(f"\n  {name} " in overview for name in COMMANDS)
    assert run("--version").out == f"gainratio {__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_examples_that_parse(run, name):
    examples = run(f"{name} --help").out.split("examples:\n")[1].splitlines()
    assert {parse(shlex.split(example)[1:]).command for example in examples} == {name}


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("trian tennis.csv", 2, "no command trian; did you mean train?"),
        ("train tennis.csv --taget Wind", 2, "no option --taget here; did you mean --target?"),
        ("train", 2, "required: DATA (see gainratio train --help)"),
        ("train tennis.csv stock.csv", 2, "unexpected argument stock.csv"),
        ("train tennis.csv --target Outlok", 1, "Outlook"),
        ("train absent.csv", 1, "absent.csv"),
        ("train tennis.csv --test absent.csv", 1, "absent.csv"),
        ("show absent.json", 1, "absent.json"),
        ("show tennis.csv", 1, "tennis.csv"),
        ("train tennis.csv -o absent/m.json", 1, "there is no folder absent"),
        ("train tennis.csv -o -", 2, "needs the name of a file"),
        ("train tennis.csv -o .", 1, "is a folder"),
        ("examples tennis.csv", 1, "tennis.csv: File exists"),
    ],
)
def test_a_mistake_gets_one_line(refusal, line, status, message):
    assert message in refusal(line, status=status)


@pytest.mark.parametrize(
    "line",
    [
        "train tennis.csv -o ./tennis.csv",
        "train tennis.csv -o link.csv",
        "train tennis.csv --test stock.csv -o stock.csv",
        "train golf.data -o golf.names",
        "train golf -o golf.data",
        "train golf.cases -o golf.names",
        "predict tennis.json tennis.csv -o tennis.csv",
        "predict tennis.json tennis.csv -o tennis.json",
        "report tennis.json -o tennis.json",
        "export tennis.json --to sql -o tennis.json",
    ],
)
def test_an_output_never_overwrites_an_input(refusal, folder, tennis, line):
    Path("link.csv").hardlink_to("tennis.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "is an input" in refusal(line)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(not Path("/dev/stdin").exists(), reason="needs a name for standard input")
def test_an_output_never_overwrites_redirected_input():
    with Path("tennis.csv").open() as data:
        command = [*GAINRATIO, "train", "-", "-o", "tennis.csv"]
        assert b"is an input" in subprocess.run(command, stdin=data, capture_output=True).stderr


@pytest.mark.skipif(not Path("/dev/stdout").exists(), reason="needs a name for standard output")
def test_results_are_never_appended_to_an_input(tennis):
    before = Path("tennis.csv").read_bytes()
    with Path("tennis.csv").open("a") as data:
        command = [*GAINRATIO, "predict", "tennis.json", "tennis.csv"]
        assert b"an input" in subprocess.run(command, stdout=data, stderr=subprocess.PIPE).stderr
    assert Path("tennis.csv").read_bytes() == before


def test_a_dash_is_stdout_for_results_that_go_there(run, tennis):
    for line in ("predict tennis.json tennis.csv", "export tennis.json --to sql"):
        assert run(line, "-o", "-") == run(line)


def test_examples_are_copied_without_harming_a_file(run, examples):
    Path("new").mkdir()
    Path("new/stock.csv").write_text("mine")
    assert "stock.csv is not the example" in run("examples new").err
    assert Path("new/stock.csv").read_text() == "mine"
    assert {path.name for path in Path("new").iterdir()} == {p.name for p in examples.iterdir()}
    assert "5 leaves" in run("train new/tennis.csv").out


def test_colour_is_for_terminals_only(run, on_terminal, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1m" in on_terminal("train tennis.csv").out
    assert "\x1b" not in run("train tennis.csv").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_terminal("train tennis.csv").out


def test_a_long_tree_is_folded_only_on_a_terminal(run, on_terminal, noisy):
    whole = run("train noisy.csv -a id3 -o m.json").out
    assert "folded" not in whole
    folded = on_terminal("show m.json").out
    assert "leaves folded" in folded and "--full shows everything" in folded
    assert folded.count("\n") < 70 < on_terminal("show m.json --full").out.count("\n")


def test_users_text_stays_text(run):
    rows = ["[bold]x\x1b[2J,日本語"] * 3 + ["plain,no"] * 3
    Path("odd.csv").write_text("\n".join(["tag,class", *rows]), encoding="utf-8")
    printed = run("train odd.csv").out
    assert "\x1b" not in printed and r"[bold]x\x1b[2J" in printed
    assert "  no         3 " in printed and "  日本語     3 " in printed


def test_ctrl_c_ends_cleanly_and_saves_nothing(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("gainratio.learn.train.Training.model", interrupted)
    assert run("train tennis.csv -o m.json", status=130).err == "gainratio: interrupted\n"
    assert not Path("m.json").exists()


def test_long_work_shows_a_bar_only_on_a_terminal(capsys, monkeypatch):
    with progress.progress_bar("Reading") as workers:
        assert workers.progress is None
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar("Reading"):
        pass
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    drawn = ""
    with progress.progress_bar("Reading") as workers:
        workers.report("growing", 0.5)
        for _ in range(600):
            if "50%" in (drawn := drawn + capsys.readouterr().err):
                break
            time.sleep(0.05)
    assert re.search("Growing.*50%", drawn)


@pytest.mark.parametrize("line", ["train tennis.csv -o m.json", "predict tennis.json tennis.csv"])
def test_a_closed_pipe_ends_quietly(tennis, line):
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    ended = subprocess.run([*GAINRATIO, *line.split()], stdout=writing_end, stderr=subprocess.PIPE)
    os.close(writing_end)
    assert (ended.returncode, ended.stderr) == (141, b"")
    assert Path("m.json").exists() == ("m.json" in line)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_one_line(tennis):
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run([*GAINRATIO, "show", "tennis.json"], stdout=full, stderr=-1)
    assert (ended.returncode, ended.stderr) == (1, b"gainratio: No space left on device\n")


@pytest.mark.parametrize(
    ("line", "needed"),
    [
        ("train --help", set()),
        ("show tennis.json", {"numpy"}),
        ("consult tennis.json", {"numpy"}),
        ("train tennis.csv", {"numpy", "polars"}),
    ],
)
def test_a_command_loads_only_the_libraries_that_it_needs(tennis, line, needed):
    command = [sys.executable, "-X", "importtime", *GAINRATIO[1:], *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, input="", check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)$", log, re.MULTILINE))
    heavy = {
        "numpy",
        "polars",
        "llvmlite",
        "sklearn",
        "scipy",
        "rich",
        "jinja2",
        "pandas",
        "pyarrow",
    }
    assert loaded & heavy <= needed


@pytest.mark.parametrize(
    ("line", "better"),
    [
        ("train tennis.csv -o stock.csv", "stock.json"),
        ("train tennis.csv -o golf.data", "golf.json"),
        ("train tennis.csv -o tree.PNG", "tree.json"),
        ("report tennis.json -o stock.csv", "stock.html"),
        ("export tennis.json --to python -o other.json", "other.py"),
        ("report tennis.json -o report.pdf", "report.html"),
    ],
)
def test_a_file_of_another_format_is_never_written_over(tennis, refusal, folder, line, better):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert better in refusal(line, status=2)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_model_may_have_a_name_of_no_known_format(run):
    run("train tennis.csv -a C4.5 -o tennis.v2")
    assert "C4.5 tree" in run("show tennis.v2").out


@pytest.mark.parametrize("name", ["predict", "evaluate", "explain", "report"])
def test_a_table_before_the_model_gets_the_right_order(tennis, refusal, name):
    line = refusal(f"{name} tennis.csv tennis.json", status=2)
    assert f"gainratio {name} tennis.json tennis.csv" in line


def test_notes_and_errors_fit_a_terminal(on_terminal):
    birds = ("Adelie Penguin (Pygoscelis adeliae) of Torgersen Island", "Gentoo")
    rows = [f"bird {n},nest {n // 2},{n % 3},{birds[n % 3 == 2]}" for n in range(120)]
    Path("birds.csv").write_text("\n".join(["individual identifier,nest,eggs,species", *rows]))
    text = re.sub(r"\x1b\[\d+m", "", on_terminal("train birds.csv --cv 2").out)
    assert max(map(len, text.splitlines())) <= 100
    assert "crowd out better tests (compare with --ignore)" in " ".join(text.split())
