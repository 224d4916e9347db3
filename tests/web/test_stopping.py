"""Work can be ended, and what the server holds is bounded. The data are synthetic."""

import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from web.using import analyse, choose, field, more_options, press_analyse, result, tick, wait_until

import rocwise as rw
from rocwise.render.progress import report_to
from rocwise.web.workers import _PATIENCE


@pytest.fixture
def working(page, services, tmp_path, monkeypatch):
    """A page whose analysis would take minutes."""
    monkeypatch.setattr("rocwise.web.workers._PATIENCE", _PATIENCE)
    random = np.random.default_rng(0)
    ill = random.integers(2, size=5_000)
    pl.DataFrame({"ill": ill, "x": random.normal(ill)}).write_parquet(tmp_path / "many.parquet")
    choose(page, tmp_path / "many.parquet")
    page.get_by_label("Analysis", exact=True).select_option("fit")
    tick(page, "predictors", "x")
    tick(page, "models", "forest")
    more_options(page)
    field(page, "folds").get_by_role("textbox").fill("100")
    press_analyse(page)
    wait_until(page, lambda: services.workers.busy)
    return page


@pytest.mark.parametrize(
    "end",
    [
        lambda page: page.get_by_role("button", name="Cancel").click(),
        lambda page: page.goto("about:blank"),
    ],
    ids=["cancel", "leave"],
)
def test_work_ends_when_it_is_no_longer_wanted(working, services, end):
    end(working)
    expect(working.locator("#progress")).to_be_hidden()
    # A worker counts as busy until its process has answered or is dead.
    wait_until(working, lambda: not services.workers.busy, seconds=5)


def test_progress_is_shown_and_abandoned_runs_do_not_block_a_newer_one(working, services):
    expect(working.locator("#progress")).to_contain_text(re.compile(r"forest [1-9]\d?%"))
    assert 0 < working.locator("progress").evaluate("bar => bar.value") < 1
    for folds in range(12, 19):
        field(working, "folds").get_by_role("textbox").fill(str(folds))
        press_analyse(working)
    field(working, "models").get_by_label("forest").uncheck()
    expect(analyse(working)).to_contain_text("logistic")
    wait_until(working, lambda: not services.workers.busy)


def test_a_page_holds_one_result_however_often_it_runs(page, services):
    page.get_by_role("button", name=rw.EXAMPLES["mice"].title).click()
    expect(result(page)).to_be_visible()
    before = services.store.size
    for rule in ("closest", "f1", ""):
        field(page, "cutoff").get_by_role("combobox").select_option(rule)
        analyse(page)
    wait_until(page, lambda: services.store.size <= before)


def test_a_forest_grown_in_stages_is_the_same_and_reports_each(monkeypatch):
    def fitted():
        shares = set()
        with report_to(lambda stage, share: shares.add(share)):
            fit = rw.fit(
                "obese", ["weight"], data=rw.example("mice"), models="forest", folds=2, repeats=1
            )
        return fit.models["forest"].scores, shares

    whole, few = fitted()
    monkeypatch.setattr("rocwise.stats.models.estimators._STAGED_ROWS", 0)
    staged, many = fitted()
    assert np.array_equal(whole, staged)
    assert few == {0, 0.5, 1}
    assert len(many) > 20


@pytest.mark.parametrize(
    "work",
    [
        lambda data: rw.fit(
            "obese", ["weight", "length"], baseline=["length"], data=data, folds=2, repeats=1
        ),
        lambda data: rw.analyze("obese", ["weight", "length"], by="diet", data=data),
    ],
    ids=["models", "subgroups"],
)
def test_the_share_done_is_of_the_whole_work(work):
    shares = []
    with report_to(lambda stage, share: shares.append(round(share, 9))):
        work(rw.example("mice"))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1], shares.count(1)) == (0, 1, 1)
