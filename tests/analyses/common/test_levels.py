"""In every analysis, intervals are nested across levels, and few clusters are pointed out."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocwise as rw

TWO = ["new", "old"]
FOLLOWED = {"time": "time", "positive": 1, "censored": 0}
# Each case has a function, its two first arguments, and its options.
CASES = {
    "analyze": (rw.analyze, "y", TWO, {"cutoff": 0.5, "partial_specificity": (0.8, 1)}),
    "compare": (rw.compare, "y", TWO, {"cutoff": 0.5}),
    "compare_groups": (rw.compare_groups, "y", "new", {"by": "arm"}),
    "risk": (rw.risk, "y", TWO, {"thresholds": [0.3]}),
    "risk at a horizon": (rw.risk, "y", TWO, FOLLOWED | {"horizon": 4, "thresholds": [0.3]}),
    "survival": (rw.survival, "y", TWO, FOLLOWED | {"horizons": 4, "cutoff": 0.5}),
    "readers": (rw.readers, "y", "new", {"reader": "reader", "case": "case", "modality": "aid"}),
    "adjusted": (rw.adjusted, "y", "new", {"covariates": ["age"]}),
    "fit": (rw.fit, "y", TWO, {"baseline": "old", "repeats": 1, "thresholds": [0.3]}),
    "multiclass": (rw.multiclass, "y", {0: "other", 1: "new"}, {}),
    "multilabel": (rw.multilabel, ["y", "also"], TWO, {}),
    "grouped_auc": (rw.grouped_auc, "y", "new", {"within": "site"}),
    "compare within": (rw.compare, "y", TWO, {"within": "site"}),
}


def analysed(name, n, sites, shift=1.0, seed=0, *, clustered, **options):
    rng, row = np.random.default_rng(seed), np.arange(n)
    y = row % 2
    noise = rng.normal(size=n) + 0.4 * rng.normal(size=(2, n))
    new, old = 1 / (1 + np.exp(-noise - np.outer([shift, 0.8 * shift], y - 0.5)))
    rows = pl.DataFrame(
        {"y": y, "new": new, "old": old, "other": 1 - old, "also": y ^ (row % 7 == 0)}
        | {"site": row // 4 % sites, "arm": row // 2 % 2, "case": row, "age": rng.normal(size=n)}
        | {"time": np.where(row < 6, 9, rng.uniform(0.5, np.where(y, 5, 12)))}
    )
    if name == "readers":
        for column, labels in (("reader", list("ABCDE")), ("aid", ["with", "without"])):
            rows = rows.join(pl.DataFrame({column: labels}), how="cross")
        rows = rows.with_columns(pl.col("new") + rng.normal(0, 0.1, len(rows)))
    function, truth, scores, own = CASES[name]
    cluster = {"cluster": "site"} if clustered and not {"within", "reader"} & set(own) else {}
    return function(truth, scores, data=rows, **own, **cluster, **options)


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=6, deadline=None, derandomize=True)
@given(
    st.sampled_from([48, 160]),
    st.sampled_from([0.5, 2, 3.5]),
    st.integers(0, 99),
    st.booleans(),
    st.lists(st.integers(60, 99), min_size=2, max_size=2, unique=True),
)
def test_intervals_are_nested_across_levels(name, n, shift, seed, clustered, levels):
    narrow, wide = (
        analysed(name, n, 12, shift, seed, clustered=clustered, level=level / 100).tidy()
        for level in sorted(levels)
    )

    assert narrow["low"].count()
    assert narrow.filter(narrow["low"] < wide["low"] - 1e-9).is_empty()
    assert narrow.filter(narrow["high"] > wide["high"] + 1e-9).is_empty()


@pytest.mark.parametrize("name", [name for name in CASES if name != "readers"])
def test_under_25_clusters_or_groups_are_pointed_out(name):
    few, enough = (" ".join(analysed(name, 200, x, clustered=True).notes) for x in (24, 25))

    assert "are few" in few
    assert "are few" not in enough
