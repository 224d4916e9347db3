"""Work in other processes, which unlike threads can be ended. They hold nothing between jobs."""

import asyncio
import contextlib
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from rocwise.render.progress import Listener

Answer = TypeVar("Answer")

_MOST_AT_ONCE, _MOST_IDLE = 4, 2
# Starting a process takes about a second, so this long is worth waiting for a warm one.
_PATIENCE = 0.5


class _Worker:
    def __init__(self) -> None:
        # -P keeps a file in the user's folder from being imported in place of a library.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "rocwise.web.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    def exchange(self, job: object, report: Listener) -> tuple[str, Any] | None:
        """Wait for the outcome of a job. There is none if the process ends first."""
        sink, source = self._process.stdin, self._process.stdout
        assert sink is not None
        assert source is not None
        try:
            pickle.dump(job, sink, pickle.HIGHEST_PROTOCOL)
            sink.flush()
            while (message := pickle.load(source))[0] == "share":
                report(*message[1])
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return message[0], message[1]

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        """End a process that no thread is waiting for."""
        with contextlib.suppress(OSError), self._process:
            self.kill()


class Workers:
    """Runs jobs: functions that pickle. Cancelling `run` ends the job."""

    def __init__(self) -> None:
        self._idle: asyncio.Queue[_Worker] = asyncio.Queue()
        self._places = asyncio.Semaphore(_MOST_AT_ONCE)
        self.busy = 0

    def prepare(self) -> None:
        """Have a process ready for the next job."""
        if self._idle.empty():
            self._idle.put_nowait(_Worker())

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get_nowait().close()

    async def run(self, job: Callable[[], Answer], report: Listener) -> Answer:
        """Return what the job returns, and meanwhile `report` the share of it that is done."""
        async with self._places:
            worker = await self._take()
            exchange = asyncio.ensure_future(run_in_threadpool(worker.exchange, job, report))
            self.busy += 1
            killed = False
            try:
                await asyncio.wait([exchange])
            except asyncio.CancelledError:
                await asyncio.wait([exchange], timeout=_PATIENCE)
                if killed := not exchange.done():
                    worker.kill()
                raise
            finally:
                outcome = await exchange
                self.busy -= 1
                self._put_back(worker, alive=outcome is not None and not killed)
        if outcome is None:
            raise HTTPException(500, "The work ended early, most likely for lack of memory.")
        if outcome[0] == "error":
            raise outcome[1]
        answer: Answer = outcome[1]
        return answer

    async def _take(self) -> _Worker:
        try:
            async with asyncio.timeout(_PATIENCE):
                return await self._idle.get()
        except TimeoutError:
            return _Worker()

    def _put_back(self, worker: _Worker, *, alive: bool) -> None:
        if alive and self._idle.qsize() < _MOST_IDLE:
            self._idle.put_nowait(worker)
        else:
            worker.close()
            self.prepare()
