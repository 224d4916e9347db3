"""A wide sheet, and a study with indeterminate results, on the page."""

from pathlib import Path

from playwright.sync_api import expect
from web.using import analyse, choose, field, more_options, tick, write_csv

WIDE = Path(__file__).parents[1] / "data" / "files" / "field" / "wide.csv"


def test_a_wide_sheet_opens_as_a_reader_study(page):
    choose(page, WIDE)
    expect(field(page, "wide").locator("input")).to_have_value("{reader}_{modality}")
    expect(analyse(page)).to_contain_text("0.844")


def test_an_indeterminate_result_gets_its_table(page, tmp_path):
    rows = [(at % 2, "invalid" if at % 7 == 3 else at % 5 + at % 2 / 2) for at in range(70)]
    write_csv(tmp_path / "a.csv", [("outcome", "crp"), *rows])
    choose(page, tmp_path / "a.csv")
    field(page, "truth").locator("select").select_option("outcome")
    tick(page, "scores", "crp")
    more_options(page)
    field(page, "indeterminate").locator("input").fill("invalid")
    expect(analyse(page)).to_contain_text("indeterminate for 10 of 70 subjects")
