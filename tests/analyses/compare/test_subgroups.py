"""Several scores within subgroups, and the shape of a comparison of groups."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw

SCORES = ["new", "old"]


def slices(n=900):
    random = np.random.default_rng(3)
    site = random.choice(["a", "b", "c", "healthy"], n)
    truth = (random.random(n) < 0.4) & (site != "healthy")
    new = random.normal(truth)
    rows = {"truth": truth, "new": new, "old": random.normal(new).round(1), "site": site}
    rows |= {"times": random.integers(0, 4, n), "weight": random.uniform(0.5, 2, n)}
    return pl.DataFrame(rows).with_columns(site=pl.when(pl.int_range(n) > 80).then("site"))


@pytest.mark.parametrize("measure", [{}, {"measure": "sensitivity", "specificity": 0.8}])
def test_a_group_is_compared_on_its_own_rows_at_the_cutoffs_of_all(measure):
    rows = slices()
    found = rw.compare("truth", SCORES, data=rows, by="site", cutoff="youden", **measure)
    cutoffs = {name: point.cutoff for name, point in found.operating_points.items()}

    assert "healthy" not in found.groups
    assert any("healthy" in note for note in found.notes)
    for label in "abc":
        own = rows.filter(site=label)
        alone = rw.compare("truth", SCORES, data=own, cutoff=cutoffs, **measure)
        assert found.groups[label].tidy().equals(alone.tidy())
    assert all(each.chosen == ("cutoff" in each.details) for each in found.entries)


def test_whether_a_score_is_a_yes_no_test_is_settled_on_all_rows():
    rows = slices().with_columns(
        pl.when(site="a").then((pl.col(name) > 0).cast(float)).otherwise(name).alias(name)
        for name in SCORES
    )
    pair = rw.compare("truth", SCORES, data=rows, by="site", margin=0.1).groups["a"].pairs[0]

    assert (pair.verdict_on, pair.at_cutoff) == (("AUC",), None)


def test_a_comparison_of_groups_has_all_rows_each_group_and_their_differences():
    rows = slices().filter(pl.col("site").is_in(["a", "b"]))
    found = rw.compare_groups("truth", "new", by="site", data=rows)
    whole, first, second, between = found.entries

    assert whole.estimate == rw.roc("truth", "new", data=rows).interval()
    assert (first.estimate, second.estimate) == tuple(found.aucs.values())
    assert (between.group, between.against, between.between_groups) == ("a", "b", True)
    assert between.sizes == whole.sizes
    assert found.metrics()["auc.new.site_a_minus_b"] == found.pairs[0].difference.value
    assert found.groups["b"].aucs == {"new": found.aucs["b"]}


def test_a_stray_value_does_not_move_a_margin_from_the_rates_to_the_auc():
    random = np.random.default_rng(0)
    truth = np.arange(2000) % 2
    x = random.normal(truth)
    scores = {"strict": (x > 0.7) * 1.0, "lax": (x > 0.2) * 1.0}
    scores["strict"][0] = 2

    with pytest.raises(rw.InputError, match="strict has two values but for a few"):
        rw.compare(truth, scores, margin=0.1)
    pair = rw.compare(truth, scores, margin=0.1, cutoff=1).pairs[0]
    assert (pair.verdict, pair.verdict_on) == ("inferior", ("sensitivity",))
    assert pair.own_verdict == "non-inferior"
    mixed = rw.compare(truth, {"x": x, "lax": scores["lax"]}, margin=0.1)
    assert any("can hide a loss" in note for note in mixed.notes)


def test_a_chosen_cutoff_prints_short_in_a_comparison_of_either_function():
    rows = slices()
    study = rw.analyze("truth", SCORES, data=rows, cutoff="youden")
    point = study.curves[0].operating_point

    assert len(point.printed_rule()) < len(point.rule)
    assert point.printed_rule() in repr(study.comparison)
    assert point.printed_rule() in repr(rw.compare("truth", SCORES, data=rows, cutoff="youden"))
