"""Reader studies against MRMCaov, and their sizes against Hillis, Obuchowski and Berbaum."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw
from rocwise.stats.readers import Panel, influences

COLUMNS = {"reader": "reader", "case": "case", "modality": "modality"}
EXACT = ("van_dyke", "van_dyke.fixed", "franken", "three.random", "three.fixed")
EXACT += ("van_dyke.sensitivity", "van_dyke.specificity")


@pytest.mark.parametrize("name", [*EXACT, "van_dyke.jackknife"])
def test_agrees_with_mrmcaov(reference, name):
    case = reference.case(f"readers.{name}")
    given = case["inputs"]
    study = rw.readers(
        "truth",
        "rating",
        data=reference.data(given["data"]),
        measure=given["metric"],
        cutoff=given.get("cutoff"),
        fixed_readers=given["readers"] == "fixed",
        method="textbook",
        **COLUMNS,
    )
    means, pairs = study.modalities.values(), study.pairs
    found = {
        "means": [each.value for each in means],
        "mean_se": [each.se for each in means],
        "mean_df": [each.df for each in means],
        "difference": [each.difference.value for each in pairs],
        "df": [each.df for each in pairs],
        "p_value": [each.p_value for each in pairs],
        "overall_p_value": study.overall.p_value,
    }
    found |= {key: [getattr(x.difference, key) for x in pairs] for key in ("se", "low", "high")}
    for key, expected in case["expected"].items():
        # The jackknife's covariances are about 1% above DeLong's.
        exact = name in EXACT or key in ("means", "difference")
        tolerance = {"abs": 1e-8} if exact else {"rel": 0.02} if "se" in key or "df" in key else {}
        assert found[key] == pytest.approx(expected, **(tolerance or {"abs": 1e-3})), key


@pytest.mark.parametrize("name", ["gaps", "crossover"])
def test_an_influence_of_0_for_unread_cases_agrees_with_mrmcaov(reference, name):
    case = reference.case(f"readers.{name}")
    rows = pl.read_csv(reference.data(case["inputs"]["data"]))
    codes = [rows[x].rank("dense").to_numpy() - 1 for x in ("modality", "reader", "case")]
    ratings = np.full([each.max() + 1 for each in codes], np.nan)
    ratings[*codes] = rows["rating"]
    ill = np.isin(np.arange(ratings.shape[-1]), codes[2][rows["truth"].to_numpy() == 1])
    wins = np.ma.masked_invalid(np.sign(ratings[..., ill, None] - ratings[..., None, ~ill]) + 1) / 2
    (values, first), (_, second) = (influences(wins.mean(x).filled(np.nan)) for x in (-1, -2))
    variance, df = Panel.of(values, np.dstack([first, second])).spread([0, 1]).of_mean(False)

    assert values.mean(axis=1) == pytest.approx(case["expected"]["means"])
    assert variance**0.5 == pytest.approx(case["expected"]["se"], rel=0.05)
    assert df == pytest.approx(case["expected"]["df"], rel=0.15)


def test_van_dyke_needs_213_cases_with_5_readers_and_163_with_10(reference):
    pilot = rw.readers("truth", "rating", data=reference.data("van_dyke.csv"), **COLUMNS)
    observed = pilot.pairs[0].difference.value

    assert rw.plan.readers(pilot=pilot, difference=0.05, n_readers=5, power=0.8).n_total == 213
    assert rw.plan.readers(pilot=pilot, difference=observed, n_readers=10, power=0.8).n_total == 163
