import dataclasses
import hashlib
import html
import re

import numpy as np
import openpyxl
from render.samples import cutoff_table, roc_figure, study

import rocwise as rw
from rocwise.core.notes import Caution
from rocwise.document import Interval, Line, Provenance, Section, Table
from rocwise.render.html import to_fragment, to_report
from rocwise.render.terminal import to_text

MARKUP = '</script><img src=x onerror="alert(1)">'


def test_a_report_holds_the_whole_document_and_names_no_other_file():
    report = to_report(study())
    for text in ("12,345", "0.890 (0.868 to 0.911)", "&lt;0.0001", "A note on crp.", "seed 7"):
        assert text in report
    assert "We studied crp. Intervals follow DeLong et al. (1988)." in report
    assert "rocwise analyze --score crp" in report
    addresses = re.findall(r'(?:src|href)="([^"]*)"', report)
    assert [address[:11] for address in addresses] == ["data:image/"] * 2


def test_a_label_is_text_in_reports_and_notebooks():
    for page in (to_report(study(MARKUP)), to_fragment(study(MARKUP))):
        assert "<img src=x" not in page
        assert f"ROC analysis of {MARKUP}" in html.unescape(page)


def test_every_screen_leads_with_warnings_then_the_main_table_and_the_paragraphs():
    document = study(
        sections=[
            Section("", ["Who."], background=True),
            Section("", ["Main."]),
            Section("", ["Later."]),
        ],
        findings=["Found."],
        notes=["Aside.", Caution("Wrong `by`.")],
        methods=["How."],
        figures=lambda: [roc_figure()],
    ).respelled({})
    order = ["Wrong by.", "Main.", "<img", "Found.", "Who.", "Later.", "Aside.", "How."]
    for page in (to_fragment(document), to_report(document).partition("<main>")[2]):
        assert re.findall("|".join(map(re.escape, order)), page) == order
    text = to_text(document)
    printed = re.findall("|".join(map(re.escape, order)), text)
    assert printed == ["Wrong by.", "Main.", "Found.", "Later.", "Aside."]
    assert text.endswith('save("report.html")')


def test_a_likely_missing_code_is_a_warning_and_the_input_is_named(tmp_path):
    content = "\n".join(
        ["ill,crp", "1,999", "0,999", *(f"{x % 2},{x}" for x in range(40))]
    ).encode()
    (tmp_path / "rows.csv").write_bytes(content)
    page = to_report(rw.analyze("ill", "crp", data=tmp_path / "rows.csv").to_document())
    assert "has 999 more than once" in page.partition('class="warnings"')[2].partition("</ul>")[0]
    assert f"rows.csv, 42 rows, SHA-256 {hashlib.sha256(content).hexdigest()}" in page


def test_a_notebook_fragment_without_findings_draws_nothing():
    def refuse(*_):
        raise AssertionError

    assert "0.890 (0.868" in to_fragment(study(figures=refuse, cutoff_tables=refuse))


def test_a_report_of_a_huge_study_stays_under_2_mb_and_says_what_it_left_out():
    name = '"&標' * 300
    row = [name, *[Interval(0.7, 0.6, 0.8)] * 100]
    noise = np.random.default_rng(0).random((2, 3000))
    busy = dataclasses.replace(roc_figure(), layers=[Line(*noise)])
    report = to_report(
        study(
            sections=[Section(name, [Table([name] * 101, [row] * 1000)])] * 1000,
            notes=[name] * 1000,
            methods=[name] * 1000,
            references=[name] * 1000,
            figures=lambda: [busy] * 1000,
            cutoff_tables=lambda most: [cutoff_table(name, most)] * 1000,
            provenance=Provenance('"' * 8000, name * 1000),
        )
    )
    assert len(report.encode()) < 2_000_000
    for left_out in ("1,000 rows", "101 columns", "more sections", "more notes", "1,000 figures"):
        assert left_out in report
    assert "of 1,000 curves" in report


def test_a_table_of_a_thousand_groups_is_shown_whole():
    rows = [[f"site {index}", 20, 30, Interval(0.7, 0.6, 0.8)] for index in range(1000)]
    table = Table(["Group", "Positives", "Negatives", "AUC"], rows)
    assert "site 999" in to_fragment(study(sections=[Section("", [table])]))


def test_every_dropped_row_is_listed_in_the_report_and_the_workbook(tmp_path):
    cells = [f"{row % 2},{'' if row % 3 == 0 else row}" for row in range(2, 62)]
    (tmp_path / "rows.csv").write_text("\n".join(["ill,crp", *cells]))
    result = rw.analyze("ill", "crp", data=tmp_path / "rows.csv", missing="drop")
    assert ", ".join(map(str, range(3, 62, 3))) in to_report(result.to_document())
    result.save(tmp_path / "report.xlsx")
    listed = list(openpyxl.load_workbook(tmp_path / "report.xlsx")["Dropped rows"].values)
    assert listed[1:] == [(row, "crp is missing") for row in range(3, 62, 3)]


def test_past_twelve_curves_what_was_asked_for_is_still_shown():
    rows = np.arange(13 * 20)
    given = {"truth": rows % 2, "scores": {"x": rows % 7 + rows % 2}, "by": rows // 20}
    plain, asked = (
        to_fragment(rw.analyze(**given, **options).to_document())
        for options in ({}, {"partial_specificity": (0.8, 1), "prevalence": 0.05})
    )
    # Raw and standardised, for all rows and for each group.
    assert asked.count('<th scope="row">Partial AUC') == 28
    assert "Predictive values are at a prevalence of 5%" in asked
    assert "Partial AUC" not in plain
