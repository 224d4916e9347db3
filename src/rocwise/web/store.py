"""Uploads and results between requests: in memory only, under names that cannot be guessed."""

import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import TypeVar

from starlette.exceptions import HTTPException

Item = TypeVar("Item")

# Each item counts as at least this, which bounds their number too.
_LEAST_SIZE = 1_000_000


def new_token() -> str:
    """Return a name that only its receiver will know."""
    return secrets.token_urlsafe(24)


@dataclass
class _Entry:
    item: object
    size: int
    holders: int = 1


class Store:
    """Holds up to `capacity` bytes, and forgets what was used longest ago."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._items: OrderedDict[str, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self._items.values())

    def put(self, token: str, item: object, size: int) -> None:
        with self._lock:
            self._items[token] = _Entry(item, max(size, _LEAST_SIZE))
            while len(self._items) > 1 and self.size > self._capacity:
                self._items.popitem(last=False)

    def share(self, token: str) -> None:
        """Count one more holder, who must `drop` the item too."""
        with self._lock:
            if entry := self._items.get(token):
                entry.holders += 1

    def drop(self, token: str) -> None:
        with self._lock:
            if entry := self._items.get(token):
                entry.holders -= 1
                if not entry.holders:
                    del self._items[token]

    def get(self, token: object, kind: type[Item]) -> Item:
        with self._lock:
            entry = self._items.get(str(token))
            item = entry.item if entry else None
            if not isinstance(item, kind):
                raise HTTPException(410, "rocwise no longer holds this. Run it again.")
            self._items.move_to_end(str(token))
            return item
