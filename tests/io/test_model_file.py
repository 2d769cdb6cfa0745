"""Model files hold the whole model, stay readable by later releases, and are never trusted."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gainratio import C45Classifier, C45RulesClassifier, GainratioError, load
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Rows
from gainratio.export.text import model_text
from gainratio.io.atomic import replacing
from gainratio.io.model_file import load_model, load_models, save_model, save_models
from gainratio.model.options import Options
from gainratio.predict.probabilities import probabilities

SAVED = Path(__file__).parent.parent / "saved"
KINDS = ["tree", "id3", "rules", "compact", "boosted"]
EXPECTED = json.loads((SAVED / "format-1-predictions.json").read_text())


def saved(kind):
    return SAVED / f"format-1-{kind}.json"


def edited(kind, edit, folder):
    document = json.loads(saved(kind).read_text())
    edit(document)
    (folder / "edited.json").write_text(json.dumps(document))
    return folder / "edited.json"


@pytest.mark.parametrize("kind", KINDS)
def test_format_1_files_still_predict_the_same(kind):
    model = load(saved(kind))
    assert_allclose(
        model.predict_proba(EXPECTED["rows"]), EXPECTED[kind]["probabilities"], atol=1e-12
    )
    assert model.predict(EXPECTED["rows"]).tolist() == EXPECTED[kind]["classes"]
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", ["tree", "id3", "rules", "compact", "risk", "boosted"])
def test_format_2_files_still_predict_the_same(kind):
    expected = json.loads((SAVED / "format-2-predictions.json").read_text())
    model = load(SAVED / f"format-2-{kind}.json")
    assert_allclose(
        model.predict_proba(expected["rows"]), expected[kind]["probabilities"], atol=1e-12
    )
    assert model.predict(expected["rows"]).tolist() == expected[kind]["classes"]


@pytest.mark.parametrize("kind", KINDS)
def test_saving_again_loses_nothing(kind, tmp_path):
    save_model(load_model(saved(kind)), tmp_path / "again.json")
    before, after = (json.loads(p.read_text()) for p in (saved(kind), tmp_path / "again.json"))
    if kind == "compact":  # the file names a setting that its learner did not yet use
        before["options"]["min_cases"] = 1
    assert before.pop("options").items() <= after.pop("options").items()
    for tree in before.get("ensemble", [before.get("tree", {"nodes": []})]):
        tree["nodes"] = [node for node in tree["nodes"] if any(node["counts"])]
    assert before | {"written_by": "", "version": 2} == after | {"written_by": ""}


@given(st.integers(0, 10_000), st.booleans(), st.booleans(), st.sampled_from([None, "pessimistic"]))
def test_a_learned_tree_comes_back_bit_for_bit(tmp_path_factory, seed, groups, soft, pruning):
    rng = np.random.default_rng(seed)
    table = {
        "a": rng.choice(np.array(["p", "q", "r", "s", "\udc80", None]), 80),
        "b": rng.choice([-np.inf, 0.1, 1 / 3, 1e300, np.inf, np.nan], 80),
        "c": rng.choice([0.5, 2, np.inf], 80),
    }
    estimator = C45Classifier(
        group_values=groups, soft_thresholds=soft, pruning=pruning, categorical_features="c"
    )
    model = estimator.fit(table, rng.integers(0, 3, 80), rng.random(80) * 3).model_
    path = tmp_path_factory.mktemp("saved") / "model.json"
    save_model(model, path)
    loaded = load_model(path)
    assert (loaded.schema, loaded.options) == (
        model.without_untested_values().schema,
        model.options,
    )
    tree, again = model.predictor, loaded.predictor
    assert_array_equal(again.tests.threshold, tree.tests.threshold)
    assert list(again.walk()) == list(tree.walk())
    for part in ("counts", "label", "errors", "soft_bounds"):
        assert_array_equal(getattr(again, part), getattr(tree, part))
    assert path.read_text().count('\n      {"node": ') == np.count_nonzero(tree.weight)


def test_a_missing_option_takes_its_default_but_smoothing_is_off(tmp_path):
    model = load_model(edited("tree", lambda d: d["options"].clear(), tmp_path))
    assert model.options == Options(smoothing=False)


def test_several_models_share_a_file(tmp_path):
    tree = load_model(saved("tree"))
    save_models([tree, replace(tree, options=Options(trials=2))], tmp_path / "trials")
    assert [model.options.trials for model in load_models(tmp_path / "trials")] == [None, 2]
    with pytest.raises(GainratioError, match="holds 2 models"):
        load_model(tmp_path / "trials")


def test_loading_needs_only_numpy():
    code = (
        "import sys; from gainratio.io.model_file import load_model; load_model(sys.argv[1]);"
        "print({'polars', 'sklearn', 'llvmlite', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved("tree")]).strip() == b"set()"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved("tree").read_bytes()[:-200], "cut short"),
        (b"\x02\x00\x00\x00\x00\x00`A\x00\x00\xa0@", "1995"),
        (b"cos\nsystem\n(S'true'\ntR.", "not a JSON object"),
        (b"", "empty"),
        (b'{"a": 1}', "not a gainratio model"),
        (b'{"a": ' * 100_000, "nests too deeply"),
        (b'{"a": NaN}', "NaN"),
        (b'{"a": "\xff"}', "not valid JSON"),
        (b'{"format": "gainratio model", "version": 3}', "newer release"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model_is_refused_in_one_line(content, cause, tmp_path):
    (tmp_path / "golf.tree").write_bytes(content)
    with pytest.raises(GainratioError, match=f"golf.tree .*{cause}") as refusal:
        load_model(tmp_path / "golf.tree")
    assert "\n" not in str(refusal.value)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(GainratioError, match=r"cannot read .*absent"):
        load_model(tmp_path / "absent")


@pytest.mark.parametrize(
    ("having", "change", "cause"),
    [
        ("threshold", {"first_child": 0}, "cycle"),
        ("threshold", {"first_child": 999}, "wrong children"),
        ("threshold", {"branches": 3}, "number of branches"),
        ("threshold", {"threshold": None}, "does not suit"),
        ("threshold", {"test": "absent"}, "schema lacks"),
        ("threshold", {"test": "customer"}, "does not suit"),
        ("threshold", {"test": "joined", "threshold": 1e9}, "does not suit"),
        ("threshold", {"unknown_branch": 2}, "branch that it lacks"),
        ("threshold", {"soft_bounds": [1e12, 2e12]}, "soft bounds"),
        ("threshold", {"groups": [0, 1]}, "group for each value"),
        ("groups", {"groups": [0]}, "group for each value"),
        ("groups", {"groups": [0, 1, 9, 1]}, "group has no branch"),
        ("groups", {"threshold": 1}, "does not suit"),
        ("test", {"counts": [0, 0]}, "no cases"),
        ("test", {"counts": [1, 1]}, "do not add up"),
        ("test", {"counts": [1]}, "for each class"),
        ("test", {"counts": [-1, 5]}, "negative"),
        ("test", {"counts": [10**400, 1]}, "too large"),
        ("test", {"class": "maybe"}, "schema lacks"),
    ],
)
def test_an_edited_node_is_refused(having, change, cause, tmp_path):
    def edit(document):
        next(node for node in document["tree"]["nodes"] if having in node).update(change)

    with pytest.raises(GainratioError, match=f"damaged model file: .*{cause}"):
        load_model(edited("tree", edit, tmp_path))


@pytest.mark.parametrize("estimator", [C45Classifier, C45RulesClassifier])
def test_a_class_that_would_never_be_predicted_is_refused(estimator, tmp_path):
    path = tmp_path / "model.json"
    estimator().fit([[1], [9]] * 4, ["a", "b"] * 4).save(path)
    path.write_text(path.read_text().replace('"class": "b"', '"class": "a"'))
    with pytest.raises(GainratioError, match=r"damaged model file: .*class .* not .*most"):
        load_model(path)


@pytest.mark.parametrize(
    "reading", [{"unknown": "-999"}, {"decimal": ","}, {"date_order": "dmy"}, {"unit": ["%"]}]
)
def test_an_edited_way_of_reading_is_refused(reading, tmp_path):
    def edit(document):
        document["schema"]["attributes"][0]["reading"] = reading

    with pytest.raises(GainratioError, match=f"damaged model file: .*{next(iter(reading))}"):
        load_model(edited("tree", edit, tmp_path))


def slots(document):
    pending, found = [document], []
    while pending:
        holder = pending.pop()
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        found += [(holder, key) for key in keys]
        pending += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    return found


STRAYS = [None, -2, -1, 0, 1, 3, 2**40, 1e308, 0.5, True, "", "inf", "region", "age", [], {}, [[]]]


@settings(max_examples=400)
@given(st.sampled_from(KINDS), st.randoms(use_true_random=True))
def test_any_edit_is_refused_or_leaves_a_working_model(tmp_path_factory, kind, random):
    def edit(document):
        holder, key = random.choice(slots(document))
        holder[key] = random.choice(STRAYS)
        if random.random() < 0.15:
            del holder[key]

    try:
        model = load_model(edited(kind, edit, tmp_path_factory.getbasetemp()))
    except GainratioError as refusal:
        assert "\n" not in str(refusal)
        return
    columns = [
        np.resize(np.arange(-1, len(a.values)), 6) if a.is_categorical else np.linspace(0, 99, 6)
        for a in model.schema.attributes
    ]
    answers = probabilities(model, Rows(model.schema, columns, 6), Workers())
    assert_allclose(answers.sum(axis=1), 1, atol=1e-5)
    with suppress(GainratioError):
        assert model_text(model)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_replacing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "model.json", tmp_path / "link.json"
    path.touch(0o600)
    link.symlink_to(path)
    with replacing(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["absent/model.json", "."])
def test_an_unwritable_path_is_refused(name, tmp_path):
    with pytest.raises(GainratioError, match="cannot write"):
        save_model(load_model(saved("tree")), tmp_path / name)
