"""`c4.5rules`, beyond the transcripts of Release 8."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from gainratio._runtime.threads import Workers
from gainratio.classic import c45, c45rules
from gainratio.io.formats.c45 import read_cases
from gainratio.io.model_file import load_model
from gainratio.learn.train import Training
from gainratio.predict.evaluation import evaluate


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs both commands on a noisy stem, and gives what the second prints."""
    monkeypatch.chdir(tmp_path)
    Path("DF.names").write_text("a, b, c.\nx: continuous.\ny: continuous.\nz: p, q, r.\n")
    random = np.random.default_rng(5)
    for suffix in ("data", "test"):
        x, y, z, noise = random.integers(0, 30, (4, 300))
        scores = (x + y * (z % 3 == 0) + noise) // 12 % 3
        rows = zip(x, y, random.random(300) < 0.1, z % 3, scores, strict=True)
        lines = (f"{x},{'?' if gap else y},{'pqr'[z]},{'abc'[k]}\n" for x, y, gap, z, k in rows)
        Path(f"DF.{suffix}").write_text("".join(lines))

    def run(tree_flags, rule_flags, code=0):
        assert tree_flags is None or c45.main(tree_flags.split()) == 0
        capsys.readouterr()
        assert c45rules.main(rule_flags.split()) == code
        out, err = capsys.readouterr()
        return err if code else out

    return run


@pytest.mark.parametrize(
    ("tree_flags", "rule_flags"), [("", ""), ("-s -p -c 1", "-c 10 -r 2 -F 20 -a"), ("-t 3", "")]
)
def test_the_saved_rules_are_the_librarys_and_err_as_printed(run, tree_flags, rule_flags):
    output = run(tree_flags, f"-u {rule_flags}")
    model, cases = load_model("DF.rules"), read_cases("DF")
    assert model.predictor.size > 1
    assert model.predictor == Training(cases, model.options, Workers()).model().predictor
    errors = [evaluate(model, it, Workers()).errors for it in (cases, read_cases("DF", ".test"))]
    assert list(map(int, re.findall(r"errors (\d+) .*<<", output))) == errors


def test_flags_become_the_models_options(run):
    run("-m 3 -c 1", "-c 10 -r 2 -F 20 -a")
    options = load_model("DF.rules").options
    assert (options.confidence, options.redundancy, options.fisher_level) == (0.1, 2, 0.2)
    assert (options.algorithm, options.annealing, options.min_cases) == ("rules", True, 3)


def test_several_trials_end_with_the_composite_set(run):
    output = run("-t 2", "-v 1")
    titles = re.findall(r"^(?:Final|Composite|Ruleset|Candidate).*", output, re.MULTILINE)
    assert titles == [
        *("Candidate rules:", "Final rules from tree 0:"),
        *("Candidate rules:", "Final rules from tree 1:"),
        *("Candidate rules:", "Composite ruleset:"),
        *("Ruleset from tree 0:", "Ruleset from tree 1:", "Composite ruleset:"),
    ]


def test_a_tree_that_is_one_leaf_gives_the_default_alone(run):
    output = run("-m 300", "-u -v 1")
    rule_set = load_model("DF.rules").predictor
    assert rule_set.rules == ()
    assert rule_set.default.label == read_cases("DF").class_weights().argmax()
    assert f"Default class: {'abc'[rule_set.default.label]}" in output


def test_it_needs_the_trees_of_c45(run):
    assert run(None, "", code=1) == "c4.5rules: DF.unpruned does not exist: c4.5 makes it\n"
    run("", "")
    shutil.copy("DF.rules", "DF.unpruned")
    assert "DF.unpruned does not hold the trees of one run" in run(None, "", code=1)


def test_a_threshold_of_minus_zero_keeps_its_sign_in_both_files(run):
    Path("DF.names").write_text("a, b.\nx: continuous.\n")
    Path("DF.data").write_text("-0.00,a\n1,b\n" * 10)
    assert "x <= -0\n" in run("", "")
    assert str(load_model("DF.rules").predictor.rules[0].conditions[0].up_to) == "-0.0"
