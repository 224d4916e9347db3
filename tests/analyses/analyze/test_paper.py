"""A whole accuracy paper: cutoffs by score, a test table, subgroups, names and the report."""

import io
import json
import pickle
import re
import shlex

import docx
import numpy as np
import openpyxl
import polars as pl
import pytest

import rocwise as rw

SCORES = ["crp", "pct", "albumin"]
LOWER = {"direction": {"albumin": "lower"}}
NAMES = {"crp": "CRP (mg/L)", "pct": "Procalcitonin (PCT)", "sex": "Sex", "F": "Women"}


def patients(seed, size=160):
    """Synthetic patients."""
    rng = np.random.default_rng(seed)
    ill = rng.random(size) < 0.4
    return pl.DataFrame(
        {
            "ill": ill.astype(int),
            "crp": rng.lognormal(3 + ill).round(1),
            "pct": rng.lognormal(ill - 1.0).round(3),
            "albumin": rng.normal(40 - 3 * ill, 4).round(1),
            "sex": rng.choice(["F", "M"], size),
            "site": rng.choice(["A", "B", "C"], size),
            "smoker": rng.integers(2, size=size),
        }
    )


FIRST, SECOND = patients(1), patients(2, 120)


def counts(point):
    return point.tp, point.fp, point.fn, point.tn


def by_hand(rows, score, cutoff):
    values, ill = rows[score].to_numpy(), rows["ill"].to_numpy() == 1
    called = values <= cutoff if score == "albumin" else values >= cutoff
    return tuple(int((a & b).sum()) for a in (called, ~called) for b in (ill, ~ill))


def test_each_score_has_its_own_cutoff_or_rule():
    cutoffs = {"crp": 50, "pct": "closest"}
    crp, pct, albumin = rw.analyze("ill", SCORES, data=FIRST, cutoff=cutoffs, **LOWER).curves
    assert counts(crp.operating_point) == by_hand(FIRST, "crp", 50)
    assert pct.operating_point.cutoff == pct.roc.best("closest").cutoff
    assert albumin.operating_point.cutoff == albumin.roc.best().cutoff
    assert (crp.validation, bool(pct.validation)) == (None, True)


