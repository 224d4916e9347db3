"""The flow of subjects as a diagram, which STARD asks for."""

import textwrap
from dataclasses import replace

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.report.paper import Paper
from rocwise.document import Axis, Box, Figure, FlowChart
from rocwise.render.text import cell_text, shorten

_MOST_LINES = 4


def _lines(*texts: str) -> list[str]:
    return [line for text in texts for line in textwrap.wrap(shorten(text, 72), 38)]


def _chart(paper: Paper, cohort: AnalysedTable, title: str) -> FlowChart:
    sample, total = cohort.sample, sum(cohort.sizes)
    start = f"{title} set" if title else "In the data"
    count = f" (n = {total + sample.n_dropped:,})" if paper.counts_rows else ""
    reasons = [f"{paper.names.in_reason(x.reason)}: {x.count:,}" for x in sample.exclusions]
    if len(reasons) > _MOST_LINES:
        others = sum(each.count for each in sample.exclusions[_MOST_LINES - 1 :])
        reasons[_MOST_LINES - 1 :] = [f"other reasons: {others:,}"]
    excluded = "Excluded" if paper.counts_rows else "Rows excluded"
    boxes = [
        Box(0, 0.5, [start + count]),
        Box(1, 0.79, _lines(f"{excluded} (n = {sample.n_dropped:,})", *reasons), 0, aside=True),
        Box(2, 0.5, [f"Analysed (n = {total:,})"], 0),
    ]
    few = len(cohort.whole) <= _MOST_LINES and not sample.sample_weight
    points = [point for each in cohort.whole if few and (point := each.operating_point)]
    for side, (name, cells) in enumerate((("Positive", ("tp", "fn")), ("Negative", ("fp", "tn")))):
        x, size = 0.24 + 0.52 * side, cohort.sizes[side]
        boxes.append(Box(3, x, _lines(f"{name} ({paper.classes[side]})", f"(n = {size:,})"), 2))
        calls = [
            f"{paper.rule(point)}: {' / '.join(cell_text(getattr(point, c)) for c in cells)}"
            for point in points
        ]
        if calls:
            boxes.append(Box(4, x, _lines("Test positive / test negative", *calls), len(boxes) - 1))
    return FlowChart(boxes)


def flow_figure(paper: Paper) -> Figure:
    title = f"Flow of {paper.noun}s"
    panels = [
        Figure("flow", title, Axis(""), Axis(""), [_chart(paper, cohort, name)])
        for name, cohort in paper.cohorts.items()
    ]
    return replace(panels[0], below=panels[1:])
