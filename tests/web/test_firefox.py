"""The job of the guide, in Firefox."""

import zipfile

import docx
import polars as pl
from render.samples import program
from web import firefox
from web.using import interval_text, write_workbook

import rocwise as rw

RULE = "document.querySelector('.rule b').textContent"


def test_a_workbook_becomes_a_word_report(address, tmp_path):
    markers = pl.read_csv(rw.example("markers"))
    book = write_workbook(tmp_path / "markers.xlsx", {"All": [markers.columns, *markers.rows()]})
    with firefox.start(program("firefox-esr", "firefox"), tmp_path) as tab:
        tab.open(address)
        tab.choose_file("#file", book)
        for value in ("sepsis", "procalcitonin", "crp", "albumin"):
            tab.click(f"input[value={value}]")
        tab.value("document.querySelector('[data-name=direction] label:last-child select').focus()")
        tab.press("l")
        tab.click("#analysis .primary")
        for curve in rw.analyze(data=book, **rw.EXAMPLES["markers"].arguments).curves:
            tab.expect(".result", interval_text(curve.auc.to_dict()))
        firefox.eventually(lambda: tab.value("document.querySelector('.results img').naturalWidth"))

        tab.click(".result button", "Copy table")
        tab.expect(".result button", "Copied")
        tab.click(".downloads a", "Word")
        report = tmp_path / "markers-report.docx"
        firefox.eventually(lambda: zipfile.is_zipfile(report))
        assert docx.Document(report).tables

        tab.click(".tabs button", "Explore")
        before = tab.value(RULE)
        tab.press(firefox.ARROW_RIGHT)
        assert tab.value(RULE) != before
