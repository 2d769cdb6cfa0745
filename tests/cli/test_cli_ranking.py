"""Rare classes in the commands: the choice of tree, ranking, cut-offs and honest folds."""

import numpy as np
import polars as pl
import pytest


def write_groups(n_rows, n_rare):
    """All the rare rows are in one half of the table, where they are still the fewer."""
    labels = ["left"] * n_rare + ["stayed"] * (n_rows - n_rare)
    sides = ["a"] * (n_rows // 2) + ["b"] * (n_rows // 2)
    pl.DataFrame({"side": sides, "y": labels}).write_csv("groups.csv")


@pytest.fixture
def visits():
    random, patient = np.random.default_rng(0), np.arange(400) // 10
    columns = {
        "height": random.normal(170, 9, 40)[patient].round(1),
        "ill": random.choice(["no", "yes"], 40)[patient],
        "Patient ID": [f"P{each}" for each in patient],
    }
    pl.DataFrame(columns).write_csv("visits.csv")


@pytest.mark.parametrize("command", ["train", "cv -k 2"])
def test_a_rare_class_gets_a_risk_tree_unless_c45_is_asked_for(command, run):
    plain = run(f"{command} loans.csv")
    assert "Risk tree" in plain.out
    assert "91.1% of rows are good, so a risk tree is used (--algorithm c45 keeps" in plain.err
    assert "Risk tree" in run(f"{command} loans.csv --max-depth 2 --seed 1").out
    for flag in "-a c45", "--confidence 0.25":
        kept = run(f"{command} loans.csv {flag}")
        assert "C4.5 tree" in kept.out
        assert "is used" not in kept.err


def test_a_lone_leaf_gives_way_only_to_a_tree_that_finds_something(run):
    write_groups(200, 45)
    assert "C4.5 ends as a lone leaf, so a risk tree is used" in run("train groups.csv").err
    pl.read_csv("groups.csv").with_columns(side=pl.lit("a")).write_csv("groups.csv")
    assert "C4.5 tree" in run("train groups.csv").out


@pytest.mark.parametrize("table", ["tennis.csv", "stock.csv", "golf.data", "bare.data"])
def test_textbook_tables_keep_their_trees(table, run):
    assert run(f"train {table}") == run(f"train {table} -a c45")


def test_the_model_keeps_its_test_and_its_folds(run):
    loans = pl.read_csv("loans.csv")
    loans[:1400].write_csv("old.csv")
    loans[1400:].write_csv("new.csv")
    trained = run("train old.csv --cv 3 --test new.csv -o m.json").out
    shown = run("show m.json").out
    assert "Segments for bad, test file new.csv" in shown
    assert shown[shown.index("Segments") :] == trained[trained.index("Segments") :]
    assert trained[trained.index("Errors") : trained.index("Confusion")] in shown

    record = run("train old.csv --cv 3 --test new.csv --json").json
    assert run("evaluate m.json new.csv --json").json == record["test"] | {"notices": []}
    assert sum(segment["rows"] for segment in record["test"]["segments"]) == pytest.approx(600)
    folds = record["cross_validation"]
    assert (folds["positive"], folds["segments"], len(folds["gains"])) == ("bad", [], 10)
    assert folds["log_loss"] < folds["baseline_log_loss"]
    assert "Segments for good, new.csv" in run("evaluate m.json new.csv --positive good").out


def test_under_cross_validation_segments_are_said_to_be_on_training_rows(run):
    printed = run("train loans.csv --cv 3").out
    assert "Segments for bad, training rows" in printed
    assert "Gains and calibration for bad, 3-fold cross-validation" in printed


def test_a_class_may_be_called_none(run):
    pl.read_csv("loans.csv").with_columns(pl.col("outcome").replace("good", "none")).write_csv(
        "n.csv"
    )
    assert (
        run("train n.csv --positive none --known none --json").json["training"]["positive"]
        == "none"
    )


def test_a_cutoff_is_measured_and_used(run):
    record = run("train loans.csv --min-recall 0.6 --cv 3 -o m.json --json").json
    assert record["model"]["cutoff"]["recall"] >= 0.6
    assert record["cross_validation"]["by_class"][0]["recall"] > 0.55
    run("predict m.json loans.csv -o scored.csv")
    scored = pl.read_csv("scored.csv")
    is_above = scored["probability_bad"] > record["model"]["cutoff"]["probability"]
    assert ((scored["prediction"] == "bad") == is_above).all()


def test_folds_by_patient_show_the_true_error(run, visits):
    leaky = run("cv visits.csv --target ill --json --ignore", "Patient ID")
    assert "'Patient ID' looks like a repeated id (40 values in 400 rows)" in leaky.err
    assert "--group 'Patient ID' keeps" in leaky.err
    honest = run("cv visits.csv --json --group", "patient id")
    assert leaky.json["error"] < 0.1 < 0.3 < honest.json["error"]
    assert honest.json["table"]["columns"][1]["kind"] == "ignored"
    assert honest.err == ""


def test_folds_by_time_leave_out_the_earliest_rows(run):
    record = run("cv loans.csv --time opened -k 4 --json").json
    assert record["rows"] == pytest.approx(1600, abs=5)
    assert record["table"]["columns"][0]["kind"] == "ignored"
    pl.read_csv("loans.csv").with_row_index("id").write_csv("numbered.csv")
    assert run("cv numbered.csv --time id -k 4 --json").json["rows"] == 1600


@pytest.mark.parametrize(
    ("line", "message", "status"),
    [
        ("train loans.csv --positive bda", "no class 'bda': they are bad, good", 1),
        ("train loans.csv --min-recall 1", "--min-recall 1.0 cannot be reached unless every", 1),
        ("cv loans.csv --min-recall 1", "cannot be reached", 1),
        ("cv loans.csv --group purpose", "10 folds need as many groups, and there are only 4", 1),
        ("cv loans.csv --time paid_late", "10 folds need 11 different times", 1),
        ("cv loans.csv --time purpose", "must hold dates, times or numbers", 1),
        ("cv loans.csv --group income", "'income': an empty cell is no --group", 1),
        ("cv loans.csv --time income", "'income': an empty cell is no --time", 1),
        ("cv loans.csv --group purpos", "did you mean 'purpose'", 1),
        ("cv loans.csv --group outcome --target outcome", "both the target and the --group", 2),
        ("cv loans.csv --group purpose --time opened -k 2", "no earlier rows are left", 1),
    ],
)
def test_one_line_errors(line, message, status, refusal):
    assert message in refusal(line, "--json", status=status)


def test_the_json_of_very_many_classes_lists_only_the_cells_with_rows(run):
    labels = [f"c{number % 1001}" for number in range(2002)]
    pl.DataFrame({"x": [1] * 2002, "y": labels}).write_csv("many.csv")
    record = run("train many.csv --target y -a c45 --json").json["training"]
    assert record["confusion"] is None
    assert record["confusion_cells"] == [[true, 0, 2] for true in range(1001)]


@pytest.mark.parametrize("command", ["train", "cv -k 2"])
def test_a_flag_that_only_the_risk_tree_takes_chooses_it(command, run):
    line = f"{command} loans.csv --max-leaves 4"
    assert run(line) == run(f"{line} -a risk")


@pytest.mark.parametrize(
    ("labels", "leaf"),
    [
        ([1] * 40 + [0] * 160, "side = a: 40.0% y=1 of 100\n"),
        (["fraud"] * 20 + ["ok", "ok", "late"] * 60, "side = a: 54.0% ok of 100 (20.0% fraud)\n"),
    ],
)
def test_a_leaf_gives_the_rate_of_the_rare_class_in_plain_words(labels, leaf, run):
    pl.DataFrame({"side": ["a"] * 100 + ["b"] * 100, "y": labels}).write_csv("sides.csv")
    assert leaf in run("train sides.csv -a risk").out
