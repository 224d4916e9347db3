"""Small data sets that come with rocwise."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from rocwise.core.errors import check_choice


class Example(NamedTuple):
    """What a bundled data set holds, and how to analyse it.

    Attributes
    ----------
    title, description
        A few words, and a sentence.
    arguments
        For `analyze(data=example(name), **arguments)`.
    """

    title: str
    description: str
    arguments: Mapping[str, Any]


EXAMPLES: Mapping[str, Example] = MappingProxyType(
    {
        "mice": Example(
            "Obese mice",
            "120 synthetic mice with their weight, length and diet. Does weight tell obesity?",
            {"truth": "obese", "scores": ["weight"]},
        ),
        "markers": Example(
            "Three markers of sepsis",
            "240 synthetic patients. Albumin is lower in sepsis, a few values are missing, and "
            "sex can serve as a subgroup.",
            {
                "truth": "outcome",
                "scores": ["procalcitonin", "crp", "albumin"],
                "positive": "sepsis",
                "direction": {"albumin": "lower"},
                "missing": "drop",
            },
        ),
        "dosage": Example(
            "Dose and death",
            "A table of counts after the Real Statistics ROC example: how many live and die at "
            "each dose.",
            {"scores": ["dose"], "positive_counts": "dies", "negative_counts": "lives"},
        ),
        "hanley-mcneil": Example(
            "Ratings of CT images",
            "A table of counts from Hanley and McNeil (1982): 109 images rated from 1, surely "
            "normal, to 5, surely abnormal.",
            {"scores": ["rating"], "positive_counts": "positives", "negative_counts": "negatives"},
        ),
    }
)


class Worked(NamedTuple):
    """An example of the analysis `command`, on the bundled `file`."""

    command: str
    file: str
    example: Example


def _worked(command: str, file: str, title: str, description: str, **arguments: Any) -> Worked:
    return Worked(command, file, Example(title, f"Synthetic: {description}.", arguments))


_READINGS = {
    "truth": "cancer",
    "score": "rating",
    "reader": "reader",
    "case": "case",
    "modality": "modality",
}
_ANIMALS = ["cat", "dog", "fox"]
_OF_ANIMALS = [f"p_{each}" for each in _ANIMALS]
WORKED = (
    *(Worked("analyze", name, each) for name, each in EXAMPLES.items()),
    _worked(
        "compare",
        "holdout",
        "A new model and the old",
        "2,833 events of many users, with sampling weights",
        truth="label",
        scores=["new", "old"],
        cluster="user",
        sample_weight="weight",
    ),
    _worked(
        "risk",
        "risks",
        "Two risk models",
        "900 patients, each with an old and a new predicted risk",
        truth="event",
        risks=["new", "old"],
        thresholds=[0.1, 0.2],
    ),
    _worked(
        "survival",
        "cohort",
        "A liver cohort",
        "400 patients, followed until death or a transplant",
        truth="status",
        positive="died",
        censored="alive",
        time="years",
        scores=["bilirubin"],
        horizons=[2, 5],
    ),
    _worked(
        "readers",
        "readings",
        "Six readers and an aid",
        "6 readers rate 120 cases twice",
        **_READINGS,
    ),
    _worked(
        "adjusted",
        "clinic",
        "A peptide and age",
        "900 patients of a clinic",
        truth="disease",
        score="peptide",
        covariates=["age", "sex"],
        cutoffs_at={"age": [40, 50, 60, 70]},
    ),
    _worked(
        "fit",
        "mice",
        "Weight, length and diet",
        "120 mice",
        truth="obese",
        predictors=["weight", "length", "diet"],
    ),
    _worked(
        "multiclass",
        "pets",
        "Cat, dog or fox",
        "300 photos of one animal each",
        truth="animal",
        scores=_OF_ANIMALS,
    ),
    _worked(
        "multilabel",
        "photos",
        "Animals in photos",
        "400 photos, each of any number of animals",
        truth=_ANIMALS,
        scores=_OF_ANIMALS,
    ),
    _worked(
        "grouped-auc",
        "holdout",
        "Each user's events",
        "2,833 events of many users",
        truth="label",
        score="new",
        within="user",
    ),
    _worked(
        "plan readers",
        "readings",
        "From a pilot of six readers",
        "6 readers rate 120 cases twice",
        **_READINGS,
        difference=0.05,
        n_readers=8,
        power=0.8,
    ),
)


def example(name: str) -> Path:
    """Return the path of a bundled CSV file.

    Parameters
    ----------
    name
        A key of `EXAMPLES`: "mice", "markers", "dosage" or "hanley-mcneil". Or "cohort" for
        `survival`, "readings" for `readers`, "clinic" for `adjusted`, "risks" for `risk`,
        "holdout" for `compare`, "pets" for `multiclass` and "photos" for `multilabel`.
    """
    check_choice("example", name, dict.fromkeys(each.file for each in WORKED))
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the files inside the package; a checkout keeps them beside src/.
    home = package if (package / "examples").is_dir() else package.parents[1]
    return home / "examples" / f"{name}.csv"
