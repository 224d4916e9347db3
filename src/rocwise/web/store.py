"""Uploads and results between requests: in memory only, under names that cannot be guessed."""

import secrets
import threading
from collections import OrderedDict
from typing import TypeVar

from starlette.exceptions import HTTPException

Item = TypeVar("Item")

# Each item counts as at least this, which bounds their number too.
_LEAST_SIZE = 1_000_000


class Store:
    """Holds up to `capacity` bytes, and forgets what was used longest ago."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._items: OrderedDict[str, tuple[object, int]] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, item: object, size: int) -> str:
        """Keep an item, and return the token that only its sender will know."""
        token = secrets.token_urlsafe(24)
        with self._lock:
            self._items[token] = item, max(size, _LEAST_SIZE)
            while len(self._items) > 1 and sum(n for _, n in self._items.values()) > self._capacity:
                self._items.popitem(last=False)
        return token

    def get(self, token: object, kind: type[Item]) -> Item:
        with self._lock:
            item = self._items.get(str(token), (None, 0))[0]
            if not isinstance(item, kind):
                raise HTTPException(410, "rocwise no longer holds this. Run it again.")
            self._items.move_to_end(str(token))
            return item
