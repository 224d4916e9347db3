"""Published figures and other tools' answers on third-party data sets."""

import re

import numpy as np
import polars as pl
import pytest

import rocwise as rw


def limits(estimate):
    return [estimate.low, estimate.high]


def rows(given):
    options = {"sample_weight": given.get("weight"), "cluster": given.get("cluster")}
    return {"data": given["data"], "positive": given["positive"], **options}


def curve_of(given):
    if "positive_counts" in given:
        names = ("score", "positive_counts", "negative_counts", "data")
        return rw.roc_from_counts(**{name: given[name] for name in names})
    direction = "lower" if given.get("negate_score") else "higher"
    return rw.roc(given["label"], given["score"], direction=direction, **rows(given))


def area(given):
    curve = curve_of(given)
    found = curve.interval(method="delong")
    return {
        "n_pos": curve.n_positive,
        "n_neg": curve.n_negative,
        "auc": curve.auc,
        "auc_ties_as_wins": curve.tie_bounds[1],
        "average_precision": curve.precision_recall().average_precision,
        "variance": found.se**2,
        "se": found.se,
        "ci": limits(found),
        "ci95": limits(found),
        "ci90": limits(curve.interval(0.9, "delong")),
    }


def weighted_variance(given):
    # The peer leaves out each class's m / (m - 1), which brackets our variance.
    curve = curve_of(given)
    variance, sizes = curve.interval().se ** 2, sorted((curve.n_positive, curve.n_negative))
    return {"auc": curve.auc, "variance_plain": Between(*(variance * (1 - 1 / n) for n in sizes))}


class Between:
    def __init__(self, low, high):
        self.low, self.high = low, high


def best(given):
    rule = {"youden": "youden", "closest.topleft": "closest", "roc01": "closest", "F1_score": "f1"}
    curve, ratio = curve_of(given), given.get("cost_fn")
    tied = curve.best(rule.get(given["criterion"], "cost"), cost_ratio=ratio).tied_cutoffs[::-1]
    rates = ("sensitivity", "specificity")
    found = {name: [getattr(curve.at(each), name).value for each in tied] for name in rates}
    return {"cutoff_observed": tied, **found}


def partial(given):
    curve, bounds = curve_of(given), {given["focus"]: given["range"]}
    return {
        "raw": curve.partial_auc(**bounds).value,
        "mcclish": curve.partial_auc(**bounds, standardize=True).value,
    }


def whole_curve(given):
    curve = curve_of(given)
    return {
        "sensitivity": [*curve.sensitivity[::-1], 0],
        "specificity": [*curve.specificity[::-1], 1],
    }


def paired(given):
    found = rw.compare(given["label"], given["score"], method="delong", **rows(given))
    pair = found.pairs[0]
    variances = sum(each.se**2 for each in found.aucs.values())
    return {
        "difference": pair.difference.value,
        "variance_of_difference": pair.difference.se**2,
        "covariance": (variances - pair.difference.se**2) / 2,
        "z": pair.statistic,
        "ci": limits(pair.difference),
        "ci95": limits(pair.difference),
        "p": found.overall.p_value,
        "chi_square": found.overall.statistic,
        "df": found.overall.df,
    }


def unpaired(given):
    by = pl.read_csv(given["data"])[given["group"]]
    by = by >= 30 if given["group"] == "age" else by
    found = rw.compare_groups(given["label"], given["score"], by=by, method="delong", **rows(given))
    return {
        "auc": [each.value for each in found.aucs.values()],
        "variance": [each.se**2 for each in found.aucs.values()],
        "statistic": found.pairs[0].statistic,
        "p_normal": found.pairs[0].p_value,
    }


def classes(given):
    data = pl.read_csv(given["data"])[slice(*given.get("rows_half_open", [None]))]
    averages = {
        "hand_till": "hand-till",
        "auc": "hand-till",
        "ovr_macro": "macro",
        "ovr_weighted": "weighted",
    }
    found = {
        key: rw.multiclass(given["label"], given["scores"], data=data, average=average)
        for key, average in averages.items()
    }
    per_class = [curve.auc for curve in found["auc"].curves.values()]
    return {"ovr_per_class": per_class, **{key: each.auc.value for key, each in found.items()}}


def table(given):
    found = {}
    for method in ("wilson", "clopper-pearson"):
        point = curve_of(given).at(given["cutoff"], method=method)
        found |= point.to_dict()
        for rate in ("sensitivity", "specificity"):
            found[f"{rate}_{method.replace('-', '_')}"] = limits(getattr(point, rate))
    return found


def predictive(given):
    point = rw.confusion(**given)
    return {"ppv": point.ppv.value, "npv": point.npv.value}


def summary(given):
    return {
        "ci": limits(
            rw.auc_interval(given["auc"], n_positive=given["n_pos"], n_negative=given["n_neg"])
        )
    }


ANSWERS = {
    r"delong\.|sas\.auc|hm1982\.delong|realstats\.dosage": area,
    r"average_precision|weighted\.|clustered\.": area,
    r"weighted_variance": weighted_variance,
    r"youden|closest_topleft|cutpointr": best,
    r"pauc": partial,
    r"curve\.": whole_curve,
    r"paired\.|sas\.contrast|clustered_paired": paired,
    r"unpaired": unpaired,
    r"multiclass\.iris(_unbalanced|\.hand_till\.proc)?$": classes,
    r"two_by_two": table,
    # At a zero cell the published adjustment moves the estimate away from Bayes' rule.
    r"mercaldo\.(?!zero_cell)": predictive,
    r"realstats\.hanley|newcombe5\.perfect": summary,
    r"newcombe5\.(?!perfect)": lambda given: {
        "ci95": limits(curve_of(given).interval(method="newcombe"))
    },
    r"mann_whitney": lambda given: {
        "p_continuity": curve_of(given).test(method="mann-whitney").p_value
    },
}
# Conventions and variants that rocwise does not offer, and figures that follow from the others.
NOT_OFFERED = {
    *("cutoff_midpoint", "value", "df", "p_t", "u", "p_no_continuity", "n_clusters"),
    *("variance_plain", "ovo_weighted", "ovr_micro", "ppv_ci95", "npv_ci95"),
}


@pytest.mark.parametrize("pattern", ANSWERS)
def test_reference_cases(reference, pattern):
    cases = [case for name, case in reference.cases.items() if re.match(pattern, name)]
    assert cases
    for case in cases:
        given = dict(case["inputs"])
        if "data" in given:
            given["data"] = reference.data(given["data"])
        found, tolerance = ANSWERS[pattern](given), case["tolerance"]
        for key, expected in case["expected"].items():
            if isinstance(found.get(key), Between):
                assert found[key].low < expected < found[key].high, case["id"]
            elif key in found or key not in NOT_OFFERED:
                close = {"atol": tolerance["abs"], "rtol": tolerance["rel"]}
                np.testing.assert_allclose(
                    found[key], expected, **close, err_msg=f"{case['id']} {key}"
                )


def test_weighted_variance_with_its_factors(reference):
    given = {"data": reference.data("asah.csv"), "positive": "Poor", "sample_weight": "age"}
    assert rw.roc("outcome", "s100b", **given).interval().se ** 2 == pytest.approx(0.00262559537233)
