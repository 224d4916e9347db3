"""A Document as HTML: a fragment for notebooks, the body of the page, or a whole report."""

import base64
import functools
import hashlib
from collections.abc import Callable, Sequence
from importlib import resources
from itertools import islice
from typing import Any, NamedTuple

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from rocwise.core.version import VERSION
from rocwise.document import (
    MOST_DROPPED,
    Document,
    Facts,
    Figure,
    Interval,
    Table,
    count_main,
    is_subheading,
)
from rocwise.render.abridge import abridge
from rocwise.render.explorer import explorer_data
from rocwise.render.text import (
    caption,
    cell_lines,
    cell_text,
    numeric_columns,
    origin_lines,
    typeset,
)

# With the 700 kB of `abridge`, these keep a report under 2 MB.
_FIGURE_BYTES, _EXPLORER_BYTES = 750_000, 350_000
_LARGEST_SVG = 150_000
_MOST_FIGURES = 16
# Past this many columns of intervals, limits stand under their estimate.
_MOST_INTERVALS = 4
_SLIDER_ROWS = 500
_LONGEST_CALL = 8_000
_DROPPED_IN_REPORT = 2_000


class Picture(NamedTuple):
    """A figure, the address of its image, and its downloads as (label, address)."""

    figure: Figure
    source: str
    downloads: Sequence[tuple[str, str]] = ()


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rocwise.render"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        cell=lambda cell: typeset(cell_text(cell)),
        numeric_columns=numeric_columns,
        caption=caption,
        origin_lines=origin_lines,
    )
    environment.filters["stacked"] = lambda cell: "\n".join(
        map(typeset, cell_lines(cell, stacked=True))
    )
    environment.tests["wide"] = lambda table: (
        sum(
            any(isinstance(cell, Interval) for cell in column)
            for column in zip(*table.rows, strict=True)
        )
        > _MOST_INTERVALS
    )
    environment.tests["facts"] = lambda block: isinstance(block, Facts)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.tests["subheading"] = is_subheading
    environment.globals.update(version=VERSION, longest_call=_LONGEST_CALL)
    return environment


def asset(name: str) -> str:
    """Return a style sheet or script that reports and the page share."""
    return (resources.files("rocwise.render") / "assets" / name).read_text(encoding="utf-8")


def to_fragment(document: Document) -> str:
    """Return a result for a notebook, in its colours. One with findings has its first figure."""
    figures = document.report_figures()[:1] if document.findings else []
    pictures = [Picture(figure, _data_address(figure)) for figure in figures]
    template = _templates().get_template("fragment.html")
    return template.render(document=abridge(document), pictures=pictures)


def to_article(document: Document, link: Callable[[Figure], Picture]) -> str:
    """Return the body of a report for the page, which fetches each figure from its `link`."""
    pictures, further = list[Picture](), list[Picture]()
    for figure in document.figures():
        is_shown = not figure.on_request and len(pictures) < _MOST_FIGURES
        (pictures if is_shown else further).append(link(figure))
    return _render(
        "article.html", document, pictures, len(pictures), further, most_dropped=MOST_DROPPED
    )


def to_report(document: Document) -> str:
    """Return one file that needs no network and stays under 2 MB."""
    figures = document.report_figures()
    pictures: list[Picture] = []
    room = _FIGURE_BYTES
    for figure in figures[:_MOST_FIGURES]:
        source = _data_address(figure)
        room -= len(source)
        if room < 0:
            break
        pictures.append(Picture(figure, source))
    script = asset("explorer.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _render(
        "report.html",
        document,
        pictures,
        len(figures),
        most_dropped=_DROPPED_IN_REPORT,
        style=Markup(asset("report.css")),
        script=Markup(script),
        digest=digest,
    )


def _render(
    template: str,
    document: Document,
    pictures: Sequence[Picture],
    n_figures: int,
    further: Sequence[Picture] = (),
    **more: Any,
) -> str:
    tables = document.cutoff_tables(_SLIDER_ROWS)
    curves: list[Markup] = []
    room = _EXPLORER_BYTES
    for table in islice(tables, 100):
        data = htmlsafe_json_dumps(explorer_data(table), separators=(",", ":"), allow_nan=False)
        room -= len(data)
        if room < 0:
            break
        curves.append(data)
    return (
        _templates()
        .get_template(template)
        .render(
            document=abridge(document),
            pictures=pictures,
            n_figures=n_figures,
            n_main=count_main([each.figure for each in pictures]),
            further=further,
            curves=curves,
            n_curves=len(tables),
            **more,
        )
    )


def _data_address(figure: Figure) -> str:
    from rocwise.render.images import image_bytes

    kind, content = "svg+xml", image_bytes(figure, "svg", dpi=150)
    if len(content) > _LARGEST_SVG:
        kind, content = "png", image_bytes(figure, "png", dpi=130)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
