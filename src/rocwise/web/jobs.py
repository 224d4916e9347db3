"""What the worker processes do. A result is kept as a pickle, whose size is what it costs."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import rocwise as rw
from rocwise.analyses.study.result import Study
from rocwise.core.errors import InputError
from rocwise.data.column import Upload
from rocwise.document import Figure
from rocwise.render.html import Picture, to_article
from rocwise.render.save import report_bytes, table_bytes
from rocwise.web.fields import with_labels
from rocwise.web.forms import FORMS

REPORTS = {"docx": "Word", "xlsx": "Excel", "html": "HTML", "json": "JSON"}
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
    return rw.columns(data, **arguments).to_dict()


def show(name: str, arguments: Mapping[str, Any], folder: str) -> Shown:
    """Run a form. The result's figures and reports will be fetched from `folder`."""
    form = FORMS[name]
    try:
        result = form.run(**arguments)
    except InputError as error:
        raise InputError(with_labels(str(error), form.fields), error.option) from None
    figures: list[tuple[str, bytes]] = []

    def link(figure: Figure) -> Picture:
        address = f"{folder}/{len(figures)}"
        figures.append((figure.name, pickle.dumps(figure)))
        return Picture(figure, f"{address}.svg", [(k.upper(), f"{address}.{k}") for k in IMAGES])

    reports = [(label, f"{folder}/report.{kind}") for kind, label in REPORTS.items()]
    if isinstance(result, Study):
        reports.append(("All cutoffs", f"{folder}/cutoffs.csv"))
    html = to_article(result.to_document(), link)
    return Shown(html, reports, pickle.dumps(result, pickle.HIGHEST_PROTOCOL), figures)


def report(pickled: bytes, kind: str) -> bytes:
    result = pickle.loads(pickled)
    return report_bytes(result.to_document(), result.to_dict, kind)


def cutoffs(pickled: bytes) -> bytes:
    return table_bytes(pickle.loads(pickled).columns())


def image(pickled: bytes, kind: str) -> bytes:
    from rocwise.render.images import image_bytes

    return image_bytes(pickle.loads(pickled), kind)
