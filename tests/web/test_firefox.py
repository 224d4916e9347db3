"""The job of the guide, in Firefox."""

import docx
import polars as pl
from playwright.sync_api import expect, sync_playwright
from render.samples import program
from web.using import (
    analyse,
    choose,
    download,
    field,
    interval_text,
    tick,
    wait_until,
    write_workbook,
)

import rocwise as rw


def test_a_workbook_becomes_a_word_report(address, tmp_path):
    firefox = program("firefox-esr", "firefox")
    markers = pl.read_csv(rw.example("markers"))
    book = write_workbook(tmp_path / "markers.xlsx", {"All": [markers.columns, *markers.rows()]})
    with sync_playwright() as playwright:
        # This channel drives an unpatched Firefox, by WebDriver BiDi.
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.goto(address)
        choose(page, book)
        tick(page, "positive", "sepsis")
        for score in ("procalcitonin", "crp", "albumin"):
            tick(page, "scores", score)
        field(page, "direction").get_by_label("albumin").select_option("lower")
        shown = analyse(page)
        for curve in rw.analyze(data=book, **rw.EXAMPLES["markers"].arguments).curves:
            expect(shown).to_contain_text(interval_text(curve.auc.to_dict()))
        wait_until(page, lambda: shown.locator("img").first.evaluate("image => image.naturalWidth"))
        shown.get_by_role("button", name="Copy table").first.click()
        expect(shown.get_by_role("button", name="Copied")).to_be_visible()

        shown.get_by_role("button", name="Explore").click()
        before = page.locator(".rule b").inner_text()
        page.keyboard.press("ArrowRight")
        expect(page.locator(".rule b")).not_to_have_text(before)
        assert docx.Document(download(page, "Word", tmp_path)).tables
