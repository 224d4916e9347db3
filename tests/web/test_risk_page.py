"""The form of `risk`, in a browser."""

from pathlib import Path

from playwright.sync_api import expect
from web.using import (
    analyse,
    choose,
    download,
    field,
    interval_text,
    more_options,
    press_analyse,
    tick,
)

import rocwise as rw

FILE = Path(__file__).parents[2] / "examples" / "risks.csv"


def test_risks_are_validated_and_a_marker_is_refused_at_its_field(page, tmp_path):
    choose(page, FILE)
    page.get_by_label("Analysis", exact=True).select_option("risk")
    field(page, "truth").locator("select").select_option("event")
    more_options(page)
    expect(field(page, "censoring_covariates")).to_be_hidden()  # There is no follow-up.
    tick(page, "risks", "age")
    press_analyse(page)
    expect(field(page, "risks").get_by_role("alert")).to_contain_text("A risk lies from 0 to 1")
    for box in field(page, "risks").get_by_role("checkbox").all():
        box.uncheck()
    tick(page, "risks", "new")
    tick(page, "risks", "old")
    field(page, "thresholds").locator("input").fill("0.1; 0.25")
    expected = rw.risk("event", "new", data=FILE).models["new"]
    shown = analyse(page)
    for estimate in (expected.slope, expected.net_benefit[0.25]):
        expect(shown).to_contain_text(interval_text(estimate.to_dict()))
    assert download(page, "Word", tmp_path).suffix == ".docx"
