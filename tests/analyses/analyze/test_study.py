"""`analyze`, and the commands."""

import csv
import json
import pickle
import re
import shlex
import subprocess
import sys

import brute
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocwise as rw

EXTRAS = "--band --binormal --net-benefit --precision-recall --grey-zone 0.9,0.8 "
EXTRAS += "--partial-specificity 0.8,1 --prevalence 0.2 --level 0.9 --resamples 100 --seed 3"


@pytest.fixture
def table(tmp_path):
    truth, score = brute.normal_sample(60, 90, 1.2)
    rng = np.random.default_rng(1)
    frame = pl.DataFrame(
        {
            "outcome": np.where(truth, "died", "lived"),
            "risk": 1 / (1 + np.exp(-score)),
            "albumin g/L": [None, *(40 - score - rng.normal(size=150)).round(1)[1:].tolist()],
            "grade": np.array(["low", "mid, or so", "high"])[np.digitize(score, [0, 1])],
            "site": rng.choice(["A", "B", "C"], 150),
            "w": rng.integers(1, 4, 150),
        }
    )
    frame.write_csv(tmp_path / "my study.csv")
    return tmp_path / "my study.csv"


@pytest.fixture
def analyze(cli, table):
    return lambda options, command="analyze": cli(
        command, table, "--truth", "outcome", "--positive", "died", *shlex.split(options)
    )


def test_text_says_what_was_analysed(analyze, table):
    curve = rw.roc(
        "outcome", "albumin g/L", data=table, positive="died", direction="lower", missing="drop"
    )
    run = analyze("--score 'albumin g/L' --direction lower")
    assert (run.status, run.err) == (0, "")
    expected = ["59 (39.6%) were positive (outcome: died)", "90 negative (outcome: lived)"]
    expected += ["Of 150 subjects, 1 was excluded", "albumin g/L <=", "DeLong"]
    expected += ["Hanley-McNeil", f"{curve.auc:.3f} ({curve.interval().low:.3f} to", "AUC = 0.5"]
    expected += [
        curve.best().printed_rule(),
        "optimism",
        "Dropped 1 row where albumin g/L is missing (row 2)",
    ]
    assert [text for text in expected if text not in " ".join(run.out.split())] == []


def test_json_has_the_fixed_shape(analyze, table):
    found = analyze("--score risk --cutoff 0.5 --json").json
    (curve,), expected = found["curves"], rw.roc("outcome", "risk", data=table, positive="died")
    assert (curve["score"], curve["group"], curve["n_positive"], curve["n_dropped"]) == (
        "risk",
        None,
        60,
        0,
    )
    assert curve["auc"] == expected.interval().to_dict()
    assert curve["operating_point"] == expected.at(0.5).to_dict()
    assert found["comparison"] is curve["validation"] is curve["average_precision"] is None


@pytest.mark.parametrize(
    "options",
    [
        f"--score risk {EXTRAS}",
        "--score risk --score 'albumin g/L' --direction 'albumin g/L=lower' --by site",
        "--score grade --score-order low --score-order 'mid, or so' --score-order high",
        "--score w --cutoff 2 --no-precision-recall",
        "--score risk --cluster w --sample-weight w --method bootstrap --min-sensitivity 0.9",
    ],
)
def test_a_report_names_the_command_and_code_that_reproduce_it(options, analyze, cli, monkeypatch):
    from rocwise.cli import output

    studies = []
    monkeypatch.setattr(output, "emit", lambda _, study, outputs: studies.append(study))
    assert analyze(options).status == 0
    call = studies[0].to_document().provenance
    assert cli(*shlex.split(call.command)[1:]).status == 0
    again = eval(call.code.splitlines()[-1], {"rw": rw})
    assert studies[0].to_dict() == studies[1].to_dict() == again.to_dict()


def test_every_extra_is_shown_and_described(analyze, tmp_path):
    run = analyze(f"--score risk {EXTRAS} --report {tmp_path / 'a.html'}")
    for text in (
        "Simultaneous band",
        "Binormal",
        "Net benefit",
        "Grey zone",
        "McClish",
        "Average precision",
    ):
        assert text in run.out
    report = (tmp_path / "a.html").read_text(encoding="utf-8")
    for text in (
        "band is simultaneous",
        "Dorfman",
        "Vickers",
        "Donner and Zou",
        "100 bootstrap resamples (seed 3)",
    ):
        assert text in report


def test_groups_and_scores_are_compared(analyze):
    one = analyze("--score risk --by site --json").json
    assert [each["group"] for each in one["curves"]] == ["A", "B", "C"]
    alone = analyze("--score risk --by site --cutoff youden --json", "compare").json
    assert one["comparison"]["pairs"] == alone["pairs"]
    two = analyze("--score risk --score w --by site --json").json
    assert len(two["curves"]) == 6
    assert (
        two["comparison"]["pairs"]
        == analyze("--score risk --score w --json", "compare").json["pairs"]
    )
    assert list(two["group_comparisons"]) == ["risk", "w"]


