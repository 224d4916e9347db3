"""Every analysis has one shape: subgroups, names, one table of estimates, a record and reports."""

import csv
import hashlib
import json
import pickle
import re
import shlex
from dataclasses import FrozenInstanceError

import numpy as np
import polars as pl
import pytest

import rocwise as rw
from rocwise.render.terminal import to_text

COLUMNS = ["measure", "score", "against", "by", "group", "sample", "at", "value", "low", "high"]
COLUMNS += ["se", "p_value", "n_positive", "n_negative", "method"]
NUMBERS = ["value", "low", "high", "se", "p_value", "n_positive", "n_negative", "method"]
# No sentence has a word that starts so, and a name that was not replaced is easily found.
RAW = re.compile(r"qq\w*")
TWO = ["qq_new", "qq_old"]
FOLLOWED = {"time": "qq_time", "positive": "qq_ill", "censored": "qq_well"}
ILL = {"positive": "qq_ill"}
CLASSES = {"qq_cat": "qq_new", "qq_dog": "qq_old", "qq_fox": "qq_third"}
# Each case has a function, its two first arguments, and its options.
CASES = {
    "analyze": ("analyze", "qq_y", TWO, ILL | {"cutoff": 0.5}),
    "compare": ("compare", "qq_y", TWO, ILL | {"cutoff": 0.5}),
    "compare within": ("compare", "qq_y", TWO, ILL | {"within": "qq_user"}),
    "compare_groups": ("compare_groups", "qq_y", "qq_new", ILL | {"cutoff": 0.5}),
    "risk": ("risk", "qq_y", TWO, ILL | {"thresholds": [0.3, 0.5]}),
    "risk at a horizon": ("risk", "qq_y", TWO, FOLLOWED | {"horizon": 4, "thresholds": [0.3]}),
    "survival": ("survival", "qq_y", TWO, FOLLOWED | {"horizons": [3, 5], "cutoff": 0.5}),
    "readers": (
        "readers",
        "qq_y",
        "qq_new",
        ILL | {"reader": "qq_reader", "case": "qq_case", "modality": "qq_arm"},
    ),
    "adjusted": ("adjusted", "qq_y", "qq_new", ILL | {"covariates": ["qq_age"]}),
    "fit": ("fit", "qq_y", TWO, ILL | {"baseline": "qq_old", "repeats": 1, "thresholds": [0.3]}),
    "multiclass": ("multiclass", "qq_kind", CLASSES, {}),
    "multilabel": ("multilabel", ["qq_a", "qq_b"], TWO, {}),
    "grouped_auc": ("grouped_auc", "qq_y", "qq_new", ILL | {"within": "qq_user"}),
}


