"""A progress bar for work that turns out to be long."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rocwise.render.text import clean

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds.


def track(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield `items`. After a second, show a bar on standard error if that is a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        return iter(items)
    return _tracked(iter(items), total, description)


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
