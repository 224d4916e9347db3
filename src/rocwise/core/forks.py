"""A forked process inherits the pools of Polars without their threads, and would wait for good."""

import os
import sys
from contextlib import suppress

from rocwise.core.errors import InputError

_POOL_THREADS = (b"polars-0", b"async-executor", b"tokio")
_running = _lost = False


def _pools_are_running() -> bool:
    if "polars" not in sys.modules:
        return False
    from pathlib import Path

    names = list(Path("/proc/self/task").glob("*/comm"))
    for name in names:
        with suppress(OSError):
            if name.read_bytes().startswith(_POOL_THREADS):
                return True
    # Only Linux lists the threads.
    return not names


def _before_fork() -> None:
    global _running
    _running = _running or _pools_are_running()


def _in_child() -> None:
    global _lost
    _lost = _running


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)


def fork_error(what: str) -> InputError:
    return InputError(
        f"This process was forked from one that had used {what}, which does not survive a fork. "
        'Start the workers with multiprocessing.get_context("spawn"), or use threads.'
    )


def require_polars() -> None:
    """Refuse at once, if work that is given to Polars would never end."""
    if _lost:
        raise fork_error("Polars (as reading a file does)")
