"""A gate on slices gives the same verdicts beyond memory."""

import numpy as np
import polars as pl
import pytest
from data.engines.test_lazy_clusters import clustered

import rocwise as rw
from rocwise.data.engines.local import LocalStore


def test_the_four_rates_of_a_pair_share_their_passes(monkeypatch):
    rows = clustered(300)
    options = {"cutoff": 0.5, "cluster": "user", "sample_weight": "uneven"}
    result = rw.compare("truth", ["new", "old"], data=rows.lazy(), **options)
    passes, original = [], LocalStore.map
    assert result.operating_points
    monkeypatch.setattr(LocalStore, "map", lambda *given: passes.append(1) or original(*given))

    assert result.pairs[0].at_cutoff
    # The table, the moments, the heavy rows, and the two sides of one shuffle.
    assert len(passes) == 5


@pytest.mark.parametrize("function", [rw.compare, rw.analyze])
def test_claims_in_each_group(function, tmp_path, no_room, cli):
    random = np.random.default_rng(0)
    market = np.repeat(["a", "b", "c", None], [500, 300, 5, 100])
    y = (random.random(905) < 0.4) & (market != "c")
    old = random.normal(y)
    new = old + np.where(market == "b", -0.6, 0.6) * y + random.normal(0, 0.2, 905)
    rows = pl.DataFrame({"y": y.astype(int), "new": new, "old": old, "market": market.tolist()})
    rows.write_parquet(file := tmp_path / "rows.parquet")
    claims = {"goal": {"specificity": 0.5}, "margin": {"auc": 0.01, "sensitivity": 0.05}}
    found, expected = (
        function("y", ["new", "old"], data=x, by="market", cutoff=0.5, each_group=True, **claims)
        for x in (file, rows)
    )

    def told(result):
        return [
            (x.group, x.measure, x.verdict, x.estimate and x.estimate.low) for x in result.claims
        ]

    assert (
        found.curves["new"] if function is rw.compare else found.curves[0].roc
    ).marker.source.lazy
    assert told(found) == [pytest.approx(each) for each in told(expected)]
    assert {x.group for x in found.claims if x.verdict == "not met"} == {"b"}
    words = [
        "--truth",
        "y",
        "--score",
        "new",
        "--score",
        "old",
        "--by",
        "market",
        "--margin",
        "0.01",
        "--gate",
    ]
    statuses = [cli(function.__name__, file, *words, *x).status for x in ([], ["--each-group"])]
    assert statuses == [0, 1]
