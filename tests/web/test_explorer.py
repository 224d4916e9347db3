"""The cutoff slider. The data are synthetic."""

import numpy as np
import polars as pl
from playwright.sync_api import expect
from web.using import analyse, choose, download, field, more_options, result, tick, write_csv

import rocwise as rw


def test_the_slider_opens_at_the_cutoff_that_was_entered_and_names_the_prevalence(page, tmp_path):
    random = np.random.default_rng(0)
    ill = random.integers(2, size=5_000)
    score = random.normal(ill + 1)
    choose(page, write_csv(tmp_path / "a.csv", [("ill", "x"), *zip(ill, score, strict=True)]))
    page.get_by_label("Cutoff", exact=True).select_option(label="A value that I enter")
    page.get_by_role("textbox").fill("2")
    more_options(page)
    field(page, "prevalence").get_by_role("textbox").fill("5%")
    analyse(page).get_by_role("button", name="Explore").click()
    expect(page.locator("[data-count=tp]")).to_have_text(f"{ill[score >= 2].sum():,}")
    expect(page.locator("[data-measure='PPV at prevalence 5%']")).to_be_visible()


def test_a_models_cutoffs_are_short_and_give_their_counts(page, tmp_path):
    page.get_by_role("button", name=rw.EXAMPLES["mice"].title).click()
    expect(result(page)).to_be_visible()
    page.get_by_label("Analysis", exact=True).select_option("fit")
    tick(page, "predictors", "weight")
    analyse(page).get_by_role("button", name="Explore").click()
    table = pl.read_csv(download(page, "Held-out scores", tmp_path))
    scores = table.get_column(table.columns[-1])
    for _ in range(10):
        page.keyboard.press("ArrowRight")
        cutoff = page.locator(".rule b").inner_text().split()[-1]
        called = sum(
            int(page.locator(f"[data-count={cell}]").inner_text()) for cell in ("tp", "fp")
        )
        assert len(cutoff) <= 8
        assert called == (scores >= float(cutoff)).sum()


def test_the_lesson_gives_its_auc_and_follows_the_arrow_keys(page):
    mice = pl.read_csv(rw.example("mice"))
    auc = rw.auc(mice["obese"], mice["weight"])
    page.get_by_role("link", name="Explore").click()
    expect(page.locator("#explore-view")).to_contain_text(f"Here it is {auc:.3f}")
    before = page.locator(".rule b").inner_text()
    page.keyboard.press("ArrowLeft")
    lower = mice["weight"].filter(mice["weight"] < float(before.split()[-1])).max()
    expect(page.locator(".rule b")).to_have_text(f"weight ≥ {lower:g}")


def test_a_finger_drags_the_point_and_elsewhere_scrolls(browser, address):
    with browser.new_context(viewport={"width": 380, "height": 700}, has_touch=True) as phone:
        page = phone.new_page()
        page.goto(f"{address}/#explore")
        session = phone.new_cdp_session(page)

        def swipe(target, right, down):
            target.evaluate("node => node.scrollIntoView({ block: 'center' })")
            box, top = target.bounding_box(), page.evaluate("scrollY")
            x, y = box["x"] + min(box["width"] / 2, 20), box["y"] + box["height"] / 2
            for step in range(9):
                point = {"x": x + right * step / 8, "y": y + down * step / 8}
                kind = "touchMove" if step else "touchStart"
                session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
            session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            page.wait_for_timeout(300)
            return page.locator(".rule b").inner_text(), page.evaluate("scrollY") != top

        start = page.locator(".rule b").inner_text()
        moved, scrolled = swipe(page.locator(".panels circle").first, 0, 90)
        assert moved != start
        assert not scrolled
        for picture in ("svg.scores", ".panels svg"):
            assert swipe(page.locator(picture).last, 5, 90) == (moved, True)
