import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from gainratio.io.model_file import load_model, load_models

TRANSCRIPTS = Path(__file__).parent / "transcripts"
CASES = [json.loads(line) for line in (TRANSCRIPTS / "cases.jsonl").read_text().splitlines()]
ENTRY_POINTS = {
    "c4.5": ("gainratio.classic.c45", "main"),
    "c4.5rules": ("gainratio.classic.c45rules", "main"),
    "consult": ("gainratio.classic.consult", "consult_tree"),
    "consultr": ("gainratio.classic.consult", "consult_rules"),
    "gainratio": ("gainratio.cli.main", "main"),
}


@pytest.fixture
def run(examples, tmp_path, monkeypatch, capsys):
    """Runs a command line among the examples, and gives its stdout, or its stderr if it fails."""
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line, stdin="", code=0):
        program, *arguments = line.split()
        module, function = ENTRY_POINTS[program]
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        assert getattr(import_module(module), function)(arguments) == code
        out, err = capsys.readouterr()
        return err if code else out

    return run


def started(line, **streams):
    program, *arguments = line.split()
    module, function = ENTRY_POINTS[program]
    script = f"import sys, {module} as m; sys.exit(m.{function}())"
    return subprocess.Popen(
        [sys.executable, "-c", script, *arguments], stderr=subprocess.PIPE, **streams
    )


def lines(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_output_is_that_of_release_8(run, case):
    stem, name = case["id"].split("/")
    for program, *flags in case["run"]:
        output = run(" ".join([program, "-f", stem, *flags]), case.get("stdin", ""))
    assert lines(output)[2:] == lines((TRANSCRIPTS / f"{stem}-{name}.txt").read_text())


def test_values_may_be_attached_and_options_are_echoed_in_order(run):
    output = run("c4.5 -gm3 -c 10 -fgolf")
    assert output.partition("Read")[2] == run("c4.5 -f golf -m 3 -c10 -g").partition("Read")[2]
    assert lines(output)[3:7] == [
        "\tGain criterion used",
        "\tSensible test requires 2 branches with >=3 cases",
        "\tPruning confidence level 10%",
        "\tFile stem <golf>",
    ]


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("c4.5 -x", 2, "-x not recognized"),
        ("c4.5 -f", 2, "-f requires argument"),
        ("c4.5 golf", 2, "a file stem goes after -f"),
        ("c4.5 -f golf -c 0", 2, "-c must be above 0 and at most 100"),
        ("c4.5 -f golf -m nan", 2, "-m must be a number above 0"),
        ("c4.5 -f golf -t 1.5", 2, "-t must be a whole number"),
        ("c4.5", 1, "DF.names"),
        ("c4.5 -f golf -u", 1, "golf.test"),
        ("consult -f golf", 1, "golf.tree does not exist: c4.5 makes it"),
        ("consultr -f golf", 1, "golf.rules does not exist: c4.5rules makes it"),
    ],
)
def test_a_mistake_gets_one_line(run, line, code, message):
    [complaint] = run(line, code=code).splitlines()
    assert message in complaint
    assert not Path("golf.tree").exists()


def test_help_lists_every_flag(run):
    assert set(re.findall(r"^  -(\w)", run("c4.5 -h"), re.M)) == set("fumcbgsptwiv")


def test_unseen_cases_get_a_confusion_matrix(run):
    Path("golf.test").write_text("overcast,70,70,true,Don't Play\nrain,70,70,false,Play\n")
    assert lines(run("c4.5 -f golf -u"))[-5:] == [
        "\t   8    1(50.0%)      8    1(50.0%)    (38.5%)   <<",
        "\t  (a)  (b)\t<-classified as",
        "\t ---- ----",
        "\t    1     \t(a): class Play",
        "\t    1     \t(b): class Don't Play",
    ]


def test_windowing_reports_and_saves_every_trial(run):
    output = run("c4.5 -f golf -t 3 -w 6 -i 2")
    assert output == run("c4.5 -f golf -t 3 -w 6 -i 2")
    first_cycles = re.findall(r"^  1 +\d+ +(\d+) +(\d+) ", output, re.M)
    assert first_cycles == [("6", "8")] * 3
    results = re.findall(r"^ +\d\t *(\d+) .*\) +(\d+) .*\( ?([\d.]+)%\)(   <<)?$", output, re.M)
    sizes = [model.predictor.size for model in load_models("golf.unpruned")]
    assert [int(before) for before, *_ in results] == sizes
    [(_, size, estimate, _)] = [result for result in results if result[3]]
    assert int(size) == load_model("golf.tree").predictor.size
    assert float(estimate) == min(float(result[2]) for result in results)


def test_the_last_word_on_windowing_holds(run):
    assert "Trial" not in run("c4.5 -f golf -t 2 -b")
    assert "Trial 1" in run("c4.5 -f golf -b -t 2")


