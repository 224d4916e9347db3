"""The calculators, and their addresses."""

import json
from pkgutil import resolve_name

import pytest
from playwright.sync_api import expect
from web.using import download, field, result

# Addresses as version 0.1.0 wrote them, with every field and choice that it had, and their calls.
SAVED = [
    (
        "interval?auc=0.85&n_positive=100&n_negative=1%2C200",
        "auc_interval",
        {"auc": 0.85, "n_positive": 100, "n_negative": 1200},
    ),
    *(
        (
            f"interval?auc=0%2C8&level=90%25&n_positive=9&n_negative=20&method={method}",
            "auc_interval",
            {"auc": 0.8, "level": 0.9, "n_positive": 9, "n_negative": 20, "method": method},
        )
        for method in ("hanley-mcneil", "newcombe")
    ),
    (
        "confusion?tp=90&fp=20&fn=10&tn=80&prevalence=0.1&level=0.9&method=clopper-pearson",
        "confusion",
        {
            "tp": 90,
            "fp": 20,
            "fn": 10,
            "tn": 80,
            "prevalence": 0.1,
            "level": 0.9,
            "method": "clopper-pearson",
        },
    ),
    ("width", "plan.width", {"auc": 0.7, "width": 0.05}),
    (
        "width?auc=0.7&width=0.1&ratio=2&dropout=0.1&level=0.9&assurance=0.8&variance=continuous&sd_ratio=1.5",
        "plan.width",
        {
            "auc": 0.7,
            "width": 0.1,
            "ratio": 2,
            "dropout": 0.1,
            "level": 0.9,
            "assurance": 0.8,
            "variance": "continuous",
            "sd_ratio": 1.5,
        },
    ),
    (
        "width?auc=0.7&n_positive=30&n_negative=40&variance=binormal&simulate=yes",
        "plan.width",
        {"auc": 0.7, "n_positive": 30, "n_negative": 40, "variance": "binormal", "simulate": True},
    ),
    (
        "test?auc=0.80&power=0.80&prevalence=0.2",
        "plan.test",
        {"auc": 0.8, "power": 0.8, "prevalence": 0.2},
    ),
    (
        "test?auc=0.8&reference=0.7&alpha=0.025&sides=1&n_positive=50&variance=hanley-mcneil",
        "plan.test",
        {
            "auc": 0.8,
            "reference": 0.7,
            "alpha": 0.025,
            "sides": 1,
            "n_positive": 50,
            "variance": "hanley-mcneil",
        },
    ),
    (
        "compare?auc1=0.85&auc2=0.75&power=0.80",
        "plan.compare",
        {"auc1": 0.85, "auc2": 0.75, "power": 0.8},
    ),
    (
        "compare?auc1=0.8&auc2=0.8&correlation=0.6&margin=0.05&power=0.9&sides=1",
        "plan.compare",
        {"auc1": 0.8, "auc2": 0.8, "correlation": 0.6, "margin": 0.05, "power": 0.9, "sides": 1},
    ),
    (
        "accuracy?sensitivity=0.90&width=0.10&prevalence=0.3&method=buderer",
        "plan.accuracy",
        {"sensitivity": 0.9, "width": 0.1, "prevalence": 0.3, "method": "buderer"},
    ),
    (
        "accuracy?sensitivity=0.9&specificity=0.85&width=0.1&assurance=0.8&method=wilson",
        "plan.accuracy",
        {
            "sensitivity": 0.9,
            "specificity": 0.85,
            "width": 0.1,
            "assurance": 0.8,
            "method": "wilson",
        },
    ),
]
STARTS = {
    "interval": "auc=0.85&n_positive=100&n_negative=100",
    "confusion": "tp=90&fp=20&fn=10&tn=80",
    "test": "auc=0.80&reference=0.70&power=0.80",
    "compare": "auc1=0.85&auc2=0.75&power=0.80",
    "accuracy": "sensitivity=0.90&specificity=0.85&width=0.10",
}


def entry(page, name):
    return field(page, name).locator("input, select")


