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


def example(name: str) -> Path:
    """Return the path of a bundled CSV file.

    Parameters
    ----------
    name
        A key of `EXAMPLES`: "mice", "markers", "dosage" or "hanley-mcneil". Or "cohort" for
        `survival`, "readings" for `readers`, "clinic" for `adjusted`, "risks" for `risk` and
        "photos" for `multilabel`.
    """
    check_choice("example", name, (*EXAMPLES, "cohort", "readings", "clinic", "risks", "photos"))
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the files inside the package; a checkout keeps them beside src/.
    home = package if (package / "examples").is_dir() else package.parents[1]
    return home / "examples" / f"{name}.csv"
