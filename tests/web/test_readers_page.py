"""A reader study, and a plan from it, on the page."""

from pathlib import Path

from playwright.sync_api import expect
from web.using import analyse, choose, field, interval_text, tick

import rocwise as rw

FILE = Path(__file__).parents[2] / "examples" / "readings.csv"
COLUMNS = {"truth": "cancer", "score": "rating"} | {x: x for x in ("reader", "case", "modality")}


def test_a_study_is_analysed_and_then_serves_as_a_pilot(page):
    study = rw.readers(data=FILE, **COLUMNS, measure="sensitivity", cutoff=3)
    choose(page, FILE)
    page.get_by_label("Analysis", exact=True).select_option("readers")
    for name, entry in COLUMNS.items():
        field(page, name).locator("select").first.select_option(entry)
    tick(page, "measure", "sensitivity")
    field(page, "cutoff").locator("input").fill("3")
    expect(analyse(page)).to_contain_text(interval_text(study.pairs[0].difference.to_dict()))

    aim = {"difference": 0.1, "n_readers": 10, "power": 0.8}
    page.get_by_label("Analysis", exact=True).select_option("plan-readers")
    field(page, "measure").locator("select").select_option("sensitivity")
    for name, entry in aim.items():
        field(page, name).locator("input").fill(str(entry))
    expect(analyse(page)).to_contain_text(rw.plan.readers(pilot=study, **aim).statement)
