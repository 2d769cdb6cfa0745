"""train, cv and steps."""

import io
import re
import sys
from dataclasses import fields
from pathlib import Path

import polars as pl
import pytest

from gainratio.cli.commands import parse
from gainratio.cli.flags import options_from, reading_from
from gainratio.io.model_file import load_model
from gainratio.model.options import ALGORITHMS, OPTIONS, Options, OptionSetting
from gainratio.workflow.loading import Reading


def write_churn():
    """One leaver in twenty, and all of them among the customers who complained."""
    rows = ["yes,left"] * 5 + ["yes,stayed"] * 15 + ["no,stayed"] * 80
    Path("churn.csv").write_text("\n".join(["complained,churn", *rows]))


def test_train_says_how_it_read_then_the_tree_then_its_errors(run):
    result = run("train tennis.csv")
    expected = [
        "Read tennis.csv: 14 rows",
        "Target PlayTennis: Yes 64.3%, No 35.7%",
        "Outlook category Overcast, Rain, Sunny",
        "C4.5 tree for PlayTennis: 5 leaves, depth 2",
        "| Humidity = High: No",
        "training rows 14 0 0.0% 35.7% (always Yes) 1.000",
        "true \\ predicted No Yes No 5 0 Yes 0 9",
        "class rows precision recall No 5 100.0% 100.0%",
    ]
    places = [result.words.index(part) for part in expected]
    assert places == sorted(places)
    assert result.err == ""


@pytest.mark.parametrize("name", ["golf", "golf.names", "golf.data"])
def test_train_takes_c45_files(run, name):
    assert "humidity number 65 to 96" in run(f"train {name}").words


def test_train_takes_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("stock.csv").read_bytes())))
    assert "Read standard input: 10 rows" in run("train -").out


def test_an_id_column_is_left_out_and_named(run):
    write_churn()
    ids = pl.Series([f"customer {n}" for n in range(100)])
    pl.read_csv("churn.csv").insert_column(0, ids.alias("who")).write_csv("named.csv")
    assert "who ignored" in run("train named.csv").words
    assert "who category" in run("train named.csv --categorical who").words


def test_a_column_with_few_rows_for_each_value_is_pointed_out(run):
    rows = [f"t{n // 2},{'xy'[n % 2]},{'ab'[n % 2]}" for n in range(120)]
    Path("tickets.csv").write_text("\n".join(["ticket,kind,y", *rows]))
    assert run("train tickets.csv").out.count("few rows for each value") == 1
    ticket, kind = run("train tickets.csv --json").json["table"]["columns"]
    assert "--ignore" in ticket["note"] and "--ignore" not in kind["note"]


def test_a_wide_table_is_summed_up_by_kind(run):
    columns = {f"x{n}": [n + 0.5, n, n, n + 0.5] for n in range(30)}
    pl.DataFrame({**columns, "y": ["a", "b", "b", "a"]}).write_csv("wide.csv")
    assert "30 number x0, x1, " in run("train wide.csv").words
    assert "x29 number 29 to 29.5" in run("train wide.csv --full").words


@pytest.mark.parametrize("algorithm", ["c45", "id3", "rules"])
def test_train_agrees_with_cv_and_evaluate(run, noisy, algorithm):
    flags = f"--algorithm {algorithm} --max-depth 3 --seed 3 --json"
    trained = run(f"train noisy.csv --cv 4 --test held.csv -o m.json {flags}").json
    assert trained["cross_validation"].items() <= run(f"cv noisy.csv -k 4 {flags}").json.items()
    assert trained["test"].items() <= run("evaluate m.json held.csv --json").json.items()
    assert trained["training"].items() <= run("evaluate m.json noisy.csv --json").json.items()
    kept = load_model(Path("m.json")).cross_validation
    assert (kept.folds, kept.error) == (4, trained["cross_validation"]["error"])
    assert f"4-fold cross-validation 200 {kept.error * 200:.0f} {kept.error:.1%} ±" in (
        run("show m.json").words
    )


