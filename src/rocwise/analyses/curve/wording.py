"""Sentences that the methods paragraphs of several results share."""

from collections.abc import Iterable, Mapping

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.core.errors import listing
from rocwise.core.scale import DIRECTIONS, Scale
from rocwise.render.text import capitalised, in_words
from rocwise.stats.inference.method import describe


def auc_methods(estimates: Iterable[Estimate | BareEstimate]) -> list[str]:
    """Return the sentences on how AUCs and their intervals were found."""
    return [
        "The area under the empirical ROC curve (AUC) counts a tie as one half.",
        *(describe("Its interval is", (each.how for each in estimates))),
    ]


def scored_by(scales: Mapping[str, Scale]) -> str:
    pointing = {
        direction: in_words([name for name, x in scales.items() if x.direction == direction])
        for direction in DIRECTIONS
    }
    values = ", and ".join(f"{side} values of {names}" for side, names in pointing.items() if names)
    sentence = (
        f"{capitalised(values)} were taken to point to the positive class; this was not "
        "chosen from the data."
    )
    return " ".join(
        [sentence, *(part for each in scales.items() for part in ranking_sentences(*each))]
    )


def ranking_sentences(score: str, scale: Scale) -> list[str]:
    """Return the sentences on values of a score that are not plain numbers."""
    sentences = []
    if scale.order is not None:
        order = listing(scale.order, 50)
        sentences.append(f"The categories of {score} were ranked, lowest first: {order}.")
    for limit in scale.limits.values():
        side = "below" if limit[0] in "<≤" else "above"
        sentences.append(
            f"Values of {score} beyond the detection limit ({limit}) were tied with each other "
            f"and ranked {side} all measured values."
        )
    return sentences
