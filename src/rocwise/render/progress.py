"""The progress of long work: a bar in the terminal, or a share for the page."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from rocwise.render.text import clean

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds.


# Takes the name of a stage of the work, and the share of it that is done.
Listener: TypeAlias = Callable[[str, float], None]


@dataclass
class _Span:
    """The part of its stage that the present step covers."""

    report: Listener
    stage: str | None = None
    start: float = 0.0
    width: float = 1.0


_span: ContextVar[_Span | None] = ContextVar("span", default=None)


@contextlib.contextmanager
def report_to(report: Listener) -> Iterator[None]:
    """Have this thread's tracked work `report` its share done, in place of a bar."""
    token = _span.set(_Span(report))
    try:
        yield
    finally:
        _span.reset(token)


@contextlib.contextmanager
def portion(first: float, last: float) -> Iterator[None]:
    """Have the work tracked within fill only this part of the share that the page shows."""
    if (span := _span.get()) is None:
        yield
        return
    start, width = span.start, span.width
    span.start, span.width = start + width * first, width * (last - first)
    try:
        yield
    finally:
        span.start, span.width = start, width


def track(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield `items`. After a second, show a bar on standard error if that is a terminal."""
    if (span := _span.get()) is not None:
        return _reported(items, total, description, span)
    if sys.stderr is None or not sys.stderr.isatty():
        return iter(items)
    return _tracked(iter(items), total, description)


def _reported(items: Iterable[T], total: int, description: str, span: _Span) -> Iterator[T]:
    """Share the span among the items, so that work tracked within one fills only its part."""
    outer, start, width = span.stage, span.start, span.width
    span.stage = stage = outer or clean(description)
    span.width = width / max(total, 1)
    try:
        span.report(stage, start)
        for done, item in enumerate(items, 1):
            yield item
            span.start = start + width * min(done / total, 1)
            span.report(stage, span.start)
    finally:
        span.stage, span.start, span.width = outer, start, width


def _tracked(items: Iterator[T], total: int, description: str) -> Iterator[T]:
    start, done = time.monotonic(), 0
    for item in items:
        yield item
        done += 1
        if done < total and time.monotonic() - start > _PATIENCE:
            break
    else:
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(clean(description), total=total, completed=done)
        for item in items:
            yield item
            progress.advance(task)
