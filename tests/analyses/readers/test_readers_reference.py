"""Reader studies against MRMCaov, and their sizes against Hillis, Obuchowski and Berbaum."""

import pytest

import rocwise as rw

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
def test_an_incomplete_design_agrees_with_mrmcaov(reference, name):
    case = reference.case(f"readers.{name}")
    data, expected = reference.data(case["inputs"]["data"]), case["expected"]
    study = rw.readers("truth", "rating", data=data, method="textbook", **COLUMNS)
    (pair,) = study.pairs

    assert [x.value for x in study.modalities.values()] == pytest.approx(expected["means"])
    assert pair.difference.se == pytest.approx(expected["se"], rel=0.05)
    assert pair.df == pytest.approx(expected["df"], rel=0.15)


def test_van_dyke_needs_213_cases_with_5_readers_and_163_with_10(reference):
    pilot = rw.readers("truth", "rating", data=reference.data("van_dyke.csv"), **COLUMNS)
    observed = pilot.pairs[0].difference.value

    assert rw.plan.readers(pilot=pilot, difference=0.05, n_readers=5, power=0.8).n_total == 213
    assert rw.plan.readers(pilot=pilot, difference=observed, n_readers=10, power=0.8).n_total == 163
