"""Rows with several classes, each matched by name to its own score."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from rocwise.analyses.common.own_scores import refuse_shared_scores
from rocwise.core.arrays import Mask
from rocwise.core.errors import InputError, UndefinedError, listing
from rocwise.core.folding import fold
from rocwise.data.codes import dense_codes
from rocwise.data.column import explaining
from rocwise.data.load import load_rows
from rocwise.data.request import DataOptions, DataRequest, Need, Spec, needs_of
from rocwise.samples.memory import MemoryDataset
from rocwise.samples.sample import Sample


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


def load_classes(truth: Spec, named: Mapping[str, Spec], options: DataOptions) -> ClassRows:
    for option in ("positive", "negative"):
        if options.get(option) is not None:
            raise InputError(f"With several classes there is no `{option}`. Leave it out.", option)
    needs = [Need("truth", "label", truth), *needs_of("score", "score", named)]
    request = DataRequest(needs, options)
    rows = load_rows(request, "A multiclass analysis")
    refuse_shared_scores(request, rows.columns)
    outcome, design = rows["truth"], rows.design
    codes, labels = outcome.values, outcome.labels or ()
    places = {fold(label): code for code, label in enumerate(labels)}
    wanted = {fold(name): name for name in named}
    if places.keys() - wanted.keys() or len(wanted) != len(named) or len(wanted) < 2:
        with explaining(rows.table.assumed):
            raise InputError(
                f"{outcome.name} has the classes {listing(map(repr, labels))}, but the scores "
                f"are for {listing(map(repr, named))}. Give one score for each of two or more "
                "classes: name its column as the class, or say in `scores` which class it is for.",
                "score",
            )
    scores = {name: score for name, score in rows.several("score").items() if fold(name) in places}
    sample = Sample.of(rows.account, outcome.name, "", "")
    kept = codes >= 0 if rows.kept is None else rows.kept
    masks = {name: kept & (codes == places[fold(name)]) for name in scores}
    masks = {name: mask for name, mask in masks.items() if mask.any()}
    absent = tuple(name for name in named if name not in masks)
    if len(masks) < 2:
        raise UndefinedError(
            f"No row of {outcome.name} is of class {listing(map(repr, absent))}, which leaves "
            "nothing to tell apart. An AUC needs rows of two or more classes."
        )
    if design.cluster is not None:
        design = design._replace(cluster=dense_codes(design.cluster)[1])
    return ClassRows(masks, MemoryDataset(sample, (kept, kept), scores, design), absent)