def test_optimism_and_precision_appear_where_they_matter():
    def report(m, n, **options):
        return rw.analyze(*brute.normal_sample(m, n), resamples=20, **options).curves[0]

    assert report(1999, 2500).validation is not None
    assert report(2000, 2500).validation is None
    assert report(2000, 2500, validate=True).validation is not None
    assert report(99, 901).average_precision is not None
    assert report(100, 900).average_precision is None


def test_table_and_plot(analyze, tmp_path):
    run = analyze(
        f"--score risk --score w --table {tmp_path / 't.csv'} --plot {tmp_path / 'p.png'}"
    )
    assert run.status == 0
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 150 + 3
    assert (rows[-1]["score"], float(rows[-1]["cutoff"]), rows[-1]["tp"]) == ("w", 1, "60")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_no_output_replaces_the_input(analyze, table):
    before = table.read_bytes()
    assert analyze(f"--score risk --table '{table}'").status == 2
    assert table.read_bytes() == before


def test_gate(analyze):
    def status(first, second):
        return analyze(f"--score {first} --score {second} --margin 0.01 --gate", "compare").status

    assert [status("risk", "risk"), status("risk", "w"), status("w", "risk")] == [0, 0, 1]
    unsure = analyze(
        "--score 'albumin g/L' --score risk --direction lower --direction higher "
        "--margin 0.06 --gate",
        "compare",
    )
    assert (unsure.status, "inconclusive" in unsure.err) == (1, True)
    assert analyze("--score risk --score w --gate", "compare").status == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "rocwise columns"),
        ("--score rsk", "Did you mean 'risk'"),
        ("--score grade", "--score-order"),
        ("--score risk --cutoff best", "youden, closest"),
        ("--score risk --cutoff 0.5 --min-sensitivity 0.9", "one is given"),
        ("--score risk --level 95", "write 0.95"),
        ("--score risk --grey-zone 0.9", "two numbers"),
        ("--score risk --band --cluster site", "cannot honour --cluster"),
        ("--score risk --positive-counts w --negative-counts w", "no use for --truth"),
    ],
)
def test_bad_input_exits_2(analyze, options, message):
    run = analyze(options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_interval_and_confusion(cli):
    options = ("interval", "--auc", 0.889515, "--n-positive", 527, "--n-negative", 279)
    assert "0.867767 to 0.911263" in cli(*options).out
    assert cli(*options, "--json").json["low"] == pytest.approx(0.867767, abs=1e-6)
    table = cli("confusion", "--tp", 221, "--fp", 114, "--fn", 58, "--tn", 413, "--json").json
    assert (table["sensitivity"]["value"], table["ppv"]["value"]) == (221 / 279, 221 / 335)


def test_multiclass_command(cli, table):
    scores = ("--score", "A=risk", "--score", "B=w", "--score", "C=albumin g/L")
    found = cli(
        "multiclass", table, "--truth", "site", *scores, "--average", "macro", "--json"
    ).json
    assert found["auc"]["value"] == pytest.approx(
        np.mean([c["auc"] for c in found["curves"].values()])
    )
    assert found["n_dropped"] == 1


@pytest.mark.parametrize("command", ["analyze", "compare", "multiclass", "interval", "confusion"])
def test_help_has_an_example(cli, command):
    assert f"  rocwise {command} " in cli(command, "--help").out.split("Example")[1]


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "interval --auc 0.8 --n-positive 9 --n-negative 9",
        "plan width --auc 0.7 --width 0.05",
    ],
)
def test_light_commands_load_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "rocwise", *arguments.split()]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in loaded
    heavy = ("polars", "scipy", "matplotlib", "sklearn", "numpy.random")
    assert [name for name in heavy if name in loaded] == []


