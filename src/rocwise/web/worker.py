"""A worker process: it runs the jobs that arrive on its standard input, one at a time.

Each message is a pickle. For a job it writes any number of `("share", (stage, done))`, and then
`("answer", value)` or `("error", exception)`.
"""

import importlib
import os
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable
from typing import BinaryIO

from rocwise.core.errors import InputError
from rocwise.render.progress import report_to

# Loaded while there is no job, so that the first result does not wait for them.
_SLOW_IMPORTS = (
    "rocwise.web.jobs",
    "rocwise.analyses.columns.function",
    "rocwise.analyses.columns.summary",
    "rocwise.analyses.analyze.function",
    "scipy.special",
    "rocwise.render.images",
)
_NO_MEMORY = "This computer has too little free memory for that. Use fewer rows or columns."


def _take_over(descriptor: int, substitute: int) -> int:
    """Return a standard stream for our use alone, so that no library's printing mixes into it."""
    own = os.dup(descriptor)
    os.dup2(substitute, descriptor)
    return own


def _listen(source: BinaryIO, jobs: queue.SimpleQueue[Callable[[], object]]) -> None:
    try:
        while True:
            jobs.put(pickle.load(source))
    finally:
        os._exit(0)  # The server has gone, even if a job is under way.


def _outcome(job: Callable[[], object]) -> tuple[str, object]:
    try:
        return "answer", job()
    except InputError as error:
        return "error", InputError(str(error), error.option)
    except MemoryError:
        return "error", InputError(_NO_MEMORY)
    except Exception:
        return "error", RuntimeError(traceback.format_exc())


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server.
    source = os.fdopen(_take_over(0, os.open(os.devnull, os.O_RDONLY)), "rb")
    sink = os.fdopen(_take_over(1, 2), "wb")

    def send(message: tuple[str, object]) -> None:
        try:
            pickle.dump(message, sink, pickle.HIGHEST_PROTOCOL)
            sink.flush()
        except BrokenPipeError:
            os._exit(0)

    jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, jobs), daemon=True).start()
    waiting = list(_SLOW_IMPORTS)
    while True:
        while waiting and jobs.empty():
            importlib.import_module(waiting.pop(0))
        with report_to(lambda *share: send(("share", share))):
            send(_outcome(jobs.get()))


if __name__ == "__main__":
    main()
