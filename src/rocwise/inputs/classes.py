"""Rows with several classes, each matched by name to its own score."""

from dataclasses import replace
from typing import NamedTuple

from rocwise.arrays import Mask
from rocwise.errors import InputError, UndefinedError, listing
from rocwise.inputs.codes import dense_codes
from rocwise.inputs.column import explaining
from rocwise.inputs.labels import fold
from rocwise.inputs.memory import MemoryDataset
from rocwise.inputs.request import Request
from rocwise.inputs.rows import Rows


class ClassRows(NamedTuple):
    """The rows of each class, by the name of its score, and a dataset of all of them.

    `absent` are the classes with a score but no rows.
    """

    masks: dict[str, Mask]
    dataset: MemoryDataset
    absent: tuple[str, ...]

    def against(self, name: str, others: Mask) -> MemoryDataset:
        """Return one class, as positive, against other rows."""
        sample = replace(self.dataset.sample, positive=name, negative="the rest")
        return replace(self.dataset, sample=sample, masks=(self.masks[name], others))


def load_classes(request: Request) -> ClassRows:
    for option in ("positive", "negative"):
        if request.options.get(option) is not None:
            raise InputError(f"With several classes there is no {option}. Leave it out.", option)
    rows = Rows(request)
    truth, codes, labels = rows.grouping("truth")
    places = {fold(label): code for code, label in enumerate(labels)}
    wanted = {fold(name): name for name in request.scores}
    if places.keys() - wanted.keys() or len(wanted) != len(request.scores) or len(wanted) < 2:
        with explaining(rows.assumed):
            raise InputError(
                f"{truth} has the classes {listing(map(repr, labels))}, but the scores are for "
                f"{listing(map(repr, request.scores))}. Give one score for each of two or more "
                "classes, named as the class or as a {class: column} mapping.",
                "score",
            )
    scores = {name: rows.score(name) for key, name in wanted.items() if key in places}
    design = rows.design()
    sample = rows.describe(truth, "", "")
    kept = codes >= 0 if rows.left_out is None else ~rows.left_out
    masks = {name: kept & (codes == places[fold(name)]) for name in scores}
    masks = {name: mask for name, mask in masks.items() if mask.any()}
    absent = tuple(name for name in request.scores if name not in masks)
    if len(masks) < 2:
        raise UndefinedError(
            f"No row of {truth} is of class {listing(map(repr, absent))}, which leaves nothing to "
            "tell apart. An AUC needs rows of two or more classes."
        )
    if design.cluster is not None:
        design = design._replace(cluster=dense_codes(design.cluster)[1])
    return ClassRows(masks, MemoryDataset(sample, (kept, kept), scores, design), absent)
