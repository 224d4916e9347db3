"""A FlowChart drawn on Matplotlib axes, whose y counts lines of text from the top."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes

from rocwise.document import FlowChart
from rocwise.render.fonts import as_written
from rocwise.render.text import typeset

_POINTS = 8.5
_LINE_INCHES = 1.25 * _POINTS / 72
# Between rows of boxes, in lines.
_GAP = 2.0


def _tops(chart: FlowChart) -> list[float]:
    """Return where each row starts, and lastly where the chart ends."""
    rows = range(1 + max(box.row for box in chart.boxes))
    depths = (max(len(box.lines) for box in chart.boxes if box.row == row) for row in rows)
    return list(accumulate((depth + _GAP for depth in depths), initial=0.0))


def chart_size(charts: Iterable[FlowChart]) -> tuple[float, float]:
    """Return the inches of axes that hold any of these."""
    return 5.6, (max(_tops(chart)[-1] for chart in charts) - _GAP + 2) * _LINE_INCHES


def draw_chart(ax: Axes, chart: FlowChart) -> None:
    tops = _tops(chart)
    ax.set(xlim=(0, 1), ylim=(tops[-1] - _GAP + 1, -1))
    ax.set_axis_off()
    frame = {"boxstyle": "square,pad=0.5", "facecolor": "white", "linewidth": 0.7}
    for box in chart.boxes:
        text, top = "\n".join(map(typeset, box.lines)), tops[box.row]
        middle = top + len(box.lines) / 2
        style: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "size": _POINTS,
            "bbox": frame,
        } | as_written(text)
        drawn = ax.text(box.x, middle, text, linespacing=1.25, zorder=4, **style)
        if box.after is None:
            continue
        source = chart.boxes[box.after]
        start = source.x, middle if box.aside else tops[source.row] + len(source.lines)
        arrow = {
            "arrowstyle": "-|>",
            "color": "black",
            "linewidth": 0.7,
            "shrinkA": 0,
            "shrinkB": 4,
        }
        ax.annotate("", (0, 0.5) if box.aside else (0.5, 1), start, drawn, "data", arrow, zorder=3)