def test_every_result_prints_pickles_and_is_strict_json():
    truth, score = brute.normal_sample(20, 30)
    score = 1 / (1 + np.exp(-score))
    curve = rw.roc(truth, pl.Series("<u>", score))
    results = [curve, curve.interval(), curve.test(), curve.best(), curve.band(), curve.binormal()]
    results += [curve.validate_best(resamples=50), curve.net_benefit(), curve.precision_recall()]
    results += [curve.grey_zone(min_sensitivity=0.9, min_specificity=0.9), rw.analyze(truth, score)]
    results += [rw.multiclass(truth, {1: score, 0: -score}), curve.partial_auc(sensitivity=(0, 1))]
    results += [found := rw.compare(truth, {"a": score, "b": -score}), found.pairs[0]]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == copy.to_dict()
        assert str(copy) == str(result) != ""
        assert "<table" in result._repr_html_()
        assert "<u>" not in result._repr_html_()
        assert not hasattr(result, "to_frame") or len(result.to_frame())


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(
            st.booleans(),
            st.sampled_from([-np.inf, 0, 1e-300, 1, 2, 1e300, np.inf]) | st.floats(-9, 9),
            st.integers(1, 3),
        ),
        max_size=25,
    ),
    st.sampled_from([None, "by", "cluster", "sample_weight", "frequency"]),
)
def test_any_small_table_gives_a_study_with_figures(rows, option):
    truth, score, extra = zip((True, 1.0, 1), (False, 0.0, 1), *rows, strict=True)
    options = {option: extra} if option else {}
    study = rw.analyze(
        truth, {"a": score, "b": extra}, resamples=20, precision_recall=True, **options
    )
    document = study.to_document()
    assert "nan" not in str(study)
    assert json.dumps(study.to_dict(), allow_nan=False)
    for figure in document.figures():
        assert figure.x.limits is None or -np.inf < figure.x.limits[0] < figure.x.limits[1] < np.inf
    for report, table in zip(
        (*study.all_rows, *study.curves), document.cutoff_tables(8), strict=True
    ):
        assert len(table.positions) <= 8
        point, row = report.reported, {x: y[table.chosen] for x, y in table.columns.items()}
        assert report.group is not None or row["cutoff"] == point.cutoff
        # The cutoff of all rows may call nobody in a group, and the slider has no such row.
        if point.tp + point.fp:
            assert (row["tp"], row["fp"]) == pytest.approx((point.tp, point.fp))
            assert table.printed()[table.chosen] == point.printed_cutoff


def test_a_minimum_shows_the_curve_there():
    truth, score = brute.normal_sample(80, 120)
    curve = rw.roc(truth, score)
    study = rw.analyze(truth, score, min_specificity=0.9, grey_zone=(0.85, 0.95))
    (report,) = study.curves
    assert report.operating_point.sensitivity_at == curve.sensitivity_at(0.9)
    assert report.grey_zone.rule_out.specificity_at == curve.specificity_at(0.85)
    for text in ("Sensitivity at 90% spec", "Specificity at 85% sens", "Sensitivity at 95% spec"):
        assert text in str(study)
    methods = " ".join(study.to_document().methods)
    for text in ("order statistics", "sensitivity at least 0.85", "specificity at least 0.95"):
        assert text in methods
    many = rw.analyze(truth, {f"s{each}": score + each for each in range(13)}, min_sensitivity=0.8)
    (table,) = many.to_document().sections[1].blocks
    column = table.headings.index("Specificity at 80% sensitivity")
    assert [row[column].value for row in table.rows] == [curve.specificity_at(0.8).value] * 13


def test_methods_name_detection_limits_and_the_order_of_categories(tmp_path):
    (tmp_path / "a.csv").write_text("y,s,g\n0,<0.08,lo\n0,0.2,hi\n1,0.1,mid\n1,>5,hi\n")
    order = {"g": ["lo", "mid", "hi"]}
    study = rw.analyze("y", ["s", "g"], data=tmp_path / "a.csv", score_order=order)
    methods = " ".join(study.to_document().methods)
    assert re.search(r"\(<0.08\)[^.]* below .*\(>5\)[^.]* above", methods)
    assert re.search("lowest first: .?lo.*mid.*hi", methods)


@pytest.mark.parametrize("option", ["cluster", "sample_weight"])
def test_the_calculator_is_only_for_independent_rows(option):
    sample = brute.normal_sample(20, 20)
    assert rw.analyze(*sample).to_document().calculator is not None
    assert rw.analyze(*sample, **{option: 1 + np.arange(40) % 9}).to_document().calculator is None


@pytest.mark.parametrize("given", [{"seed": 0}, {"resamples": 100}])
def test_options_of_resampling_are_refused_where_nothing_is_resampled(given):
    small, large = brute.normal_sample(20, 20), brute.normal_sample(2000, 2000)
    for call in (
        lambda: rw.roc(*small).interval(**given),
        lambda: rw.analyze(*small, cutoff=0.5, **given),
        lambda: rw.analyze(*small, validate=False, **given),
    ):
        with pytest.raises(rw.InputError, match=f"{next(iter(given))} has no effect"):
            call()
    assert rw.analyze(*small, **given).to_document().provenance.seed == 0
    assert "had no use" in rw.analyze(*large, **given).notes[0]
    assert rw.analyze(*large).to_document().provenance.seed is None


def test_a_note_names_its_score_even_if_the_name_occurs_in_its_words():
    scores = {"cell": range(12), "other": [0, 0, 1, 0, 0, 1, 1, 1, 0, 1, 1, 1]}
    notes = rw.analyze([0] * 6 + [1] * 6, {k: list(v) for k, v in scores.items()}).notes
    assert any(note.startswith("cell: A cell is zero") for note in notes)
    assert any(note.startswith("other: the score has only two values") for note in notes)
