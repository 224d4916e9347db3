"""What a user does on the page, and synthetic data to do it with."""

import json
import time

import numpy as np
import openpyxl
from playwright.sync_api import expect

_random = np.random.default_rng(1)
ILL = np.arange(60) < 25
CRP = np.round(_random.normal(20 + 5 * ILL, 4), 1)
ALBUMIN = np.round(_random.normal(40 - 4 * ILL, 4), 1)
ROWS = list(zip(np.where(ILL, "sepsis", "other").tolist(), CRP, ALBUMIN, strict=True))


def field(page, name):
    return page.locator(f"form:visible [data-name={name}]")


def result(page):
    return page.locator(".result:visible:not(.stale)")


def tick(page, name, value):
    field(page, name).locator(f"input[value={json.dumps(value, ensure_ascii=False)}]").check()


def analyse(page):
    # An event is noticed at once, while `expect` looks only now and then.
    with page.expect_response("**/api/run/*"):
        press_analyse(page)
    expect(result(page)).to_be_visible()
    return result(page)


def open_cells(page, text):
    page.get_by_label("Or paste cells").fill(text)
    page.get_by_role("button", name="Use these cells").click()


def download(page, label, folder):
    with page.expect_download() as started:
        result(page).get_by_role("link", name=label, exact=True).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def interval_text(estimate):
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**estimate)


def check_slider(page):
    """The counts on show are those of the rule on show, counted here from the rows."""
    cutoff = float(page.locator(".rule b:visible").inner_text().split("≥")[1])
    called = cutoff <= CRP
    cells = {"tp": called & ILL, "fp": called & ~ILL, "fn": ~called & ILL, "tn": ~called & ~ILL}
    for name, rows in cells.items():
        assert page.locator(f"[data-count={name}]").inner_text() == str(rows.sum())
    return cutoff


def press_analyse(page):
    page.get_by_role("button", name="Analyse", exact=True).click()


def more_options(page):
    page.locator("form:visible summary").click()


def switch_to(page, analysis):
    page.get_by_label("Analysis", exact=True).select_option(analysis)


def refusal(page, name):
    """Press Analyse, and return the message at that field."""
    press_analyse(page)
    return field(page, name).get_by_role("alert")


def choose(page, path):
    with page.expect_response("**/api/columns*"):
        page.get_by_label("Choose a file").set_input_files(path)
    expect(page.locator("#file-name:visible")).to_have_text(path.name)


def write_csv(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def write_workbook(path, sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def paste(page, target, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    target.press("ControlOrMeta+V")


def hold(page, pattern, wanted=lambda request: True):
    """Keep requests from the server. Each that is appended to the list can be let go later."""
    held = []
    page.route(
        pattern, lambda route: held.append(route) if wanted(route.request) else route.fallback()
    )
    return held


def wait_until(page, condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(20)
