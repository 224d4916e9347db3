"""A Figure drawn on Matplotlib axes. Series differ in dash and marker as well as in colour."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle, StepPatch

from rocwise.core.errors import InputError, listing
from rocwise.document import (
    Axis,
    Bars,
    Figure,
    FlowChart,
    Forest,
    Layer,
    Line,
    Points,
    Ribbon,
    Rule,
    Span,
)
from rocwise.render.flow_chart import chart_size, draw_chart
from rocwise.render.fonts import as_written
from rocwise.render.legend import place_legend
from rocwise.render.palette import COLOURS, GUIDE, MOST_NAMED_CURVES
from rocwise.render.text import clean, interval, shorten, typeset
from rocwise.render.ticks import tick_locator

_DASHES = ("solid", (0, (4, 1.2)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (8, 1.6)))
_MARKERS = "osD^vP"
_HATCHES = (None, "////", "\\\\\\\\", "....")
_MOST_NAMED_ROWS = 60
_MOST_NAMED_TICKS = 16

# The series of each artist drawn here, or None for a guide: later drawings on the same axes
# take the next colours and join the legend.
_series: WeakKeyDictionary[Artist, int | None] = WeakKeyDictionary()


def axes_size(figure: Figure) -> tuple[float, float]:
    """Return the width and height, in inches, of the area inside the axes."""
    layers = (layer for panel in (figure, *figure.below) for layer in panel.layers)
    if charts := [layer for layer in layers if isinstance(layer, FlowChart)]:
        return chart_size(charts)
    for layer in figure.layers:
        if isinstance(layer, Forest):
            named = len(layer.rows) <= _MOST_NAMED_ROWS
            return (2.8, 0.3 * (len(layer.rows) + 0.6)) if named else (4.4, 6.0)
    return (3.6, 3.6) if figure.square else (4.4, 1.9 if figure.below else 3.0)


def draw(figure: Figure, ax: Axes | None = None, style: Mapping[str, Any] | None = None) -> Axes:
    """Draw on `ax`, beside what is already there, or on a new pyplot figure."""
    own = ax is None
    if figure.below and not own:
        raise InputError(f"The figure {figure.name!r} has several panels. Leave out `ax`.", "ax")
    if ax is None:
        from matplotlib import pyplot

        width, height = axes_size(figure)
        size = (5.6, 5.6) if figure.square else (max(width + 2.4, 7), height + 1.6)
        count = 1 + len(figure.below)
        canvas = pyplot.figure(figsize=(size[0], size[1] * count), layout="constrained")
        ax, *others = canvas.subplots(count, squeeze=False)[:, 0]
        for panel, axes in zip(figure.below, others, strict=True):
            compose(panel, axes, may_grow=True, style=style)
    if not ax.get_title():
        ax.set_title(_label(figure.title, 50), **as_written(figure.title))
    compose(figure, ax, may_grow=own, style=style)
    return ax


def compose(
    figure: Figure, ax: Axes, *, may_grow: bool, style: Mapping[str, Any] | None = None
) -> None:
    """Draw all but the title. With `may_grow`, a legend that finds no room goes below the axes."""
    earlier = (_series.get(artist) for artist in ax.get_children())
    first = 1 + max((series for series in earlier if series is not None), default=-1)
    curves = sum(isinstance(each, Line) and each.series is not None for each in figure.layers)
    if style and not curves:
        raise InputError(f"This figure has no curve to style. Leave out {listing(style)}.")
    layers = (
        figure.layers if style or curves <= MOST_NAMED_CURVES else _crowd(ax, figure.layers, first)
    )
    for layer in layers:
        if isinstance(layer, FlowChart):
            draw_chart(ax, layer)
            return
        if isinstance(layer, Forest):
            _forest(ax, layer)
            continue
        series = (
            None if isinstance(layer, Rule | Span) or layer.series is None else first + layer.series
        )
        artist = _layer(ax, layer, series, dashed=curves > 1 or first > 0)
        if artist is not None:
            artist.set_label(_label(layer.label, 60))
            _series[artist] = series
            if style and series is not None:
                own = normalize_kwargs(dict(style), Line2D)
                shared = {"color": own["color"]} if "color" in own else {}
                artist.set(**(own if isinstance(layer, Line) else shared))
    _axis(ax, ax.xaxis, figure.x)
    if not any(isinstance(layer, Forest) for layer in figure.layers):
        _axis(ax, ax.yaxis, figure.y)
    if figure.square:
        ax.set_box_aspect(1)
    else:
        ax.spines[["top", "right"]].set_visible(False)

    entries: dict[tuple[str, object], Artist] = {}
    ours = [artist for artist in ax.get_children() if artist in _series]
    for artist in [*ours, *ax.get_legend_handles_labels()[0]]:
        if label := str(artist.get_label()):
            entries.setdefault((label, _series.get(artist, artist)), artist)
    # The legend may cover a guide that has no name, such as the diagonal, and a shaded span.
    data = [artist for artist in ours if _series[artist] is not None or artist.get_label()]
    data = [artist for artist in data if not isinstance(artist, Rectangle)]
    place_legend(ax, list(entries.values()), data, figure.legend, may_grow=may_grow)


def _crowd(ax: Axes, layers: Sequence[Layer], series: int) -> list[Layer]:
    """Draw all the curves alike, and return the layers that are left, with their points joined."""
    lines, points = [], []
    rest: list[Layer] = []
    for layer in layers:
        if isinstance(layer, Line) and layer.series is not None:
            lines.append(np.column_stack((layer.x, layer.y)))
        elif isinstance(layer, Points):
            points.append(np.column_stack((layer.x, layer.y)))
        else:
            rest.append(replace(layer, series=0) if isinstance(layer, Ribbon) else layer)
    colour, alpha = COLOURS[series % len(COLOURS)], max(0.1, 2.5 / math.sqrt(len(lines)))
    crowd = LineCollection(lines, colors=colour, alpha=alpha, linewidths=0.8, zorder=2.6)
    crowd.set(label=f"Each of {len(lines):,} curves", rasterized=len(lines) > 500)
    _series[ax.add_collection(crowd)] = series
    ax.autoscale_view()
    if points:
        x, y = np.concatenate(points).T
        rest.append(Points(x, y, faint=True))
    return rest


def _label(text: str, width: int) -> str:
    return textwrap.fill(shorten(typeset(text), 3 * width - 10), width, break_on_hyphens=False)


def _layer(ax: Axes, layer: Layer, series: int | None, *, dashed: bool) -> Artist | None:
    index = series or 0
    colour = COLOURS[index % len(COLOURS)]
    match layer:
        case Line(faint=True):
            return ax.plot(layer.x, layer.y, color=GUIDE, lw=0.7, alpha=0.6, zorder=1.6)[0]
        case Line() if series is None:
            guides = sum(_series.get(line, 0) is None for line in ax.lines if line.get_label())
            dash = _DASHES[(1 + guides if layer.label else 1) % len(_DASHES)]
            return ax.plot(layer.x, layer.y, color=GUIDE, lw=0.9, ls=dash, zorder=1.5)[0]
        case Line():
            dash = _DASHES[index % len(_DASHES) if dashed else 0]
            return ax.plot(layer.x, layer.y, color=colour, lw=1.6, ls=dash, zorder=2.6)[0]
        case Ribbon():
            return ax.fill_between(layer.x, layer.low, layer.high, color=colour, alpha=0.15, lw=0)
        case Points():
            (points,) = ax.plot(layer.x, layer.y, ls="none", color=colour, zorder=3)
            points.set(marker=_MARKERS[index % len(_MARKERS)], ms=7, mec="white", mew=0.9)
            if layer.hollow:
                points.set(ms=6, mfc="white", mec=colour, mew=1.2, zorder=2.9, clip_on=False)
            if layer.faint:
                many = len(layer.x) > 500
                points.set(ms=4.5, mew=0, alpha=0.15 if many else 0.45, zorder=1.8, rasterized=many)
            return points
        case Bars():
            hatch = _HATCHES[index % len(_HATCHES)]
            return ax.stairs(
                layer.heights,
                layer.edges,
                fill=True,
                # Hatched bars are not tinted: in SVG the tint's opacity would fade the hatching.
                facecolor="none" if hatch else to_rgba(colour, 0.35),
                edgecolor=colour,
                hatch=hatch,
                hatch_linewidth=0.5,
                lw=1.1,
            )
        case Span():
            return ax.axvspan(layer.low, layer.high, color=GUIDE, alpha=0.22, lw=0, zorder=0.5)
        case Rule() if math.isfinite(layer.x):
            return ax.axvline(layer.x, color="#444444", lw=0.9, ls=_DASHES[1], zorder=2)
    return None


def _forest(ax: Axes, forest: Forest) -> None:
    rows = forest.rows
    named = len(rows) <= _MOST_NAMED_ROWS
    places = np.arange(len(rows))
    cells = [(cell.value, cell.low, cell.high) for _, cell in rows]
    value, low, high = np.array(cells, dtype=float).reshape(-1, 3).T
    own, last = np.split(places, [len(rows) - forest.summaries])
    ax.hlines(own, low[own], high[own], color=COLOURS[0], lw=1.5 if named else 0.4)
    ax.plot(value[own], own, "s", color=COLOURS[0], ms=5.5 if named else 2, clip_on=False, zorder=3)
    if forest.summaries:
        ax.axhline(last[0] - 0.5, color=GUIDE, lw=0.6)
        ax.hlines(last, low[last], high[last], color="black", lw=1.5)
        ax.plot(value[last], last, "D", color="black", ms=5.5, clip_on=False, zorder=3)
    ax.set_ylim(len(rows) - 0.2, -0.8)
    step = 1 if named else math.ceil(len(rows) / 30)
    names = [shorten(clean(name), 40) for name, _ in rows[::step]]
    ax.set_yticks(places[::step], names, **as_written(*names))
    ax.tick_params(axis="y", length=0 if named else 3)
    ax.spines["left"].set_visible(False)
    if not named:
        ax.set_ylabel(f"All {len(rows):,}, of which one in {step:,} is named")
        return
    for place, (_, cell) in enumerate(rows):
        ax.text(1.04, place, interval(cell), transform=ax.get_yaxis_transform(), va="center")


def _axis(ax: Axes, target: XAxis | YAxis, axis: Axis) -> None:
    across = isinstance(target, XAxis)
    target.set_label_text(_label(axis.label, 55 if across else 42), **as_written(axis.label))
    if axis.log:
        (ax.set_xscale if across else ax.set_yscale)("log")
    if axis.limits is not None and axis.limits[0] != axis.limits[1]:
        low, high = axis.limits
        # A margin keeps a curve that runs along the edge clear of the frame. Bars stand on it.
        margin = 0.0 if axis.log else 0.015 * (high - low)
        floor = (
            low
            if any(isinstance(x, StepPatch) for x in ax.patches) and not across
            else low - margin
        )
        (ax.set_xlim if across else ax.set_ylim)(floor, high + margin)
    if axis.ticks is not None:
        _named_ticks(target, axis.ticks, across)
        return
    low, high = sorted(target.get_view_interval())
    target.set_major_locator(tick_locator(low, high, log=axis.log))
    target.set_minor_formatter(ticker.NullFormatter())
    if axis.log or 1e3 <= max(-low, high) < 1e9:
        target.set_major_formatter("{x:,.10g}")


def _named_ticks(target: XAxis | YAxis, ticks: Mapping[float, str], across: bool) -> None:
    places = list(ticks)[:: math.ceil(len(ticks) / _MOST_NAMED_TICKS) or 1]
    names = [shorten(clean(ticks[place]), 30) for place in places]
    room = 64 // max(len(names), 1)
    if across and any(len(word) > room for name in names for word in name.split()):
        target.set_ticks(
            places, names, rotation=40, ha="right", rotation_mode="anchor", **as_written(*names)
        )
    else:
        wrapped = [textwrap.fill(name, room if across else 30) for name in names]
        target.set_ticks(places, wrapped, **as_written(*names))
