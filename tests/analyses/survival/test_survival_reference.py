"""Against riskRegression and survival, on published data sets."""

import pytest

import rocwise as rw

TIMED = {
    "melanoma": (1000, 1800),
    "paquid": (3, 5, 10),
    "veteran": (30, 100, 200),
    "mgus": (60, 120),
}


def analysed(reference, inputs, scores, **options):
    return rw.survival(
        "status",
        scores,
        data=reference.data(inputs["data"]),
        time="time",
        horizons=inputs["horizon"],
        positive=1,
        censored=0,
        direction=inputs.get("direction", "higher"),
        **options,
    )


@pytest.mark.parametrize("name", [f"{x}.{at}" for x, times in TIMED.items() for at in times])
def test_auc_at_a_horizon(reference, name):
    case = reference.case(f"timed.{name}")
    inputs, expected = case["inputs"], case["expected"]
    horizon = analysed(reference, inputs, inputs["scores"], method="textbook").horizons[
        inputs["horizon"]
    ]
    curves, difference = list(horizon.curves.values()), horizon.pairs[0].difference
    assert [each.auc for each in curves] == pytest.approx(expected["auc"], abs=1e-9)
    assert [each.interval().se for each in curves] == pytest.approx(expected["se"], rel=0.01)
    value, se = expected["auc"][0], curves[0].interval().se
    assert horizon.aucs[inputs["scores"][0]].low == pytest.approx(value - 1.959964 * se)
    assert difference.high == pytest.approx(difference.value + 1.959964 * difference.se)
    assert curves[0].n_positive == expected["n_positive"]
    assert difference.value == pytest.approx(expected["difference"], abs=1e-9)
    assert difference.se == pytest.approx(expected["difference_se"], rel=0.01)


@pytest.mark.parametrize("name", ["melanoma", "paquid"])
def test_auc_with_cox_weights(reference, name):
    case = reference.case(f"censoring.{name}")
    inputs, expected = case["inputs"], case["expected"]
    found = analysed(reference, inputs, inputs["scores"], method="textbook", censoring="cox")
    aucs = found.horizons[inputs["horizon"]].aucs.values()
    assert [x.value for x in aucs] == pytest.approx(expected["auc"], abs=case["tolerance"]["abs"])
    assert [x.se for x in aucs] == pytest.approx(expected["se_at_known_weights"], rel=0.01)


def test_cox_weights_are_those_of_coxph(reference):
    case = reference.case("censoring.melanoma")
    horizon = analysed(reference, case["inputs"], case["inputs"]["scores"]).horizons[2500]
    found = [x.value for x in horizon.aucs.values()]
    assert found == pytest.approx(case["expected"]["auc"], abs=1e-5)


@pytest.mark.parametrize("name", ["veteran", "mgus"])
@pytest.mark.parametrize("kind", ["harrell", "uno"])
def test_concordance(reference, name, kind):
    case = reference.case(f"concordance.{name}")
    score = case["inputs"]["score"]
    found = getattr(
        analysed(reference, case["inputs"], score, method="textbook").concordance[score], kind
    )
    assert found.value == pytest.approx(case["expected"][kind], abs=1e-9)
    assert found.se == pytest.approx(case["expected"][f"{kind}_se"], rel=0.03)
