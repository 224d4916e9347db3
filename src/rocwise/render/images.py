"""A Figure as the bytes of an image file, made without pyplot or a display."""

import functools
import io
import threading
import warnings
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import fontManager

from rocwise.document import Figure
from rocwise.render.figures import axes_size, compose
from rocwise.render.text import clean

PRINT_DPI = 300

# Journals ask for Arial or its like. The others supply letters that it lacks.
_TEXT_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans")
# Matplotlib's settings are global, and callers may draw from several threads.
_drawing = threading.Lock()


@functools.cache
def _style() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    return defaults | {
        "font.family": [name for name in _TEXT_FONTS if name in installed] + ["sans-serif"],
        "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
        "font.size": 9.5,
        "axes.labelsize": 10.5,
        "axes.labelpad": 6,
        "axes.linewidth": 0.7,
        "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
        "svg.fonttype": "none",  # Text stays text: small, searchable and editable.
        "svg.hashsalt": "rocwise",
        "text.hinting": "none",  # So that text has one width at every resolution.
    }


def image_bytes(figure: Figure, kind: str, dpi: int = PRINT_DPI) -> bytes:
    """Return the figure as "png", "tiff", "svg" or "pdf". Its title is left to the caption."""
    title = clean(figure.title)
    options: dict[str, dict[str, Any]] = {
        "png": {"metadata": {"Title": title}},
        "tiff": {},
        "svg": {"metadata": {"Title": title, "Date": None}},
        "pdf": {"metadata": {"Title": title, "CreationDate": None}},
    }
    output = io.BytesIO()
    with _drawing, matplotlib.rc_context(_style()), warnings.catch_warnings():
        if kind == "svg":  # Its viewer supplies the letters.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = Canvas(figsize=axes_size(figure), dpi=144)
        FigureCanvasAgg(canvas)
        compose(figure, canvas.add_axes((0, 0, 1, 1)), may_grow=True)
        for panel in figure.below:
            bottom = (canvas.get_tightbbox().y0 - 0.2) / canvas.get_figheight()
            compose(panel, canvas.add_axes((0, bottom - 1, 1, 1)), may_grow=True)
        # The page grows around the axes to hold every label, in one pass and not a layout's three.
        page = canvas.get_tightbbox().padded(0.1)
        canvas.savefig(output, format=kind, dpi=dpi, bbox_inches=page, **options[kind])
    return _without_alpha(output, dpi) if kind == "tiff" else output.getvalue()


def _without_alpha(tiff: io.BytesIO, dpi: int) -> bytes:
    """Journals' upload checks refuse a TIFF that has a transparency channel."""
    from PIL import Image

    output = io.BytesIO()
    Image.open(tiff).convert("RGB").save(output, "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
    return output.getvalue()
