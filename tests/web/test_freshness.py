"""Nothing looks fresh that may not be, and no entry acts unseen. The data are synthetic."""

import os
import re

from playwright.sync_api import expect
from web.using import (
    analyse,
    choose,
    field,
    hold,
    more_options,
    press_analyse,
    result,
    switch_to,
    wait_until,
    write_csv,
)

PERFECT = [("ill", "x"), (1, 3), (1, 5), (0, 1), (0, 2)]
USELESS = [("ill", "x"), (1, 1.5), (1, 5.5), (0, 3.5), (0, 2.5)]


def save_again(page, path, rows):
    os.utime(write_csv(path, rows), (0, 2e9))
    page.evaluate("dispatchEvent(new Event('focus'))")


def open_again(page, path):
    with page.expect_file_chooser() as asked:
        page.get_by_role("button", name="Open it again").click()
    asked.value.set_files(path)
    expect(page.get_by_role("button", name="Open it again")).to_be_hidden()


def test_a_file_that_was_saved_again_is_never_shown_as_current(page, tmp_path):
    choose(page, path := write_csv(tmp_path / "a.csv", PERFECT))
    expect(analyse(page).locator(".origin")).to_have_text(re.compile(r"a.csv, read .* \d\d:\d\d"))
    save_again(page, path, USELESS)
    for _ in ("before a reload", "after it"):
        expect(page.locator("#notices")).to_contain_text("a.csv has been saved again")
        press_analyse(page)
        expect(page.locator(".error:visible")).to_contain_text("Open it again")
        expect(result(page)).to_have_count(0)
        page.reload()
    open_again(page, path)
    expect(analyse(page)).to_contain_text("0.500 (")
    page.reload()
    analyse(page)
    expect(page.locator("#notices")).to_contain_text("cannot tell whether it has been saved again")


def test_a_test_table_has_its_own_header_row_and_is_watched_too(page, tmp_path):
    choose(page, write_csv(tmp_path / "a.csv", [("Study", "North"), *PERFECT]))
    more_options(page)
    field(page, "header").get_by_role("textbox").fill("2")
    page.get_by_label("Use another file").set_input_files(
        path := write_csv(tmp_path / "b.csv", USELESS)
    )
    expect(field(page, "test_header")).to_be_visible()
    press_analyse(page)
    expect(page.locator(".error:visible")).to_contain_text('set "Header row of the test table"')
    field(page, "test_header").get_by_role("textbox").fill("1")
    expect(analyse(page)).to_contain_text("0.500 (")
    save_again(page, path, [*USELESS, (0, 0.5)])
    expect(page.locator("#notices")).to_contain_text("b.csv has been saved again")
    expect(result(page)).to_have_count(0)
    open_again(page, path)
    expect(analyse(page)).to_contain_text("0.667 (")


def test_an_entry_that_is_set_is_in_sight_in_every_form(page):
    page.get_by_role("button", name="Six readers and an aid").click()
    expect(result(page)).to_be_visible()
    field(page, "margin").get_by_role("textbox").fill("0.05")
    more_options(page)
    page.get_by_label("Only these readers").check()
    more_options(page)
    expect(field(page, "fixed_readers")).to_be_visible()
    page.get_by_label("Analysis", exact=True).select_option("plan-readers")
    expect(field(page, "margin").get_by_role("textbox")).to_have_value("")
    page.get_by_label("Only these readers").uncheck()
    expect(field(page, "fixed_readers")).to_be_visible()
    expect(field(page, "alpha")).to_be_hidden()


def test_a_picked_cutoff_does_not_pass_to_a_form_that_would_take_it_as_given(page, tmp_path):
    choose(page, write_csv(tmp_path / "a.csv", PERFECT))
    analyse(page).get_by_role("button", name="Explore").click()
    page.get_by_role("slider").press("End")
    page.get_by_role("button", name="Report this cutoff").click()
    expect(result(page).locator(".methods")).to_contain_text("was exploratory")
    switch_to(page, "compare")
    expect(field(page, "cutoff_value").get_by_role("textbox")).to_have_value("")


def test_a_run_outlives_an_edit_and_its_entries_can_be_had_back(page, tmp_path):
    choose(page, write_csv(tmp_path / "a.csv", PERFECT))
    held = hold(page, "**/api/run/*")
    press_analyse(page)
    wait_until(page, lambda: held)
    field(page, "direction").get_by_role("combobox").select_option("lower")
    expect(page.locator("#notices")).to_contain_text("The run goes on with the earlier entries")
    held[0].continue_()
    expect(page.locator("#work .result.stale")).to_be_visible()
    page.get_by_role("button", name="Go back to its entries").click()
    expect(result(page)).to_contain_text("1.000 (")
    expect(field(page, "direction").get_by_role("combobox")).to_have_value("higher")