def test_one_number_must_lie_in_the_range_of_every_score():
    with pytest.raises(rw.InputError, match=r"50 for every score.*outside the range of pct"):
        rw.analyze("ill", ["crp", "pct"], data=FIRST, cutoff=50)
    with pytest.raises(rw.InputError, match="outside the range of pct"):
        rw.analyze("ill", ["crp", "pct"], data=FIRST, edges=[3, 50])
    assert rw.analyze("ill", ["crp", "pct"], data=FIRST, cutoff=FIRST["pct"].max())
    for scores, cutoff in (("pct", 50), (["crp", "pct"], {"pct": 50})):
        assert "outside the range of pct" in str(
            rw.analyze("ill", scores, data=FIRST, cutoff=cutoff).notes
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": {"cpr": 1}}, "cutoff names 'cpr', but the scores are"),
        ({"edges": {"cpr": [1]}}, "edges names 'cpr'"),
        ({"cutoff": {"crp": 9, "pct": 1}, "min_sensitivity": 0.9}, "one is given"),
        ({"likelihood_ratios": True}, "need edges"),
        ({"names": {"sex": "Sex"}}, "in use are 'crp', 'pct', 'ill'"),
        ({"names": {"crp": "X", "pct": "X"}}, "two columns 'X'"),
        ({"names": {"1": "ill"}, "by": "smoker"}, "Write 'ill:1' or 'smoker:1'"),
        ({"names": ["CRP"]}, "maps a column"),
        ({"test": SECOND.drop("pct")}, "In the test table: There is no column 'pct'"),
        ({"test": FIRST}, "more than chance explains"),
        ({"test": FIRST[:60]}, "more than chance explains"),
        ({"test": SECOND, "cluster": "site"}, "share 3 values of site"),
        ({"test": SECOND, "test_sheet": "two"}, "needs a workbook"),
        ({"test": SECOND, "seed": 1}, "seed has no effect"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.analyze("ill", ["crp", "pct"], data=FIRST, **options)


def test_cutoffs_are_chosen_on_one_table_and_judged_on_the_other():
    options = {"grey_zone": (0.9, 0.9), "by": "sex", **LOWER}
    study = rw.analyze("ill", SCORES, data=FIRST, test=SECOND, **options)
    alone = rw.analyze("ill", SCORES, data=FIRST, validate=False, **options)
    assert [x.operating_point for x in study.curves] == [x.operating_point for x in alone.curves]
    overall = {each.score: each.operating_point.cutoff for each in study.all_rows}
    for report in (*study.all_rows, *study.curves):
        rows = SECOND.filter(sex=report.group) if report.group else SECOND
        found, score = report.held_out, report.score
        assert counts(found.operating_point) == by_hand(rows, score, report.operating_point.cutoff)
        assert counts(found.grey_zone.rule_in) == by_hand(
            rows, score, report.grey_zone.rule_in.cutoff
        )
        direction = report.roc.direction
        assert found.auc == rw.roc("ill", score, data=rows, direction=direction).interval()
        if report.group:
            assert counts(found.at_overall_cutoff) == by_hand(rows, score, overall[score])
    compared = rw.compare("ill", SCORES, data=SECOND, cutoff=overall, **LOWER)
    assert study.held_out_comparison.pairs == compared.pairs
    copy = pickle.loads(pickle.dumps(study))
    assert json.dumps(copy.to_dict(), allow_nan=False) == json.dumps(study.to_dict())


def test_arrays_are_judged_on_arrays():
    first, second = ((x["ill"].to_numpy(), x["crp"].to_numpy()) for x in (FIRST, SECOND))
    (report,) = rw.analyze(*first, test=second).curves
    assert counts(report.held_out.operating_point) == by_hand(SECOND, "crp", report.cutoff)


@pytest.mark.parametrize("rows", [FIRST, FIRST.lazy()], ids=["memory", "lazy"])
def test_each_column_of_by_gives_its_own_groups_at_the_common_cutoff(rows):
    study = rw.analyze("ill", "crp", data=rows, by=["sex", "site"], validate=False)
    places = [(each.by, each.group) for each in study.curves]
    assert places == [("sex", "F"), ("sex", "M"), ("site", "A"), ("site", "B"), ("site", "C")]
    assert study.summary().select("by", "group").rows() == places
    for each in study.curves:
        group = FIRST.filter(pl.col(each.by) == each.group)
        assert counts(each.at_overall_cutoff) == by_hand(group, "crp", study.all_rows[0].cutoff)
        assert each.operating_point == rw.roc("ill", "crp", data=group).best()
    (pair,) = study.group_comparisons["crp by sex"].pairs
    women, men = (each.at_overall_cutoff.specificity.value for each in study.curves[:2])
    assert pair.at_cutoff["specificity"].difference.value == pytest.approx(women - men)


def test_two_yes_no_tests_are_compared_at_their_cutoff():
    calls = {"a": FIRST["crp"] > 30, "b": FIRST["pct"] > 0.3}
    document = rw.analyze(FIRST["ill"], calls).to_document()
    (table,) = document.sections[2].blocks
    assert [row[0] for row in table.rows[::2]] == ["Sensitivity", "Specificity", "PPV", "NPV"]
    assert "in specificity" in document.findings[1]
    assert "AUC" not in document.findings[1]
    assert "AUCs were compared" not in " ".join(document.methods)


def test_a_test_table_may_spell_its_columns_and_labels_otherwise():
    options = {"data": FIRST, "by": "sex", "names": {"F": "Women", "sex": "Sex"}}
    respelled = SECOND.with_columns(pl.col("sex").str.to_lowercase()).rename(str.upper)
    expected, found = (rw.analyze("ill", "crp", test=x, **options) for x in (SECOND, respelled))
    assert [x.held_out.operating_point for x in found.curves] == [
        x.held_out.operating_point for x in expected.curves
    ]
    assert str(found) == str(expected)


def test_other_classes_or_groups_in_a_test_table_are_pointed_out():
    first = FIRST.with_columns(pl.col("ill").replace_strict({1: "ill", 0: "well"}))
    second = SECOND.with_columns(
        pl.col("ill").replace_strict({1: "ill", 0: "unknown"}), pl.col("sex").replace("F", "W")
    )
    notes = rw.analyze("ill", "crp", data=first, test=second, positive="ill", by="sex").notes
    assert "negative class is 'unknown' in the test table, but 'well'" in notes[0]
    assert notes[1] == "Only the test table has sex = W."


@pytest.fixture(scope="module")
def paper():
    return rw.analyze(
        "ill",
        SCORES,
        data=FIRST.with_columns(crp=pl.when(pl.int_range(160) > 2).then("crp")),
        test=SECOND,
        by=["sex", "site"],
        names=NAMES,
        grey_zone=(0.9, 0.9),
        edges={"crp": [10, 50]},
        partial_specificity=(0.8, 1),
        precision_recall=True,
        missing="drop",
        **LOWER,
    )


def test_the_word_file_leads_with_the_manuscript_and_is_short(paper, tmp_path):
    paper.save(tmp_path / "a.docx")
    file = docx.Document(tmp_path / "a.docx")
    assert (len(file.tables), len(file.inline_shapes) <= 5) == (7, True)
    text = "\n".join(each.text for each in file.paragraphs).split("For the authors")[0]
    order = ["Results", "Statistical methods", "Table 1. Flow", "Table 2. Diagnostic accuracy"]
    order += ["Table 3. Differences", "Table 4.", "Figure 1. ROC", "Supplement", "Table S1. Grey"]
    places = [text.index(each) for each in order]
    assert places == sorted(places)
    text += " ".join(cell.text for table in file.tables for row in table.rows for cell in row.cells)
    assert not re.findall(r"\b(crp|pct|sex|F)\b|--|\w_\w|reference standard was", text)
    crp, pct, _ = paper.all_rows
    sensitivity = crp.held_out.operating_point.sensitivity
    for phrase in (
        "of 160 subjects, 3 were excluded because CRP was missing",
        f"CRP ≥ 27 mg/L had a sensitivity of {sensitivity.value:.3f}",
        f"Procalcitonin (PCT) ≥ {pct.operating_point.printed_cutoff} had",
        f"The AUC was {crp.held_out.auc.value:.3f}",
        f"ruling out below {crp.grey_zone.rule_out.printed_cutoff} mg/L",
        f"Rule out if below {crp.grey_zone.rule_out.printed_cutoff} ",
        "Rule out if above",
        "Women minus M",
    ):
        assert phrase in text


def test_the_terminal_and_html_lead_with_the_accuracy(paper, tmp_path):
    paper.save(tmp_path / "a.html")
    headings = ["Diagnostic accuracy", "Results", "Flow of subjects", "Differences between tests"]
    headings += ["Accuracy in subgroups of the validation set", "Supplement", "Methods"]
    in_html = re.findall("<h2>(.*?)</h2>", (tmp_path / "a.html").read_text(encoding="utf-8"))
    assert [line for line in in_html if line in headings] == headings
    in_terminal = [line for line in str(paper).splitlines() if line in headings]
    assert in_terminal[:4] == [*headings[:2], *headings[3:5]]


def test_the_workbook_keeps_what_the_report_leaves_out(paper):
    from rocwise.render.workbook import workbook_bytes

    sheet = openpyxl.load_workbook(io.BytesIO(workbook_bytes(paper.to_document())))["Summary"]
    numbers = {round(x, 12) for row in sheet.values for x in row if isinstance(x, float)}
    assert round(paper.all_rows[0].held_out.operating_point.odds_ratio.low, 12) in numbers
    assert "Odds ratio" not in str(paper)
    assert "Accuracy in subgroups of the derivation set" in {row[0] for row in sheet.values}
    assert round(paper.curves[0].at_overall_cutoff.sensitivity.low, 12) in numbers


def test_the_methods_are_paragraphs_and_no_p_value_is_a_power_of_ten(paper, tmp_path):
    assert paper.all_rows[0].test.p_value < 1e-4
    paper.save(tmp_path / "a.docx")
    file = docx.Document(tmp_path / "a.docx")
    texts = [each.text for each in file.paragraphs]
    methods = texts[texts.index("Statistical methods") + 1 :][:4]
    starts = ["The reference standard", "The cutoff of", "AUCs were compared", "Accuracy was also"]
    assert all(map(str.startswith, methods, starts))
    texts += [cell.text for table in file.tables for row in table.rows for cell in row.cells]
    for text in (" ".join(texts), str(paper)):
        assert "<0.0001" in text
        assert not re.search(r"\de-\d", text)


@pytest.mark.parametrize("design", [None, "frequency", "sample_weight", "cluster"])
def test_a_group_with_one_class_has_its_rate_at_the_common_cutoff(design):
    rows = FIRST.filter((pl.col("site") != "C") | (pl.col("ill") == 0))
    rows = rows.with_columns(design=pl.int_range(pl.len()) % 23 + 1)
    options = {design: "design"} if design else {}
    study = rw.analyze("ill", "crp", data=rows, by="site", cutoff=30, **options)
    group = rows.filter(site="C")
    mass = group["design"].to_numpy() if design in ("frequency", "sample_weight") else None
    expected = np.average(group["crp"].to_numpy() < 30, weights=mass)
    (found,) = study.to_dict()["one_class_groups"]
    point = found["at_overall_cutoff"]
    assert (found["group"], point["sensitivity"]) == ("C", None)
    assert point["specificity"]["value"] == pytest.approx(expected)
    assert point["specificity"]["low"] < expected < point["specificity"]["high"]
    (table,) = study.to_document().sections[-1].blocks
    (row,) = (row for row in table.rows if row[0] == "C")
    assert row[4].value == pytest.approx(expected)


def test_a_row_without_a_score_is_counted_and_named_among_the_excluded():
    rows = FIRST.with_columns(crp=pl.when(pl.int_range(160) > 4).then("crp"))
    document = rw.analyze("ill", "crp", data=rows, by="sex", missing="drop").to_document()
    assert "Of 160 subjects, 5 were excluded because crp was missing" in document.findings[0]
    assert ["Excluded because crp was missing", 5] in document.sections[0].blocks[0].rows


def test_every_figure_is_reached_by_name_and_marks_the_grey_zone(paper):
    document, zone = paper.to_document(), paper.all_rows[0].grey_zone
    names = {"roc", "roc-validation", "roc-groups", "forest", "precision-recall", "flow"}
    names |= {f"{kind}-{place}" for kind in ("distribution", "cutoffs") for place in (1, 2, 3)}
    assert {figure.name for figure in document.figures()} >= names
    for name in ("distribution-1", "cutoffs-1"):
        span = document.figure(name).layers[-1]
        assert (span.low, span.high) == (zone.rule_out.cutoff, zone.rule_in.cutoff)
    ends = next(x for x in document.figure().layers if getattr(x, "hollow", False))
    assert ends.y.tolist() == [zone.rule_in.sensitivity.value, zone.rule_out.sensitivity.value]


def test_the_flow_chart_accounts_for_everyone(paper):
    document = paper.to_document()
    first, second = document.figure("flow"), *document.figure("flow").below
    lines = [line for box in first.layers[0].boxes for line in box.lines]
    tp, fp, fn, tn = by_hand(FIRST[3:], "crp", cutoff := 27)
    assert lines[:3] == ["Derivation set (n = 160)", "Excluded (n = 3)", "CRP was missing: 3"]
    assert {f"CRP >= {cutoff:g} mg/L: {a} / {b}" for a, b in ((tp, fn), (fp, tn))} < set(lines)
    assert second.layers[0].boxes[0].lines == ["Validation set (n = 120)"]
    assert len(paper.plot(figure="flow").figure.axes) == 2


def test_one_command_gives_the_paper_and_its_own_command_repeats_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FIRST.write_csv("a.csv")
    SECOND.write_csv("b.csv")
    command = (
        "analyze a.csv --truth ill --score crp --score pct --cutoff crp=50 --cutoff pct=f1 "
        "--by sex --by site --test b.csv --edges crp=10,50 --name 'crp=CRP (mg/L)' "
        "--name ill:1=sepsis"
    )
    found = cli(*shlex.split(command), "--json", "--report", "a.docx").json
    assert (
        found["all_rows"][0]["held_out"]["operating_point"]["tp"] == by_hand(SECOND, "crp", 50)[0]
    )
    assert found["all_rows"][0]["likelihood_ratios"]["edges"] == [10, 50]
    again, code = (each.text for each in docx.Document("a.docx").paragraphs[-2:])
    assert cli(*shlex.split(again)[1:], "--json").json == found
    assert eval(code.splitlines()[-1], {"rw": rw}).to_dict() == found
    assert cli(*shlex.split(command), "--table", "b.csv").status == 2
    assert "once for each" in cli(*shlex.split(command), "--name", "pct").err