def test_verbosity_prints_the_working(run):
    assert "0.940" in run("c4.5 -f golf -v 1")
    assert "0.940" not in run("c4.5 -f golf -v 0")


def test_a_closed_pipe_ends_quietly_with_the_tree_saved(run):
    reader, writer = os.pipe()
    os.close(reader)
    process = started("c4.5 -f golf", stdout=writer, env=os.environ | {"PYTHONUNBUFFERED": ""})
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 141)
    assert load_model("golf.tree").predictor.size == 8


def test_consult_asks_again_after_a_bad_answer_and_ends_with_its_input(run):
    run("c4.5 -f golf")
    output = run("consult -f golf -t", "suny\nsunny\nhot\n-40 - -3\nx\n")
    assert "outlook = overcast: Play (4.0/1.2)" in output
    assert "Permissible values are sunny, overcast, rain" in output
    assert "humidity must be a number" in output
    assert "\tPlay  CF = 1.00  [ 0.50 - 1.00 ]" in output
    assert output.count("Retry, new case or quit") == 2


def test_consultr_refuses_a_tree(run):
    run("c4.5 -f golf")
    shutil.copy("golf.tree", "golf.rules")
    assert run("consultr -f golf", code=1) == "consultr: golf.rules does not hold a rule set\n"


@pytest.mark.parametrize("line", ["consult -f golf", "gainratio consult golf.tree"])
def test_ctrl_c_ends_a_consultation_without_a_traceback(run, line):
    run("c4.5 -f golf")
    process = started(
        line,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    seen = b""
    while not seen.endswith((b"outlook: ", b"> ")):
        seen += process.stdout.read1() or pytest.fail(process.stderr.read().decode())
    for _ in range(10):  # `input` swallows an interrupt that comes while it flushes its prompt
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(3)
            break
    assert process.returncode == 130
    assert b"Traceback" not in process.communicate()[1]


@pytest.mark.parametrize(
    "line", ["consult -f golf", "consultr -f golf", "gainratio consult golf.tree"]
)
def test_a_consultation_loads_no_heavy_library(run, line):
    run("c4.5 -f golf")
    run("c4.5rules -f golf")
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    process = started(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, text=True)
    output, imports = process.communicate("sunny\n23\n")
    assert "Decision" in output
    assert "numpy" in imports
    assert not re.findall(r"llvmlite|polars|sklearn|rich|jinja2|gainratio\.learn", imports)


def test_steps_ends_in_the_tree_that_train_learns_with_the_same_costs(run):
    Path("golf.costs").write_text("Play, Don't Play: 5\n")
    tree = run("gainratio steps golf.data").partition("\nThe tree\n\n")[2]
    assert "lowest expected cost" in tree
    assert tree in run("gainratio train golf.data")


def test_gainratio_consult_forgives_and_goes_back(run):
    run("c4.5 -f golf")
    output = run("gainratio consult golf.tree", "back\nRain\nback\nsuny\nS\nwhy\n-5 - 70\n")
    assert lines(output)[1:] == [
        "outlook?  (sunny, overcast, rain)",
        "> back",
        "  there is no answer to take back",
        "> Rain",
        "  = rain",
        "windy?  (true, false)",
        "> back",
        "outlook?  (sunny, overcast, rain)",
        "> suny",
        "  outlook has no value 'suny'; did you mean sunny?",
        "> S",
        "  = sunny",
        "humidity?  (a number, or a range such as 10 - 20)",
        "> why",
        "humidity <= 75 : Play (2.0/1.0)",
        "humidity > 75 : Don't Play (3.0/1.1)",
        "> -5 - 70",
        "Decision: Play, certainty 100.0% (50.0% to 100.0%)",
        "Because:",
        "  outlook = sunny and humidity <= 75 -> Play (2 training cases)",
    ]


@pytest.mark.parametrize("stdin", ["", "sunny\n", "quit\novercast\n"])
def test_gainratio_consult_gives_no_decision_if_stopped_early(run, stdin):
    run("c4.5 -f golf")
    assert "Decision" not in run("gainratio consult golf.tree", stdin)


def test_on_a_terminal_gainratio_consult_can_go_back_from_its_decision(run):
    run("c4.5 -f golf")
    ours, theirs = os.openpty()
    env = os.environ | {"TERM": "dumb"}
    process = started("gainratio consult golf.tree", stdin=theirs, stdout=theirs, env=env)
    os.close(theirs)
    seen = ""
    for typed in ("o", "back", "r", "yes", "t", "new", "\x04"):
        prompt = ""
        while not prompt.endswith(("\n> ", "finish: ")):
            prompt += os.read(ours, 4096).decode()
        seen += prompt
        os.write(ours, f"{typed}\n".encode())
    assert process.communicate(timeout=30)[1] == b"note: stopped before there was a decision\n"
    os.close(ours)
    assert process.returncode == 0
    assert re.findall(r"Decision: (.*), certainty", seen) == ["Play", "Don't Play"]
