"""A plan in words: the protocol sentence, and the names of its assumptions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rocwise.analyses.common.estimate import percent

# The options of a planner, checked and with their defaults filled in.
Assumptions = Mapping[str, Any]


class Found(NamedTuple):
    """What a planner found. `repeats` counts the simulated studies behind `reached`."""

    groups: tuple[int, int]
    n_enrolled: int
    enrolled_by_group: tuple[int, int] | None
    reached: float
    widths: Mapping[str, float]
    repeats: int


TITLES = {
    "width": "Study size for the precision of one AUC",
    "test": "Study size to test one AUC against a reference",
    "compare": "Study size to compare two AUCs",
    "accuracy": "Study size for the precision of sensitivity and specificity",
    "goal": "Study size to beat a performance goal",
    "validation": "Study size to validate predicted risks",
}
LABELS = {
    "auc": "AUC",
    "auc1": "First AUC",
    "auc2": "Second AUC",
    "n_positive": "Positives",
    "n_negative": "Negatives",
    "n_total": "Total",
    "n_enrolled": "To enrol",
    "ratio": "Negatives per positive",
    "min_sensitivity": "Goal for sensitivity",
    "min_specificity": "Goal for specificity",
    "sd_ratio": "SD ratio",
    "target_auc_width": "AUC width asked",
    "target_slope_width": "Slope width asked",
    "target_observed_expected_width": "O/E width asked",
    "auc_width": "AUC width",
    "observed_expected_width": "O/E width",
    "auc_n_total": "Total for AUC",
    "slope_n_total": "Total for slope",
    "observed_expected_n_total": "Total for O/E",
    "log_odds_sd": "Log odds SD",
    "target_width": "Width asked",
    "target_power": "Power asked",
    "continuous_n_total": "Total (continuous)",
    "continuous_width": "Width (continuous)",
    "hanley_mcneil_n_total": "Total (Hanley-McNeil)",
    "hanley_mcneil_width": "Width (Hanley-McNeil)",
    "buderer_n_total": "Total (Buderer)",
    "buderer_width": "Width (Buderer)",
    "wilson_n_total": "Total (Wilson)",
    "wilson_width": "Width (Wilson)",
}
_METHODS = {
    "hanley-mcneil": "Hanley-McNeil",
    "buderer": "Buderer",
    "wilson": "Wilson",
    "exact-binomial": "Exact binomial test",
}


def label(name: str) -> str:
    return LABELS.get(name, name.replace("_", " ").capitalize())


def typed(value: object) -> str:
    """Return an assumption as it would be typed."""
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def method_name(method: str) -> str:
    return _METHODS.get(method, method)


def _joined(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _precision(question: str, given: Assumptions, reached: float) -> str:
    level = percent(given["level"])
    if question == "width":
        what = f"a two-sided {level} confidence interval for the AUC"
    else:
        names = [name for name in ("sensitivity", "specificity") if name in given]
        kind = f"two-sided {level} {'Wald' if given['method'] == 'buderer' else 'Wilson'}"
        what = f"{kind} confidence intervals" if len(names) > 1 else f"a {kind} confidence interval"
        what += f" for {_joined(names)}"
    width = f"at most {typed(given['width'])}" if "width" in given else f"{reached:.4g}"
    if "width" not in given and {"sensitivity", "specificity"} <= given.keys():
        width = f"at most {width}"
    if "assurance" in given:
        return f"{what} with a total width of {width} in {percent(given['assurance'])} of studies"
    return f"{what} with an expected total width of {width}"


def _goals(given: Assumptions) -> str:
    tail = given["alpha"] / given["sides"]
    claims = [
        f"{name} is above {typed(given[f'min_{name}'])}"
        for name in ("sensitivity", "specificity")
        if name in given
    ]
    return (
        f"{'both ' if claims[1:] else ''}{_joined(claims)}, {'each ' if claims[1:] else ''}in a "
        f"one-sided exact binomial test at alpha {typed(tail)} (the lower limit of the two-sided "
        f"{percent(1 - 2 * tail)} Clopper-Pearson interval lies above the goal)"
    )


def _goal_method(given: Assumptions) -> str:
    split = ", with the number of positives treated as random" if "prevalence" in given else ""
    text = f"The power is an exact binomial sum (Clopper and Pearson 1934){split}"
    if "power" in given:
        target = percent(given["power"])
        text += f", and stays at {target} or more in every larger sample of these proportions"
    return text + "."


def _power(question: str, given: Assumptions, reached: float) -> str:
    power = "over 99.9%" if reached > 0.999 else f"{reached:.1%}"
    power = f"at least {percent(given['power'])}" if "power" in given else power
    if question == "goal":
        return f"{power} power to show that {_goals(given)}"
    if "margin" in given:
        tail, margin = given["alpha"] / given["sides"], typed(given["margin"])
        return (
            f"{power} power to show that the first AUC is non-inferior to the second with a "
            f"margin of {margin}, in a one-sided test at alpha {typed(tail)} (the lower limit of "
            f"the two-sided {percent(1 - 2 * tail)} confidence interval for first minus second "
            f"lies above -{margin})"
        )
    if question == "test":
        gap = given["auc"] - given["reference"]
        subject, other = "the AUC", typed(given["reference"])
    else:
        gap = given["auc1"] - given["auc2"]
        subject, other = "the first AUC", "the second"
    claim = "differs from" if given["sides"] == 2 else "is above" if gap > 0 else "is below"
    test = f"{'two' if given['sides'] == 2 else 'one'}-sided test at alpha {typed(given['alpha'])}"
    return f"{power} power to show that {subject} {claim} {other}, in a {test}"


def _assumed(given: Assumptions) -> list[str]:
    items = [
        f"{words} of {typed(given[name])}"
        for name, words in (
            ("auc", "an AUC"),
            ("auc1", "a first AUC"),
            ("auc2", "a second AUC"),
            ("sensitivity", "a sensitivity"),
            ("specificity", "a specificity"),
            ("prevalence", "a cohort with a prevalence"),
        )
        if name in given
    ]
    if "ratio" in given:
        ratio = given["ratio"]
        items.append(f"{typed(ratio)} negative{'' if ratio == 1 else 's'} per positive")
    if "correlation" in given and given.get("paired") is not False:
        r = given["correlation"]
        items.append(f"a correlation of {typed(r)} between the two scores within each class")
    if "sd_ratio" in given:
        spread = given["sd_ratio"]
        items.append(
            "normal scores with the same SD in both classes"
            if spread == 1
            else f"normal scores whose SD in positives is {typed(spread)} times that in negatives"
        )
    return items


def _accuracy_method(given: Assumptions) -> str:
    cohort = "prevalence" in given
    if "assurance" in given:
        split = ", with the number of positives treated as random" if cohort else ""
        return (
            "The chance is an exact binomial sum over Wilson's intervals (Wilson 1927), as "
            f"modified for very few hits or misses (Brown et al. 2001){split}."
        )
    formula = "Buderer's formula (Buderer 1996)"
    if given["method"] == "wilson":
        formula = "Wilson's interval (Wilson 1927) at the assumed values"
    if cohort and "width" in given:
        return (
            f"The calculation uses {formula} with the total rounded up once, so the groups are "
            "those expected on average."
        )
    return f"The calculation uses {formula}."


def _auc_method(question: str, given: Assumptions, repeats: int) -> str:
    model = given["variance"]
    variance = {
        "hanley-mcneil": "the exponential-model variance (Hanley and McNeil 1982)",
        "binormal": "the binormal variance (Obuchowski and McClish 1997)",
        "continuous": "the exact variance of the empirical AUC (Hanley and McNeil 1982)",
        "pilot": f"the variance (DeLong et al. 1988) of {given.get('pilot')}",
    }[model]
    if question != "compare":
        analysis = (
            "the logit interval on DeLong's variance (DeLong et al. 1988), widened to a score "
            "interval (Newcombe 2006) in small samples"
        )
    elif given.get("paired") is False:
        analysis = "MOVER (Zou and Donner 2008) on DeLong's variances (DeLong et al. 1988)"
    else:
        analysis = (
            "Student's t on DeLong's variance (DeLong et al. 1988), widened towards MOVER (Zou "
            "and Donner 2008)"
        )
    text = f"The calculation uses {variance}"
    if question != "width" and model in ("hanley-mcneil", "binormal"):
        text += " in a Wald test"
        if question == "compare" and "margin" not in given:
            text += ", with the first AUC as the reference that both have under the null hypothesis"
    elif question != "width" or repeats:
        text += f", for an analysis by {analysis}"
    if repeats:
        split = ", a random number of positives" if "prevalence" in given else ""
        text += (
            f"; it was refined by simulation ({repeats:,} studies on normal scores{split}, "
            f"seed {given['seed']})"
        )
    return text + "."


def _pairing(given: Assumptions) -> bool | None:
    """Return whether every subject has both scores, or None if that was left open."""
    paired: bool | None = given.get("paired", True if given.get("correlation") != 0 else None)
    return paired


def _samples(given: Assumptions, size: int) -> str:
    return {
        True: "Every subject has both scores.",
        False: "The two AUCs come from separate samples, each of this size: "
        f"{2 * size:,} subjects in both.",
        None: "If the two AUCs come from separate samples, each must be of this size: "
        f"{2 * size:,} subjects in both.",
    }[_pairing(given)]


def _enrolment(given: Assumptions, found: Found) -> str:
    paired, total = _pairing(given), found.n_enrolled
    text = f"To allow for {percent(given['dropout'])} dropout, {total:,} subjects will be enrolled"
    if paired is None:
        text += f" if each has both scores, or {2 * total:,} in two separate samples"
    if found.enrolled_by_group is None:
        return text + (f", {total // 2:,} in each sample." if paired is False else ".")
    return text + ": {:,} positive and {:,} negative{}.".format(
        *found.enrolled_by_group, "" if paired else " in each sample"
    )


def statement(question: str, given: Assumptions, found: Found) -> str:
    """Return the text for a protocol."""
    m, n = found.groups
    aim = (_power if "alpha" in given else _precision)(question, given, found.reached)
    sentences = [
        f"A sample of {m:,} positive and {n:,} negative subjects ({m + n:,} in all) gives {aim}, "
        f"assuming {_joined(_assumed(given))}."
    ]
    if question == "compare":
        sentences.append(_samples(given, m + n))
    if found.widths:
        each = [f"{width:.3g} for {name}" for name, width in found.widths.items()]
        sentences.append(f"Taken one at a time, the widths are {_joined(each)}.")
    if "variance" in given:
        sentences.append(_auc_method(question, given, found.repeats))
    else:
        sentences.append((_goal_method if question == "goal" else _accuracy_method)(given))
    if given["dropout"]:
        sentences.append(_enrolment(given, found))
    return " ".join(sentences)
