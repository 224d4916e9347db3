"""The page's routes. Requests name things by token, never by path; work runs on other threads."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import resources
from typing import Any

import jinja2
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

import rocwise as rw
from rocwise.document import Document, Figure
from rocwise.errors import InputError
from rocwise.inputs.column import Upload
from rocwise.render.html import Picture, asset, to_article
from rocwise.render.save import report_bytes, table_bytes
from rocwise.render.text import clean
from rocwise.results.base import Result
from rocwise.results.study import Study
from rocwise.version import VERSION
from rocwise.web.analyses import ANALYSES, READING
from rocwise.web.calculators import CALCULATORS
from rocwise.web.fields import Field, read_fields, with_labels
from rocwise.web.guard import SECURITY_HEADERS, Guard
from rocwise.web.store import Store

LARGEST_UPLOAD = 200_000_000
_LARGEST_FORM = 1_000_000
_CAPACITY = 4 * LARGEST_UPLOAD
_REPORTS = {"docx": "Word", "xlsx": "Excel", "html": "HTML", "json": "JSON"}
_IMAGES = ("png", "tiff", "svg", "pdf")
# Spelled out, since Windows takes the types of suffixes from a registry that may be wrong.
_MEDIA_TYPES = {
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "png": "image/png",
    "json": "application/json",
}


@dataclass(frozen=True, slots=True)
class _Shown:
    """A result on the page, kept for its figures and downloads."""

    name: str
    result: Result
    document: Document
    figures: list[Figure]


def create_app() -> Starlette:
    app = Starlette(
        routes=[
            Route("/", _page),
            Route("/static/{name}", _static),
            Route("/api/files", _upload, methods=["POST"]),
            Route("/api/examples/{name}", _example, methods=["POST"]),
            Route("/api/columns", _with_form(_columns), methods=["POST"]),
            Route("/api/run/{task}", _with_form(_run), methods=["POST"]),
            Route("/results/{token}/report.{kind}", _report),
            Route("/results/{token}/cutoffs.csv", _cutoffs),
            Route("/results/{token}/{index:int}.{kind}", _image),
        ],
        middleware=[Middleware(Guard)],
        exception_handlers={InputError: _refusal, HTTPException: _refusal, Exception: _failure},
    )
    app.state.store = Store(_CAPACITY)
    app.state.uploading = asyncio.Semaphore(2)
    return app


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    assert isinstance(error, InputError)
    return JSONResponse({"error": clean(str(error)), "field": error.option}, 422)


def _failure(request: Request, error: Exception) -> Response:
    # Starlette sends this from outside the guard. Uvicorn then logs the cause and hangs up.
    message = "rocwise failed on this. The window that it was started from shows the cause."
    return JSONResponse({"error": message}, 500, SECURITY_HEADERS | {"Connection": "close"})


def _page(request: Request) -> Response:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("rocwise.web"), autoescape=True, trim_blocks=True
    )
    # The analyses share one form, so that a choice survives a change of analysis.
    fields: dict[str, tuple[Field, list[str]]] = {}
    for key in ("study", "fit", "counts"):
        for field in ANALYSES[key].fields:
            fields.setdefault(field.name, (field, []))[1].append(key)
    first = ("sheet", "positive_counts", "negative_counts")
    return HTMLResponse(
        pages.get_template("index.html").render(
            analyses=ANALYSES,
            fields=sorted(fields.values(), key=lambda each: each[0].name not in first),
            calculators=CALCULATORS,
            examples=rw.EXAMPLES,
            largest=LARGEST_UPLOAD,
            version=VERSION,
        )
    )


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    own = {file.name: file for file in (resources.files("rocwise.web") / "static").iterdir()}
    if name not in (*own, "report.css", "explorer.js"):
        raise HTTPException(404)
    text = own[name].read_text(encoding="utf-8") if name in own else asset(name)
    return Response(text, media_type=_MEDIA_TYPES.get(name.rpartition(".")[2]))


async def _body(request: Request, most: int) -> bytes:
    """Read a body whose declared length, which the server holds it to, is within the limit."""
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:
        raise HTTPException(411, "The request must state its length.")
    if int(length) > most:
        raise HTTPException(413, f"The page takes at most {most / 1e6:g} MB. Use the command line.")
    try:
        return await request.body()
    except ClientDisconnect:  # The tab was closed.
        raise HTTPException(400, "The request was cut short.") from None


def _with_form(
    work: Callable[[Request, dict[str, Any]], dict[str, Any]],
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            entries = json.loads(await _body(request, _LARGEST_FORM))
        except (ValueError, RecursionError):
            entries = None
        if not isinstance(entries, dict):
            raise HTTPException(400, "The form must be a JSON object.")
        answer = await run_in_threadpool(work, request, entries)
        return Response(json.dumps(answer, allow_nan=False), media_type="application/json")

    return endpoint


def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def _keep(request: Request, name: str, content: bytes) -> dict[str, Any]:
    return {"file": _store(request).put(Upload(name, content), len(content)), "name": name}


async def _upload(request: Request) -> Response:
    name = re.split(r"[/\\]", request.query_params.get("name", ""))[-1]
    async with request.app.state.uploading:
        content = await _body(request, LARGEST_UPLOAD)
    return JSONResponse(_keep(request, clean(name)[-200:] or "data.csv", content))


def _example(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in rw.EXAMPLES:
        raise HTTPException(404)
    path = rw.example(name)
    arguments = dict(rw.EXAMPLES[name].arguments)
    return JSONResponse(_keep(request, path.name, path.read_bytes()) | {"arguments": arguments})


def _columns(request: Request, entries: dict[str, Any]) -> dict[str, Any]:
    data = _store(request).get(entries.pop("file", None), Upload)
    return rw.columns(data, **read_fields(READING, entries)).to_dict()


def _run(request: Request, entries: dict[str, Any]) -> dict[str, Any]:
    store, name = _store(request), request.path_params["task"]
    task = ANALYSES.get(name) or CALCULATORS.get(name)
    if task is None:
        raise HTTPException(404)
    data = store.get(entries.pop("file", None), Upload) if name in ANALYSES else None
    arguments = read_fields(task.fields, entries)
    if data is not None:
        arguments["data"], name = data, data.name.rpartition(".")[0] or data.name
    for field in task.fields:
        if field.kind == "file" and field.name in arguments:
            arguments[field.name] = store.get(arguments[field.name], Upload)
    try:
        result = task.run(**arguments)
    except InputError as error:
        raise InputError(with_labels(str(error), task.fields), error.option) from None
    document = result.to_document()
    shown = _Shown(name, result, document, [])
    size = sum(len(each.content) for each in arguments.values() if isinstance(each, Upload))
    folder = f"/results/{store.put(shown, size)}"

    def link(figure: Figure) -> Picture:
        address = f"{folder}/{len(shown.figures)}"
        shown.figures.append(figure)
        return Picture(figure, f"{address}.svg", [(k.upper(), f"{address}.{k}") for k in _IMAGES])

    reports = [(label, f"{folder}/report.{kind}") for kind, label in _REPORTS.items()]
    if isinstance(result, Study):
        reports.append(("All cutoffs", f"{folder}/cutoffs.csv"))
    return {"html": to_article(document, link), "reports": reports}


def _download(content: bytes, stem: str, kind: str) -> Response:
    name = re.sub(r"[^\w-]+", "-", stem, flags=re.ASCII).strip("-")[:120]
    return Response(
        content,
        headers={"Content-Disposition": f'attachment; filename="{name}.{kind}"'},
        media_type=_MEDIA_TYPES.get(kind, "application/octet-stream"),
    )


def _report(request: Request) -> Response:
    shown, kind = (
        _store(request).get(request.path_params["token"], _Shown),
        request.path_params["kind"],
    )
    if kind not in _REPORTS:
        raise HTTPException(404)
    content = report_bytes(shown.document, shown.result.to_dict, kind)
    return _download(content, f"{shown.name}-report", kind)


def _cutoffs(request: Request) -> Response:
    shown = _store(request).get(request.path_params["token"], _Shown)
    if not isinstance(shown.result, Study):
        raise HTTPException(404)
    return _download(table_bytes(shown.result._table()), f"{shown.name}-cutoffs", "csv")


def _image(request: Request) -> Response:
    from rocwise.render.images import image_bytes

    token, index, kind = (request.path_params[key] for key in ("token", "index", "kind"))
    shown = _store(request).get(token, _Shown)
    if kind not in _IMAGES or index >= len(shown.figures):
        raise HTTPException(404)
    figure = shown.figures[index]
    return _download(image_bytes(figure, kind), f"{shown.name}-{figure.name}", kind)