def subjects(n=240):
    rng = np.random.default_rng(5)
    ill = rng.random(n) < 0.45
    risks = 1 / (1 + np.exp(0.6 - np.outer([1.5, 0.9, 0.3], ill) - rng.normal(size=(3, n))))
    return pl.DataFrame(
        {
            "qq_y": np.where(ill, "qq_ill", "qq_well"),
            **dict(zip(CLASSES.values(), risks.round(4), strict=True)),
            "qq_site": np.repeat(["qq_north", "qq_south"], n // 2),
            "qq_time": rng.uniform(0.5, np.where(ill, 7, 12)).round(2),
            "qq_age": rng.integers(30, 80, n),
            "qq_user": np.arange(n) // 8,
            "qq_kind": np.where(ill, "qq_cat", rng.choice(["qq_dog", "qq_fox"], n)),
            "qq_a": ill.astype(int),
            "qq_b": (ill ^ (rng.random(n) < 0.2)).astype(int),
        }
    )


def readings():
    rng = np.random.default_rng(6)
    read = subjects(120).with_row_index("qq_case")
    for name, labels in (("qq_reader", list("ABCDE")), ("qq_arm", ["qq_aided", "qq_alone"])):
        read = read.join(pl.DataFrame({name: labels}), how="cross")
    return read.with_columns(pl.col("qq_new") + rng.normal(0, 0.2, len(read)).round(3))


class Case:
    def __init__(self, name, folder):
        self.name, (function, *self.columns, self.options) = name, CASES[name]
        self.function, self.path = getattr(rw, function), folder / "rows.csv"
        self.rows = readings() if name == "readers" else subjects()
        self.rows.write_csv(self.path)
        self.result = self.run(self.path, by="qq_site")

    def run(self, data, **options):
        return self.function(*self.columns, data=data, **self.options, **options)


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    return Case(request.param, tmp_path_factory.mktemp("shape"))


def numbers(tidy):
    """Return the estimates and the differences of scores, by what tells them apart."""
    if "between" in tidy.columns:
        tidy = tidy.filter(pl.col("between").is_null())
    keys = [x for x in ("measure", "score", "against", "at", "reader") if x in tidy.columns]
    return {tuple(row[x] for x in keys): [row[x] for x in NUMBERS] for row in tidy.to_dicts()}


def assert_same(found, expected):
    assert expected
    assert found.keys() == expected.keys()
    for key, row in expected.items():
        close = [pytest.approx(x, rel=1e-7, abs=1e-10) if isinstance(x, float) else x for x in row]
        assert found[key] == close, key


def test_tidy_has_the_same_columns_and_no_two_rows_alike(case):
    tidy = case.result.tidy()

    assert tidy.columns[: len(COLUMNS)] == COLUMNS
    assert not tidy.drop(NUMBERS).is_duplicated().any()
    assert set(tidy["group"]) == {None, "qq_north", "qq_south"}
    assert set(tidy["by"]) == {None, "qq_site"}
    assert set(tidy["sample"]) == {"data"}
    assert "auc" in tidy["measure"]
    assert ((tidy["low"] <= tidy["value"]) & (tidy["value"] <= tidy["high"])).all()
    assert tidy.filter(pl.col("against").is_not_null())["p_value"].null_count() == 0


def test_subgroups_leave_the_result_of_all_rows_as_it_is(case):
    overall = numbers(case.result.tidy().filter(pl.col("group").is_null()))
    if case.name == "compare_groups":
        alone = rw.analyze(*case.columns, data=case.rows, **case.options).tidy()
        assert_same(overall, {key: row for key, row in numbers(alone).items() if key in overall})
    else:
        assert_same(overall, numbers(case.run(case.rows).tidy()))


def test_a_group_is_the_same_analysis_of_its_own_rows(case):
    group = case.result.groups["qq_south"]
    found = numbers(group.tidy())

    assert type(group) is type(case.result)
    assert list(case.result.groups) == ["qq_north", "qq_south"]
    assert group.to_dict()["record"]["version"] == rw.__version__
    assert repr(group)
    assert_same(found, numbers(case.result.tidy().filter(pl.col("group") == "qq_south")))
    # A model is fitted once, and one score has no comparison without groups.
    if case.name not in ("fit", "compare_groups"):
        own = case.rows.filter(pl.col("qq_site") == "qq_south")
        assert_same(found, numbers(case.run(own).tidy()))


def test_thin_groups_and_rows_without_a_group_are_named_and_kept(case):
    first = pl.col("qq_case") if case.name == "readers" else pl.int_range(pl.len())
    site = pl.when(first == 0).then(pl.lit("qq_tiny")).when(first > 40).then("qq_site")
    result = case.run(case.rows.with_columns(qq_site=site), by="qq_site")
    overall = (x.tidy().filter(pl.col("group").is_null()) for x in (result, case.result))

    assert_same(*map(numbers, overall))
    assert "qq_tiny" not in result.groups
    assert len(result.groups) == 3
    assert any("qq_tiny" in note for note in result.notes)


def test_metrics_are_the_values_of_tidy_under_names_that_mlflow_takes(case):
    metrics = case.result.metrics()

    assert all(re.fullmatch(r"\w[\w.-]{0,249}", name) for name in metrics)
    assert {type(value) for value in metrics.values()} == {float}
    assert set(case.result.tidy()["value"]) <= set(metrics.values())


def test_the_record_has_versions_options_and_inputs(case):
    record = json.loads(json.dumps(case.result.to_dict(), allow_nan=False))["record"]
    digest = hashlib.sha256(case.path.read_bytes()).hexdigest()
    by_hand = case.run(case.rows, by="qq_site").to_dict()["record"]

    assert record["version"] == rw.__version__
    assert record["libraries"]["numpy"] == np.__version__
    assert record["inputs"] == [{"name": "rows.csv", "rows": len(case.rows), "sha256": digest}]
    assert record["options"].items() >= {"level": 0.95, "method": "auto", "by": "qq_site"}.items()
    assert by_hand == record | {"inputs": [{"name": "data", "rows": len(case.rows)}]}


def printed(result):
    """Return all the words of a report but its notes, which speak of the data as they are."""
    document, worded = result.to_document(), ("label", "rows", "boxes")
    figures = [
        (x.title, x.caption, x.x, x.y, [getattr(y, key, "") for y in x.layers for key in worded])
        for figure in document.figures()
        for x in (figure, *figure.below)
    ]
    parts = (document.title, document.findings, document.methods, document.sections)
    return repr((*parts, document.supplement, figures))


def test_names_replace_every_column_and_label_in_print_and_nowhere_else(case):
    names = {raw: raw[3:].title() + " zz" for raw in RAW.findall(printed(case.result))}
    result = case.run(case.rows, by="qq_site", names=names)

    assert {"qq_site", "qq_north"} <= names.keys()
    assert RAW.findall(printed(result)) == []
    assert RAW.findall(printed(result.groups["qq_north"])) == []
    assert result.tidy().equals(case.result.tidy())
    with pytest.raises(rw.InputError, match="names has 'nothing'"):
        case.run(case.rows, by="qq_site", names={"nothing": "Nothing"})


def test_a_report_has_results_methods_and_the_groups(case):
    document = case.result.to_document()

    assert re.search(r"0\.\d{3}", " ".join(document.findings))
    assert "qq_south" in to_text(document)
    assert "qq_site" in " ".join(document.methods)
    assert document.references
    assert any(figure.name.startswith("forest") for figure in document.figures())


def test_csv_is_tidy_and_markdown_has_its_figures_beside_it(case, tmp_path):
    case.result.save(tmp_path / "x.csv")
    rows = list(csv.DictReader((tmp_path / "x.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [float(row["value"]) for row in rows] == case.result.tidy()["value"].to_list()

    case.result.save(tmp_path / "x.md")
    pictures = re.findall(r"!\[.*?\]\((.*?)\)", (tmp_path / "x.md").read_text(encoding="utf-8"))
    assert pictures
    assert all((tmp_path / name).is_file() for name in pictures)


def test_a_result_is_immutable_and_pickles(case):
    with pytest.raises(FrozenInstanceError):
        case.result.provenance = None
    assert pickle.loads(pickle.dumps(case.result)).tidy().equals(case.result.tidy())


def test_the_textbook_method_has_no_guard(case):
    found = case.run(case.rows, by="qq_site", method="textbook").tidy()

    assert not found["method"].str.contains("+", literal=True).any()
    assert found["low"].to_list() != case.result.tidy()["low"].to_list()


def test_the_command_that_a_report_prints_gives_the_same_result(case, cli):
    result = case.run(case.path, by="qq_site", names={"qq_site": "Site"})
    found = cli(*shlex.split(result.provenance.command)[1:], "--json").json

    assert found.pop("record")["options"]["names"] == {"qq_site": "Site"}
    assert found == {key: value for key, value in result.to_dict().items() if key != "record"}
