"""The figures of a reader study: average curves, each reader's curves, and each reader's gain."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocwise.analyses.common.estimate import percent
from rocwise.analyses.curve.figures import legend_entry, roc_figure
from rocwise.analyses.readers.inference import Inference
from rocwise.core.arrays import Floats
from rocwise.core.counts import ScoreCounts, Tally
from rocwise.document import Axis, Figure, Layer, Line, Points
from rocwise.stats.readers import average_curve

_MOST_NAMED_READERS = 7


def _curves(found: Inference, arm: int) -> list[tuple[Floats, Floats]]:
    """Return each reader's false and true positive rates."""
    curves = []
    for block in found.design.blocks:
        m, n = block.sizes
        for classes in zip(block.positives[arm], block.negatives[arm], strict=True):
            _, tp, fp = ScoreCounts(*(Tally.of(keys.copy()) for keys in classes)).cutoffs()
            curves.append((np.r_[0, fp / n], np.r_[0, tp / m]))
    return curves


def _roc_figures(found: Inference) -> list[Figure]:
    design, averages, by_reader = found.design, [], []
    for arm, (name, mean) in enumerate({**found.modalities, **found.standalone}.items()):
        curves = _curves(found, arm)
        label = legend_entry(name, "AUC", mean) if found.measure.name == "auc" else name
        averages.append(Line(*average_curve(curves), label, arm))
        if arm >= len(design.modalities):
            continue
        named = len(curves) <= _MOST_NAMED_READERS
        lines = [
            Line(*average_curve([curve]), reader if named else "", at if named else None)
            for at, (reader, curve) in enumerate(zip(design.readers, curves, strict=True))
        ]
        if not named:
            lines.append(replace(averages[-1], label="Mean", series=0))
        by_reader.append(
            replace(
                roc_figure([], extra=lines, name=f"roc-readers-{arm + 1}"),
                title=f"Each reader's ROC curve: {name}",
                caption="" if named else "The grey curves are the readers'.",
            )
        )
    caption = "The readers' mean sensitivity at each specificity."
    if found.measure.name == "auc":
        caption += f" The legend gives the AUC with its {percent(found.level)} confidence interval."
    average = replace(roc_figure([], extra=averages), title="Average ROC curves", caption=caption)
    return [average, *by_reader]


def _readers_figure(found: Inference, slug: str) -> Figure:
    """Join each reader's results across the modalities, starting from the reference."""
    design, label = found.design, found.measure.label
    n, reference = len(design.modalities), found.pairs[-1].second if found.pairs else ""
    order = sorted(range(n), key=lambda at: design.modalities[at] != reference)
    places, values = np.arange(n), found.panel.values[order]
    layers: list[Layer] = [Line(places, each, series=None) for each in values.T]
    layers += [
        Points(places.repeat(values.shape[1]), values.ravel(), "Each reader", faint=True),
        Line(places, values.mean(axis=1), series=0),
        Points(places, values.mean(axis=1), "Mean"),
    ]
    for at, name in enumerate(design.algorithm):
        beside = places[[order.index(at)]] if design.algorithm[1:] else places
        layers.append(Points(beside, np.full(len(beside), found.value(n + at)), name, at + 1))
    return Figure(
        slug,
        f"Each reader's {label}",
        Axis("", (-0.3, n - 0.3), {place: design.modalities[at] for place, at in enumerate(order)}),
        Axis(label[0].upper() + label[1:]),
        layers,
        "A grey line joins the results of one reader." if n > 1 else "",
    )


def figures(results: Sequence[Inference]) -> list[Figure]:
    first, *others = results
    joined = [_readers_figure(first, "readers")]
    joined += [_readers_figure(each, f"readers-{each.measure.name}") for each in others]
    if not all(min(block.sizes) for block in first.design.blocks):
        return joined
    average, *by_reader = _roc_figures(next((x for x in others if x.measure.name == "auc"), first))
    main = [average, *joined] if first.measure.name == "auc" else [*joined, average]
    return main + by_reader
