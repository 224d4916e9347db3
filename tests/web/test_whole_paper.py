"""A whole accuracy paper from the page."""

import json

import docx
import polars as pl
from playwright.sync_api import expect
from web.using import analyse, choose, download, field, more_options, tick

import rocwise as rw

SCORES = ["wfns", "s100b", "ndka"]
NAMES = {"s100b": "S100B (µg/L)", "gender": "Sex", "outcome:Poor": "poor outcome"}


def contents(file):
    tables = [[cell.text for row in table.rows for cell in row.cells] for table in file.tables]
    assert tables
    return tables, len(file.inline_shapes)


def test_the_asah_paper_comes_from_the_page(page, reference, tmp_path):
    rows = pl.read_csv(reference.data("asah.csv"))
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    rows[::2].write_csv(first)
    rows[1::2].write_csv(second)
    choose(page, first)
    field(page, "truth").get_by_role("combobox").select_option("outcome")
    tick(page, "positive", "Poor")
    for score in SCORES:
        tick(page, "scores", score)
    field(page, "by").get_by_role("combobox").select_option("gender")
    field(page, "cutoff").get_by_role("combobox").select_option(label="A value that I enter")
    field(page, "cutoff_value").get_by_label("wfns").fill("3")
    more_options(page)
    field(page, "grey_zone").get_by_role("textbox").fill("0.9; 0.9")
    field(page, "edges").get_by_label("s100b").fill("0.1; 0.3")
    field(page, "test").locator("input[type=file]").set_input_files(second)
    expect(field(page, "test").get_by_role("combobox")).to_contain_text("second.csv")
    for key, name in NAMES.items():
        field(page, "names").get_by_label(key, exact=True).fill(name)
    shown = analyse(page)

    expected = rw.analyze(
        "outcome",
        SCORES,
        data=first,
        test=second,
        positive="Poor",
        by=["gender"],
        cutoff={"wfns": 3},
        grey_zone=(0.9, 0.9),
        edges={"s100b": [0.1, 0.3]},
        names=NAMES,
        missing="drop",
    )
    found = json.loads(download(page, "JSON", tmp_path).read_text(encoding="utf-8"))
    direct = expected.to_dict()
    direct["record"]["options"]["test"] = second.name  # The page knows no path.
    assert found == direct
    expect(shown).to_contain_text(
        f"S100B ≥ {expected.all_rows[1].operating_point.printed_cutoff} µg/L"
    )
    file = docx.Document(download(page, "Word", tmp_path))
    expected.save(tmp_path / "direct.docx")
    assert contents(file) == contents(docx.Document(tmp_path / "direct.docx"))
    assert (len(file.tables), len(file.inline_shapes)) == (6, 4)
