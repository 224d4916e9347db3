"""A legend placed where it hides no data."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox, offset_copy

from rocwise.render.fonts import as_written
from rocwise.render.palette import MOST_NAMED_CURVES

_CORNERS = ("upper right", "upper left", "lower right", "lower left")
_SIDES = ("center right", "center left")
_MOST_ENTRIES = MOST_NAMED_CURVES + 4


def place_legend(
    ax: Axes, entries: Sequence[Artist], data: Sequence[Artist], wanted: str, *, may_grow: bool
) -> None:
    """Put the legend in the wanted corner, another that is free of `data`, or below the axes."""
    if not entries:
        return
    handles = list(entries[:_MOST_ENTRIES])
    if len(entries) > len(handles):
        handles.append(Line2D([], [], ls="none", label=f"and {len(entries) - len(handles):,} more"))
    places = [*([] if wanted == "best" else [wanted]), *_CORNERS, *_SIDES]
    legend = _legend(ax, handles, loc=places[0], edgecolor="none", framealpha=0.9)

    ax.apply_aspect()
    frame, box = ax.get_window_extent(), legend.get_window_extent()
    inside = frame.padded(-0.02 * frame.width)
    if box.width <= inside.width and box.height <= inside.height:
        for place in places:
            legend.set_loc(place)  # type: ignore[arg-type, unused-ignore]
            # Padded, since lines have a thickness.
            spot = legend.get_window_extent().padded(0.005 * frame.width)
            if not any(_crosses(artist, spot) for artist in data):
                return
        legend.set_loc(places[0])  # type: ignore[arg-type, unused-ignore]
    if may_grow:
        # In points from the axes, so that it clears their labels at any size.
        depth = frame.y0 - (ax.xaxis.get_tightbbox() or frame).y0
        root = ax.get_figure(root=True)
        assert root is not None
        below = offset_copy(ax.transAxes, root, y=-depth / root.dpi)
        anchor = {"bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        columns = 2 if 2.1 * box.width < frame.width else 1
        _legend(ax, handles, loc="upper center", frameon=False, ncols=columns, **anchor)


def _legend(ax: Axes, handles: Sequence[Artist], **placing: Any) -> Legend:
    labels = [str(handle.get_label()) for handle in handles]
    legend = ax.legend(handles, labels, fontsize="small", handlelength=2.4, **placing)
    for text in legend.get_texts():
        text.set(**as_written(text.get_text()))
    return legend


def _crosses(artist: Artist, spot: Bbox) -> bool:
    if not isinstance(artist, Line2D | Patch):
        return False  # A pale band may lie under the legend.
    path = artist.get_transform().transform_path(artist.get_path())
    if isinstance(artist, Line2D) and artist.get_linestyle() == "None":
        return bool(spot.padded(3).count_contains(path.vertices))
    return bool(path.intersects_bbox(spot, filled=isinstance(artist, Patch)))
