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
from rocwise.render.text import capitalised
from rocwise.stats.readers import average_curve

_MOST_NAMED_READERS = 7


def _curves(found: Inference, arm: int) -> list[tuple[Floats, Floats]]:
    """Return each reader's false and true positive rates."""
    curves = []
    for load in found.design.caseloads:
        classes = load.of_arm(arm, load.keys[arm])
        _, tp, fp = ScoreCounts(*map(Tally.of, classes)).cutoffs()
        curves.append((np.r_[0, fp / len(classes[1])], np.r_[0, tp / len(classes[0])]))
    return curves


def _roc_figures(found: Inference) -> list[Figure]:
    design, averages, by_reader = found.design, [], []
    who = design.terms.reader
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
                title=f"Each {who}'s ROC curve: {name}",
                caption="" if named else f"The grey curves are the {who}s'.",
            )
        )
    caption = f"The {who}s' mean sensitivity at each specificity."
    if found.measure.name == "auc":
        caption += f" The legend gives the AUC with its {percent(found.level)} confidence interval."
    average = replace(roc_figure([], extra=averages), title="Average ROC curves", caption=caption)
    return [average, *by_reader]


def _readers_figure(found: Inference, slug: str) -> Figure:
    """Join each reader's results across the modalities, starting from the reference."""
    design, label, who = found.design, found.measure.label, found.design.terms.reader
    n, reference = len(design.modalities), found.pairs[-1].second if found.pairs else ""
    order = sorted(range(n), key=lambda at: design.modalities[at] != reference)
    places, values = np.arange(n), found.panel.values[order]
    layers: list[Layer] = [Line(places, each, series=None) for each in values.T]
    layers += [
        Points(places.repeat(values.shape[1]), values.ravel(), f"Each {who}", faint=True),
        Line(places, values.mean(axis=1), series=0),
        Points(places, values.mean(axis=1), "Mean"),
    ]
    for at, name in enumerate(design.algorithm):
        beside = places[[order.index(at)]] if design.algorithm[1:] else places
        layers.append(Points(beside, np.full(len(beside), found.value(n + at)), name, at + 1))
    return Figure(
        slug,
        f"Each {who}'s {label}",
        Axis("", (-0.3, n - 0.3), {place: design.modalities[at] for place, at in enumerate(order)}),
        Axis(capitalised(label)),
        layers,
        f"A grey line joins the results of one {who}." if n > 1 else "",
    )


def figures(results: Sequence[Inference]) -> list[Figure]:
    first, *others = results
    joined = [_readers_figure(first, "readers")]
    joined += [_readers_figure(each, f"readers-{each.measure.name}") for each in others]
    if not first.design.cell_sizes.all():
        return joined
    average, *by_reader = _roc_figures(next((x for x in others if x.measure.name == "auc"), first))
    main = [average, *joined] if first.measure.name == "auc" else [*joined, average]
    return main + by_reader
