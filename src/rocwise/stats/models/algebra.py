"""Keep BLAS on one thread during a fit, so that its sums do not depend on the number of cores."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SharedLimit:
    """The limit is the whole process's: the first fit to start sets it, and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._fits, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._fits:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._fits -= 1
                if not self._fits:
                    self._limit.close()

    def after_fork(self) -> None:
        """Forget the fits of the parent's threads, which a child does not have."""
        self._lock, self._fits = threading.Lock(), 0
        self._limit.close()


serial_algebra = _SharedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=serial_algebra.after_fork)
