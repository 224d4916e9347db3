"""Sentences that the methods paragraphs of several results share."""

from collections.abc import Iterable

from rocwise.errors import listing
from rocwise.results.auc_inference import DESCRIPTIONS
from rocwise.results.estimate import BareEstimate, Estimate, percent
from rocwise.results.roc import Roc
from rocwise.version import VERSION


def auc_methods(estimates: Iterable[Estimate | BareEstimate]) -> list[str]:
    """Return the sentences on how AUCs and their intervals were found."""
    used = sorted({each.method for each in estimates if each.method})
    sentences = ["The area under the empirical ROC curve (AUC) counts a tie as one half."]
    if used:
        sentences.append(f"Its interval is {'; or '.join(DESCRIPTIONS[each] for each in used)}.")
    return sentences


def index_tests(curves: Iterable[Roc]) -> str:
    scores = list(dict.fromkeys(f"{each.score} ({each.direction})" for each in curves))
    subject = "index tests were" if len(scores) > 1 else "index test was"
    return (
        f"The {subject} {listing(scores, 20)}; the direction that points to the positive class "
        "was set, not chosen from the data."
    )


def closing(level: float) -> str:
    return f"Intervals are two-sided at {percent(level)}; the software was rocwise {VERSION}."
