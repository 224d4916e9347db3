"""The page's routes. Requests name things by token, never by path; workers do the computing."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import resources
from typing import Any, TypeVar
from urllib.parse import quote

import jinja2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

import rocwise as rw
from rocwise.analyses.examples import WORKED
from rocwise.core.errors import InputError
from rocwise.core.version import VERSION
from rocwise.data.column import Upload
from rocwise.render.html import asset
from rocwise.render.text import clean
from rocwise.web import jobs
from rocwise.web.bodies import LARGEST_UPLOAD, Bodies
from rocwise.web.fields import read_fields
from rocwise.web.forms import CLAIMED, FORMS, READING, USUAL
from rocwise.web.guard import SECURITY_HEADERS, RequestGuard
from rocwise.web.store import Store, new_token
from rocwise.web.workers import Workers

Answer = TypeVar("Answer")

_CAPACITY = 4 * LARGEST_UPLOAD
# Spelled out, since Windows takes the types of suffixes from a registry that may be wrong.
_MEDIA_TYPES = {
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "png": "image/png",
    "json": "application/json",
}


@dataclass(frozen=True)
class Services:
    """What the routes share. `shares` has the progress of each job, by the name its page chose."""

    store: Store = field(default_factory=lambda: Store(_CAPACITY))
    workers: Workers = field(default_factory=Workers)
    bodies: Bodies = field(default_factory=Bodies)
    shares: dict[str, dict[str, Any]] = field(default_factory=dict)
    # A page asks for many figures at once, and each would start a process.
    drawing: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(frozen=True, slots=True)
class _Held:
    """A result, with its form and the start of its downloads' names."""

    form: str
    stem: str
    shown: jobs.Shown


def create_app() -> Starlette:
    services = Services()

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        services.workers.prepare()
        yield
        services.workers.close()

    app = Starlette(
        routes=[
            Route("/", _page),
            Route("/static/{name}", _static),
            Route("/examples/{name}.csv", _example),
            Route("/api/files", _upload, methods=["POST"]),
            Route("/api/columns", _columns, methods=["POST"]),
            Route("/api/run/{form}", _run, methods=["POST"]),
            Route("/api/progress/{job}", _progress),
            Route("/api/held/{token}", _share, methods=["POST"]),
            Route("/api/held/{token}", _release, methods=["DELETE"]),
            Route("/files/{token}", _file),
            Route("/results/{token}", _result),
            Route("/results/{token}/report.{kind}", _report),
            Route("/results/{token}/table.csv", _table),
            Route("/results/{token}/{index:int}.{kind}", _image),
        ],
        middleware=[Middleware(RequestGuard)],
        exception_handlers={InputError: _refusal, HTTPException: _refusal, Exception: _failure},
        lifespan=lifespan,
    )
    app.state.services = services
    return app


def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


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
    setup = {
        "forms": [form.to_dict() for form in FORMS.values()],
        "examples": [
            {"file": file, "analysis": command.replace(" ", "-"), "ready": dict(each.arguments)}
            for command, file, each in WORKED
        ],
        "measures": CLAIMED,
        "usual": USUAL.name,
        "largest": LARGEST_UPLOAD,
    }
    piloted = [each.analysis.title for each in FORMS.values() if each.analysis.rows == "pilot"]
    pages.policies["json.dumps_kwargs"] = {}  # Choices keep their order.
    template = pages.get_template("index.html")
    html = template.render(
        setup=setup, forms=FORMS.values(), examples=WORKED, piloted=piloted, version=VERSION
    )
    return HTMLResponse(html)


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    own = {file.name: file for file in (resources.files("rocwise.web") / "static").iterdir()}
    if name not in (*own, "report.css", "explorer.js"):
        raise HTTPException(404)
    text = own[name].read_text(encoding="utf-8") if name in own else asset(name)
    return Response(text, media_type=_MEDIA_TYPES.get(name.rpartition(".")[2]))


def _example(request: Request) -> Response:
    name = request.path_params["name"]
    if all(name != each.file for each in WORKED):
        raise HTTPException(404)
    return _download(rw.example(name).read_bytes(), name, "csv")