def test_cv_follows_its_seed(run, noisy):
    first = run("cv noisy.csv -k 3")
    assert first == run("cv noisy.csv -k 3 --seed 0") != run("cv noisy.csv -k 3 --seed 1")
    assert re.search(r"C4.5 tree: [\d.]+ leaves on average", first.out)
    assert "Confusion matrix, 3-fold cross-validation" in first.out


def test_cv_of_counts_is_that_of_the_rows_they_stand_for(run):
    Path("counts.csv").write_text("colour,n,sold\nred,50,yes\nblue,30,no\n")
    result = run("cv counts.csv --count n --json").json
    assert (result["rows"], result["error"], result["mean_size"]) == (80, 0, 2)


def test_reduced_error_prunes_on_the_validation_file(run):
    tennis = pl.read_csv("tennis.csv")
    tennis.with_columns(PlayTennis=pl.lit("Yes")).write_csv("keen.csv")
    line = "train tennis.csv --json --pruning reduced-error --validation"
    assert run(line, "tennis.csv").json["model"]["leaves"] == 5
    assert run(line, "keen.csv").json["model"]["leaves"] == 1


def test_a_class_that_is_never_predicted_is_named_with_a_remedy_that_works(run):
    write_churn()
    notice = run("train churn.csv -a c45").err
    assert "left (5.0% of rows) is never predicted; --algorithm risk ranks" in notice
    assert "set a cut-off with --min-recall 0.8" in run("train churn.csv -a risk").err
    assert run("train churn.csv -a risk --min-recall 0.8").err == ""
    assert "never predicted" in run("cv churn.csv -k 2").err
    balanced = run("train churn.csv --class-weight balanced --test churn.csv --cv 5 --json")
    assert balanced.err == ""
    for part in ("training", "test", "cross_validation"):  # in rows, not in class weights
        assert balanced.json[part]["confusion"] == [[5, 0], [15, 80]]


def test_a_risk_tree_is_not_suggested_where_it_would_not_help(run):
    Path("even.csv").write_text("\n".join(["x,y", *(f"1,{c}" for c in "abc" * 5)]))
    assert "b, c (66.7% of rows) are never predicted; the columns" in run("train even.csv").err
    Path("ids.csv").write_text("\n".join(["x,y", *(f"n{n},{'ab'[n % 2]}" for n in range(40))]))
    assert "every column is ignored" in run("train ids.csv").err


def test_tiny_weights_do_not_give_a_lone_leaf_without_a_word(run):
    pl.read_csv("tennis.csv").insert_column(0, pl.Series("w", [0.05] * 14)).write_csv("light.csv")
    assert "14 rows count as only 0.7 cases" in run("train light.csv --count w").err
    assert "5 leaves" in run("train light.csv --weight w").out


def test_many_classes_get_their_commonest_mistakes(run):
    rows = [f"{min(n, 24)},class {n:02}" for n in range(26) for _ in range(4)]
    Path("many.csv").write_text("\n".join(["x,y", *rows]))
    assert "true predicted rows class 25 class 24 4" in run("train many.csv").words


def test_long_class_names_are_lettered(run):
    rows = [f"{n},{letter * 40}" for n, letter in enumerate("xyz") for _ in range(4)]
    Path("long.csv").write_text("\n".join(["x,y", *rows]))
    assert f"predicted (a) (b) (c) (a) {'x' * 40} 4 0 0" in run("train long.csv").words


def test_steps_shows_the_gains(run):
    working = run("steps tennis.csv --algorithm id3").out
    assert all(figure in working for figure in ("0.9403", "0.2467", "0.1518", "0.9710"))
    assert len(run("steps tennis.csv --algorithm id3 --depth 1").out) < len(working)


def test_steps_limits_its_depth_on_a_large_table(run, noisy):
    limited = run("steps noisy.csv")
    assert "first 2 levels" in limited.err
    assert limited.out == run("steps noisy.csv --depth 2").out


