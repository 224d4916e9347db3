"""The flow of subjects as a diagram, which STARD asks for."""

import textwrap
from dataclasses import replace

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.curve_report import CurveReport
from rocwise.analyses.analyze.report.paper import Paper
from rocwise.document import Axis, Box, Figure, FlowChart
from rocwise.render.text import cell_text, shorten

_MOST_LINES = 4


def _lines(*texts: str) -> list[str]:
    return [line for text in texts for line in textwrap.wrap(shorten(text, 72), 38)]


def _calls(paper: Paper, report: CurveReport, side: int) -> str:
    """Return how many of one class were test positive, negative and any indeterminate."""
    bounds = report.indeterminate.bounds if report.indeterminate else {}
    if (point := report.operating_point) is None:
        return ""
    called, uncalled = (("tp", "fn"), ("fp", "tn"))[side]
    low, high = bounds.get("negative", point), bounds.get("positive", point)
    counts = [getattr(low, called), getattr(high, uncalled)]
    counts += [getattr(high, called) - counts[0]] if bounds else []
    return f"{paper.rule(high)}: {' / '.join(map(cell_text, counts))}"


def _chart(paper: Paper, cohort: AnalysedTable, title: str) -> FlowChart:
    # Those with an indeterminate result were tested, so they stay in the diagram to its end.
    sample, without = cohort.sample, [x.indeterminate for x in cohort.whole if x.indeterminate]
    sizes = without[0].sizes if without else cohort.sizes
    exclusions = [x for x in sample.exclusions if all(x.reason != y.reason for y in without)]
    total, dropped = sum(sizes), sum(each.count for each in exclusions)
    start = f"{title} set" if title else "In the data"
    count = f" (n = {total + dropped:,})" if paper.counts_rows else ""
    reasons = [f"{paper.names.in_reason(x.reason)}: {x.count:,}" for x in exclusions]
    if len(reasons) > _MOST_LINES:
        others = sum(each.count for each in exclusions[_MOST_LINES - 1 :])
        reasons[_MOST_LINES - 1 :] = [f"other reasons: {others:,}"]
    excluded = "Excluded" if paper.counts_rows else "Rows excluded"
    boxes = [
        Box(0, 0.5, [start + count]),
        Box(1, 0.79, _lines(f"{excluded} (n = {dropped:,})", *reasons), 0, aside=True),
        Box(2, 0.5, [f"{'Tested' if without else 'Analysed'} (n = {total:,})"], 0),
    ]
    few = len(cohort.whole) <= _MOST_LINES and not sample.sample_weight
    heading = "Test positive / " + ("negative / indeterminate" if without else "test negative")
    for side, name in enumerate(("Positive", "Negative")):
        x, size = 0.24 + 0.52 * side, sizes[side]
        boxes.append(Box(3, x, _lines(f"{name} ({paper.classes[side]})", f"(n = {size:,})"), 2))
        if calls := _lines(*(_calls(paper, each, side) for each in cohort.whole if few)):
            boxes.append(Box(4, x, [heading, *calls], len(boxes) - 1))
    return FlowChart(boxes)


def flow_figure(paper: Paper) -> Figure:
    title = f"Flow of {paper.noun}s"
    panels = [
        Figure("flow", title, Axis(""), Axis(""), [_chart(paper, cohort, name)])
        for name, cohort in paper.cohorts.items()
    ]
    caption = "Indeterminate results are shown here, and were left out of the main analysis."
    return replace(
        panels[0], below=panels[1:], caption=caption if paper.first.whole[0].indeterminate else ""
    )