async def _work(request: Request, job: Callable[[], Answer]) -> Answer:
    """Have a worker do a job, and end it if the page stops waiting."""
    services, name = _services(request), request.query_params.get("job", "")

    def report(stage: str, share: float) -> None:
        services.shares[name] = {"stage": stage, "share": share}

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working = asyncio.create_task(services.workers.run(job, report))
    leaving = asyncio.create_task(hang_up())
    await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    working.cancel()
    await asyncio.wait([working])
    services.shares.pop(name, None)
    if working.cancelled():
        raise HTTPException(400, "The request was withdrawn.")
    return working.result()


async def _progress(request: Request) -> Response:
    return JSONResponse(_services(request).shares.get(request.path_params["job"], {}))


async def _upload(request: Request) -> Response:
    services, token = _services(request), new_token()
    name = clean(re.split(r"[/\\]", request.query_params.get("name", ""))[-1])[-200:] or "data.csv"
    content = await services.bodies.content(request)
    services.store.put(token, Upload(name, content), len(content))
    return JSONResponse({"token": token, "name": name})


async def _share(request: Request) -> Response:
    _services(request).store.share(request.path_params["token"])
    return Response(status_code=204)


async def _release(request: Request) -> Response:
    _services(request).store.drop(request.path_params["token"])
    return Response(status_code=204)


async def _columns(request: Request) -> Response:
    services = _services(request)
    entries = await services.bodies.entries(request)
    find = partial(services.store.get, kind=Upload)
    data = find(entries.pop("file", None))
    job = partial(jobs.describe, data, read_fields(READING, entries, find))
    return JSONResponse(await _work(request, job))


async def _run(request: Request) -> Response:
    services, form, token = _services(request), FORMS.get(request.path_params["form"]), new_token()
    if form is None:
        raise HTTPException(404)
    entries = await services.bodies.entries(request)
    find = partial(services.store.get, kind=Upload)
    stem, arguments = form.name, dict[str, Any]()
    if form.analysis.rows:
        arguments[form.analysis.rows] = data = find(entries.pop("file", None))
        stem = data.name.rpartition(".")[0] or data.name
    arguments |= read_fields(form.fields, entries, find)
    shown = await _work(request, partial(jobs.show, form.name, arguments, f"/results/{token}"))
    services.store.put(token, _Held(form.name, stem, shown), shown.size)
    return _answer(token, shown)


def _answer(token: str, shown: jobs.Shown) -> Response:
    return JSONResponse({"token": token, "html": shown.html, "reports": shown.reports})


def _held(request: Request) -> _Held:
    return _services(request).store.get(request.path_params["token"], _Held)


async def _result(request: Request) -> Response:
    return _answer(request.path_params["token"], _held(request).shown)


def _download(content: bytes, stem: str, kind: str) -> Response:
    name = re.sub(r"[^\w-]+", "-", stem).strip("-").encode()[:120].decode(errors="ignore")
    name = f"{name}.{kind}"
    spelled = f'filename="{name}"' if name.isascii() else f"filename*=UTF-8''{quote(name)}"
    return Response(
        content,
        headers={"Content-Disposition": f"attachment; {spelled}"},
        media_type=_MEDIA_TYPES.get(kind, "application/octet-stream"),
    )


async def _file(request: Request) -> Response:
    data = _services(request).store.get(request.path_params["token"], Upload)
    return _download(data.content, "data", "bin")


async def _report(request: Request) -> Response:
    held, kind = _held(request), request.path_params["kind"]
    if all(request.url.path != address for _, address in held.shown.reports):
        raise HTTPException(404)
    content = await _work(request, partial(jobs.report, held.form, held.shown.result, kind))
    return _download(content, f"{held.stem}-report", kind)


async def _table(request: Request) -> Response:
    held = _held(request)
    labels = {address: label for label, address in held.shown.reports}
    if request.url.path not in labels:
        raise HTTPException(404)
    content = await _work(request, partial(jobs.table, held.shown.result))
    return _download(content, f"{held.stem}-{labels[request.url.path].lower()}", "csv")


async def _image(request: Request) -> Response:
    held, index, kind = _held(request), request.path_params["index"], request.path_params["kind"]
    if kind not in jobs.IMAGES or index >= len(held.shown.figures):
        raise HTTPException(404)
    name, figure = held.shown.figures[index]
    async with _services(request).drawing:
        content = await _work(request, partial(jobs.image, figure, kind))
    return _download(content, f"{held.stem}-{name}", kind)
