"""The page shows only current results, and keeps what was entered. The data are synthetic."""

from playwright.sync_api import expect
from web.using import (
    CRP,
    ROWS,
    analyse,
    choose,
    field,
    hold,
    more_options,
    paste,
    press_analyse,
    result,
    tick,
    wait_until,
    write_csv,
    write_workbook,
)

PERFECT = [("ill", "x"), (1, 3), (1, 5), (0, 1), (0, 2)]
USELESS = [("ill", "x"), (1, 1), (1, 4), (0, 3), (0, 2), (0, 2.5)]
GRADED = [("outcome", "crp", "albumin", "grade")] + [
    (*row, ("low", "mid", "high")[int(row[1] > 20) + int(row[1] > 25)]) for row in ROWS
]


def let_go(held):
    """Return once each request has been answered, unless the page has withdrawn it."""
    for route in held:
        route.continue_()
        if response := route.request.response():
            response.finished()


def test_a_slow_sheet_does_not_replace_the_one_chosen_after_it(page, tmp_path):
    choose(page, write_workbook(tmp_path / "two.xlsx", {"First": USELESS, "Slow": PERFECT}))
    held = hold(page, "**/api/columns*", lambda request: "Slow" in request.post_data)
    page.get_by_label("Sheet", exact=True).select_option("Slow")
    wait_until(page, lambda: held)
    page.get_by_label("Sheet", exact=True).select_option("First")
    expect(analyse(page)).to_contain_text("0.500 (")
    let_go(held)
    expect(page.get_by_label("Sheet", exact=True)).to_have_value("First")
    expect(page.locator("#file-size")).to_have_text("5 rows, 2 columns")
    expect(result(page).locator(".origin")).to_contain_text("two.xlsx, sheet First, read")


def test_a_run_waits_for_the_sheet_that_is_being_read(page, tmp_path):
    choose(page, write_workbook(tmp_path / "two.xlsx", {"First": USELESS, "Slow": PERFECT}))
    held = hold(page, "**/api/columns*")
    page.get_by_label("Sheet", exact=True).select_option("Slow")
    press_analyse(page)
    wait_until(page, lambda: held)
    let_go(held)
    expect(result(page)).to_contain_text("1.000 (")
    expect(result(page).locator(".origin")).to_contain_text("two.xlsx, sheet Slow, read")


def test_a_slow_file_does_not_replace_the_one_chosen_after_it(page, tmp_path):
    held = hold(page, "**/api/files*", lambda request: "slow" in request.url)
    page.get_by_label("Choose a file").set_input_files(write_csv(tmp_path / "slow.csv", PERFECT))
    wait_until(page, lambda: held)
    choose(page, write_csv(tmp_path / "quick.csv", USELESS))
    let_go(held)
    expect(analyse(page)).to_contain_text("0.500 (")
    expect(page.locator("#file-name")).to_have_text("quick.csv")


def test_pasted_cells_replace_the_earlier_ones(page):
    for rows in (PERFECT, USELESS):
        text = "".join(f"{ill}\t{x}\n" for ill, x in rows)
        paste(page, page.get_by_label("Or paste cells"), text)
        expect(page.locator("#file-size:visible")).to_have_text(f"{len(rows) - 1} rows, 2 columns")
        page.get_by_role("button", name="Change").click()


def make_choices(page):
    tick(page, "positive", "sepsis")
    for score in ("albumin", "grade"):
        tick(page, "scores", score)
    field(page, "direction").get_by_label("albumin").select_option("lower")
    for grade in ("low", "mid", "high"):
        field(page, "score_order").get_by_role("button", name=grade).click()


def check_choices(page):
    expect(field(page, "positive").get_by_label("sepsis")).to_be_checked()
    expect(field(page, "scores").locator("input:checked")).to_have_count(2)
    expect(field(page, "direction").get_by_label("albumin")).to_have_value("lower")
    ranked = field(page, "score_order").locator("[aria-pressed=true]")
    expect(ranked).to_have_text(["low", "mid", "high"])


def test_choices_outlive_a_missing_code_and_an_unticked_marker(page, tmp_path):
    choose(page, write_csv(tmp_path / "graded.csv", [*GRADED, ("other", 1, 40, "not done")]))
    make_choices(page)
    more_options(page)
    page.get_by_label("Codes for missing").fill("not done")
    page.keyboard.press("Tab")
    expect(field(page, "score_order").get_by_role("button")).to_have_count(3)
    for score in ("albumin", "grade"):
        field(page, "scores").get_by_label(score).uncheck()
        tick(page, "scores", score)
    check_choices(page)


def test_choices_pass_to_a_corrected_copy_but_not_to_another_file(page, tmp_path):
    choose(page, write_csv(tmp_path / "graded.csv", GRADED))
    make_choices(page)
    more_options(page)
    page.get_by_label("Codes for missing").fill("2")
    analyse(page)
    page.get_by_role("button", name="Change").click()
    choose(page, write_csv(tmp_path / "corrected.csv", GRADED[:-1]))
    check_choices(page)
    expect(page.locator("#work .result")).to_be_hidden()
    expect(page.get_by_label("Codes for missing")).to_have_value("2")

    page.get_by_role("button", name="Change").click()
    choose(page, write_csv(tmp_path / "other.csv", PERFECT))
    expect(page.get_by_label("Codes for missing")).to_have_value("")
    expect(analyse(page)).to_contain_text("2 (50%) were positive")


def test_a_copy_whose_sheet_was_renamed_keeps_its_missing_codes(page, tmp_path):
    choose(page, write_workbook(tmp_path / "a.xlsx", {"Other": GRADED, "Draft": PERFECT}))
    page.get_by_label("Sheet", exact=True).select_option("Draft")
    more_options(page)
    page.get_by_label("Codes for missing").fill("999")
    analyse(page)
    page.get_by_role("button", name="Change").click()
    choose(page, write_workbook(tmp_path / "b.xlsx", {"Final": [*PERFECT, (0, 999)]}))
    expect(analyse(page)).to_contain_text("1.000 (")


def test_a_reload_keeps_the_file_the_choices_and_the_result(page, services, tmp_path):
    choose(page, write_csv(tmp_path / "graded.csv", GRADED))
    make_choices(page)
    shown = analyse(page).text_content()
    page.reload()
    check_choices(page)
    expect(result(page)).to_have_text(shown)
    assert str(CRP[0]) not in page.evaluate("JSON.stringify(sessionStorage)")

    services.store.put("token", "enough to push out all else", 10**12)
    page.reload()
    expect(page.locator("#drop").get_by_role("alert")).to_contain_text("no longer holds graded.csv")
    choose(page, tmp_path / "graded.csv")
    check_choices(page)


def test_the_first_click_after_a_correction_counts(page, tmp_path):
    page.set_viewport_size({"width": 1366, "height": 1400})
    choose(page, write_csv(tmp_path / "a.csv", PERFECT))
    page.get_by_label("Cutoff", exact=True).select_option(label="A value that I enter")
    page.get_by_role("textbox").fill("rather high, though we have yet to decide how high")
    press_analyse(page)
    expect(page.locator(".error:visible")).to_contain_text("rather high")
    page.get_by_role("textbox").fill("3")
    place = page.get_by_role("button", name="Analyse", exact=True).bounding_box()
    page.mouse.click(place["x"] + 20, place["y"] + place["height"] - 3, delay=100)
    expect(result(page)).to_contain_text("x ≥ 3")