@pytest.mark.parametrize("settings", [Options, Reading])
def test_every_setting_is_a_flag(run, settings):
    flags = run("train --help").out
    for setting in fields(settings):
        if setting.name in OPTIONS and not OPTIONS[setting.name].has_flag:
            continue
        assert re.search(rf"{OptionSetting(setting.name).as_flag()}\b", flags)


def test_the_manual_says_which_algorithm_takes_each_flag():
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    for name, option in OPTIONS.items():
        if not option.has_flag:
            continue
        [row] = re.findall(rf"^\|[^|]*`{OptionSetting(name).as_flag()}[ `].*", manual, re.MULTILINE)
        listed = row.split("|")[3].replace(",", "").split()
        assert list(option.algorithms) == (list(ALGORITHMS) if listed == ["all"] else listed)


def test_the_help_states_the_true_defaults(run):
    text = run("train --help").words
    stated = re.findall(r"--([a-z-]+) [NP] (?:(?!--).)*?\(default ([\d.]+)\)", text)
    defaults = {**vars(Options()), "trials": 10}
    assert len(stated) >= 7
    assert all(defaults[flag.replace("-", "_")] == float(value) for flag, value in stated)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", Options()),
        ("-a id3", Options("id3", "gain", pruning=None)),
        ("-a id3 --pruning pessimistic --confidence 0.1", Options("id3", "gain", confidence=0.1)),
        ("--pruning none --criterion gain", Options(pruning=None, criterion="gain")),
        ("--no-subtree-raising --trials 2", Options(subtree_raising=False, trials=2)),
        ("-a rules --annealing --seed 4", Options("rules", annealing=True, random_state=4)),
        ("-a compact --max-leaves 5", Options.of("compact", max_leaves=5)),
        (
            "-a id3 --trials 2",
            Options.of("id3", trials=2),
        ),
        ("-a compact --inner-folds 3", Options.of("compact", cv=3)),
        ("-a boost --trees 3", Options("boost", n_estimators=3)),
    ],
)
def test_flags_become_options(flags, expected):
    assert options_from(parse(["train", "data.csv", *flags.split()])) == expected


def test_lists_of_columns():
    args = parse(["train", "x", "--ignore", "a,b", "--ignore", "Revenue, net", "--ignore", r"c\,d"])
    assert reading_from(args).ignore == ("a", "b", "Revenue, net", "c,d")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-a id3 --min-cases 5", "id3 does not use --min-cases"),
        ("-a id3 --confidence 0.1", "--confidence is used only with --pruning pessimistic"),
        ("-a rules --soft-thresholds", "rules does not use --soft-thresholds"),
        ("-a rules --pruning none", "rules does not use --pruning"),
        ("--annealing", "c45 does not use --annealing, which is for rules"),
        ("-a c45 --max-leaves 4", "c45 does not use --max-leaves"),
        ("--significance 0.1", "only with --pruning chi_square"),
        ("--validation tennis.csv", "only with --pruning reduced_error"),
        ("--pruning reduced_error --validation x --validation-fraction 0.5", "not both"),
        ("--confidence 25", "--confidence must be above 0 and at most 1"),
        ("--seed -1", "--seed must be a whole number"),
        ("--cv 1", "--cv: must be a whole number from 2 up"),
        ("--json --depth 2", "use --max-depth"),
    ],
)
def test_a_flag_that_cannot_be_used_is_refused_by_name(refusal, flags, message):
    assert message in refusal(f"train tennis.csv {flags}", status=2)


def test_unseen_test_values_are_reported_only_in_tested_columns(run):
    new = Path("tennis.csv").read_text().replace("Hot", "Torrid").replace("Rain", "Fog")
    Path("new.csv").write_text(new)
    result = run("train tennis.csv --test new.csv --json")
    [notice] = result.json["notices"]
    assert notice.startswith("'Outlook': 5 values never seen in training")
    assert result.err == run("train tennis.csv --test new.csv").err
    assert notice in result.err
