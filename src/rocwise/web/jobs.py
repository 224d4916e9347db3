"""What the worker processes do. A result is kept as a pickle, whose size is what it costs."""

import io
import pickle
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import rocwise as rw
from rocwise.analyses.common.result import Tabular
from rocwise.core.errors import InputError, respell
from rocwise.data.column import Upload
from rocwise.data.names import named_after
from rocwise.document import Figure
from rocwise.render.html import Picture, to_article
from rocwise.render.save import HasTidy, markdown_files, report_bytes, table_bytes
from rocwise.web.forms import FORMS, USUAL

REPORTS = {"docx": "Word", "xlsx": "Excel", "html": "HTML", "zip": "Markdown", "json": "JSON"}
# The columns for whose labels a column of scores is looked for.
_MOST_OUTCOMES = 20
IMAGES = ("png", "tiff", "svg", "pdf")


@dataclass(frozen=True, slots=True)
class Shown:
    """A result on the page: its `html`, and the pickles that its downloads are made from."""

    html: str
    reports: list[tuple[str, str]]
    result: bytes
    figures: list[tuple[str, bytes]]

    @property
    def size(self) -> int:
        return len(self.html) + len(self.result) + sum(len(each) for _, each in self.figures)


def describe(data: Upload, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a file holds."""
    try:
        overview = rw.columns(data, **arguments)
    except InputError as error:
        raise USUAL.worded(error) from None
    notes = [respell(note, USUAL.labels) for note in overview.reader_notes]
    found: dict[str, Any] = overview.to_dict() | {"reader_notes": notes}
    names = [each["name"] for each in found["columns"]]
    outcomes = [x for x in found["columns"] if 1 < x["n_distinct"] == len(x["labels"]) < len(names)]
    outcomes.sort(key=lambda x: (x["kind"] == "numbers", -x["n_distinct"]))
    for each in outcomes[:_MOST_OUTCOMES]:
        paired = named_after(each["labels"], names)
        each["classes"] = {label: column for column, label in paired.items()}
    for each, summary in zip(found["columns"], overview.columns, strict=True):
        each["problem"] = summary.marked_problem and respell(summary.marked_problem, USUAL.labels)
    return found


def show(name: str, arguments: Mapping[str, Any], folder: str) -> Shown:
    """Run a form. The result's figures and reports will be fetched from `folder`."""
    form = FORMS[name]
    try:
        result = form.analysis.run(**arguments)
    except InputError as error:
        raise form.worded(error) from None
    figures: list[tuple[str, bytes]] = []

    def link(figure: Figure) -> Picture:
        address = f"{folder}/{len(figures)}"
        figures.append((figure.name, pickle.dumps(figure)))
        return Picture(figure, f"{address}.svg", [(k.upper(), f"{address}.{k}") for k in IMAGES])

    reports = [(label, f"{folder}/report.{kind}") for kind, label in REPORTS.items()]
    if isinstance(result, HasTidy):
        reports.append(("CSV", f"{folder}/report.csv"))
    if isinstance(result, Tabular) and form.analysis.csv:
        reports.append((form.analysis.csv.label, f"{folder}/table.csv"))
    html = to_article(result.to_document().respelled(form.labels), link)
    return Shown(html, reports, pickle.dumps(result, pickle.HIGHEST_PROTOCOL), figures)


def report(name: str, pickled: bytes, kind: str) -> bytes:
    result = pickle.loads(pickled)
    document = result.to_document().respelled(FORMS[name].labels)
    if kind != "zip":
        return report_bytes(document, result, kind)
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for file, content in markdown_files(document, "report.md").items():
            archive.writestr(file, content)
    return output.getvalue()


def table(pickled: bytes) -> bytes:
    return table_bytes(pickle.loads(pickled).columns())


def image(pickled: bytes, kind: str) -> bytes:
    from rocwise.render.images import image_bytes

    return image_bytes(pickle.loads(pickled), kind)
