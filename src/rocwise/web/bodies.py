"""Reading what the page sends, within limits that a stalled or huge request cannot exhaust."""

import asyncio
import io
import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

LARGEST_UPLOAD = 200_000_000
_LARGEST_FORM = 1_000_000
_MOST_ARRIVING = 3 * LARGEST_UPLOAD
_LONGEST_SILENCE = 60  # Seconds.


class Bodies:
    """Counts the bytes that have arrived, so a request that stalls keeps no other waiting."""

    def __init__(self) -> None:
        self._arrived = 0

    async def content(self, request: Request, most: int = LARGEST_UPLOAD) -> bytes:
        """Read a body whose declared length, which the server holds it to, is within `most`."""
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or "transfer-encoding" in request.headers:
            raise HTTPException(411, "The request must state its length.")
        if int(length) > most:
            message = f"The page takes at most {most / 1e6:g} MB. Use the command line."
            raise HTTPException(413, message)
        body, chunks = io.BytesIO(), request.stream()
        try:
            while chunk := await asyncio.wait_for(anext(chunks, b""), _LONGEST_SILENCE):
                self._arrived += body.write(chunk)
                if self._arrived > _MOST_ARRIVING:
                    raise HTTPException(503, "Too many files are arriving at once. Try again.")
            return body.getvalue()
        except (ClientDisconnect, TimeoutError):
            raise HTTPException(400, "The request was cut short.") from None
        finally:
            self._arrived -= body.tell()

    async def entries(self, request: Request) -> dict[str, Any]:
        """Read the entries of a form."""
        try:
            entries = json.loads(await self.content(request, _LARGEST_FORM))
        except (ValueError, RecursionError):
            entries = None
        if not isinstance(entries, dict):
            raise HTTPException(400, "The form must be a JSON object.")
        return entries