def test_saved_addresses_keep_their_meaning(page, tmp_path):
    for address, function, arguments in SAVED:
        given = {name: value for name, value in arguments.items() if name != "simulate"}
        expected = resolve_name(f"rocwise:{function}")(**given)
        if "simulate" in arguments:
            expected = expected.with_simulation()
        page.goto(f"/#{address}")
        assert json.loads(download(page, "JSON", tmp_path).read_bytes()) == expected.to_dict()
        # The form holds all of the address, so that calculating again loses nothing.
        page.get_by_role("button", name="Calculate").click()
        assert set(address.partition("?")[2].split("&")) - {""} <= set(
            page.url.partition("?")[2].split("&")
        )
    for name, query in STARTS.items():
        page.evaluate("sessionStorage.clear()")
        page.goto("about:blank")
        page.goto(f"/#{name}")
        expect(result(page)).to_be_visible()
        assert set(page.url.partition("?")[2].split("&")) == set(query.split("&"))


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("width?auc=0.7&width=0.05&raito=4", "raito"),
        ("width?auc=0.7&width=0.05&variance=exact", "exact"),
        ("width?auc=0.7&width=0.05&simulate=no", "'no'"),
        ("test?auc=0.8&power=0.8&sides=3", "'3'"),
        ("width?auc=0.7&width=0.05&auc=0.8", "auc more than once"),
        ("widht?auc=0.7&width=0.05", "widht"),
        ("interval?auc=0.8&n_positive=50&n_negative=50&level=0.05", "0.95"),
    ],
)
def test_an_address_that_means_nothing_is_refused(page, typed, named):
    page.goto(f"/#{typed}")
    expect(page.locator(".error:visible")).to_contain_text(named)
    expect(result(page)).to_be_hidden()


def test_what_was_typed_outlives_leaving_and_reloading(page):
    page.goto("/#width")
    entry(page, "auc").fill("0.83")
    page.locator("[data-tool=confusion]").click()
    entry(page, "tp").fill("77")
    page.get_by_role("link", name="Explore").click()
    page.reload()
    page.goto("/#confusion")
    expect(entry(page, "tp")).to_have_value("77")
    page.locator("[data-tool=width]").click()
    expect(entry(page, "auc")).to_have_value("0.83")


def test_a_ratio_takes_a_colon_and_the_answer_stands_above_the_figure(page, figures):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto("/#width?auc=0.7&width=0.1&ratio=1:4")
    cells = result(page).locator("td")
    positives, negatives = (int(cells.nth(at).inner_text()) for at in (0, 1))
    assert negatives == 4 * positives
    assert cells.first.bounding_box()["y"] < result(page).locator("figure").bounding_box()["y"]


def test_two_samples_are_both_enrolled(page, tmp_path):
    page.goto("/#compare")
    entry(page, "paired").select_option("no")
    expect(field(page, "correlation")).to_be_hidden()
    page.get_by_role("button", name="Calculate").click()
    plan = json.loads(download(page, "JSON", tmp_path).read_bytes())
    assert plan["n_enrolled"] == 2 * (plan["n_positive"] + plan["n_negative"])


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        # Buderer: 2 x 1.96 x sqrt(0.9 x 0.1 / 196) = 0.084.
        (
            "accuracy?sensitivity=0.9&specificity=0.85&width=0.1",
            ["0.084 for sensitivity and 0.1 for specificity"],
        ),
        # 152 / 0.9 and 608 / 0.9, rounded up.
        ("width?auc=0.7&width=0.1&ratio=1:4&dropout=0.1", ["169 positive and 676 negative"]),
        (
            "accuracy?sensitivity=0.9&width=0.1&assurance=0.3",
            ["fewer than the textbook's", "assurance under 0.5"],
        ),
    ],
    ids=["both widths", "enrolment by group", "assurance"],
)
def test_a_plan_says_what_a_protocol_needs(page, query, texts):
    page.goto(f"/#{query}")
    for text in texts:
        expect(result(page)).to_contain_text(text)
