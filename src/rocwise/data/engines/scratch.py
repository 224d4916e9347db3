"""Objects in scratch files. Long arrays are written as they lie in memory, and read in slices."""

import io
import os
import pickle
import tempfile
import threading
import weakref
from array import array
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import LifoQueue
from typing import IO, Any

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError

# A file takes one write at a time, and the system can be slow to find memory for its cache.
WRITERS = 2
# A file up to this size stays in memory.
_UNSPILLED_BYTES = 2**23
# Linux caches a short write in small blocks of memory. A virtual machine has those at hand, but
# hands large free ones back to its host, and can take ten times as long to fill them.
_WRITTEN_BYTES = 2**16
# A smaller array is not worth a read of its own.
_APART_BYTES = 2**12


def _discard(file: IO[bytes]) -> None:
    # On a full disk, closing fails to write what nobody will read.
    with suppress(OSError):
        file.close()


class _File:
    """A file that is its owner's alone, and goes with the process."""

    def __init__(self) -> None:
        self.stream = tempfile.SpooledTemporaryFile(_UNSPILLED_BYTES)  # noqa: SIM115
        self._lock, self._end = threading.Lock(), 0
        weakref.finalize(self, _discard, self.stream)

    def append(self, content: memoryview) -> int:
        """Return where the content starts."""
        with self._lock:
            start = self.stream.seek(self._end)
            try:
                for at in range(0, len(content), _WRITTEN_BYTES):
                    self._end += self.stream.write(content[at : at + _WRITTEN_BYTES])
                self.stream.flush()
            except OSError as error:
                raise InputError(
                    f"Scores cannot be written to {tempfile.gettempdir()} for sorting: "
                    f"{error.strerror}. Make room there, or set the environment variable TMPDIR "
                    "to another folder."
                ) from error
        return start

    def read_into(self, rest: memoryview, start: int) -> None:
        if self._end > _UNSPILLED_BYTES and hasattr(os, "preadv"):
            # Threads and forked processes share a file's position, which this leaves alone.
            # A read may stop early: at 2 GiB, or on a network's disk.
            while rest:
                if not (size := os.preadv(self.stream.fileno(), [rest], start)):
                    raise EOFError("The scratch file has lost its end.")
                rest, start = rest[size:], start + size
        else:
            with self._lock:
                self.stream.seek(start)
                self.stream.readinto(rest)


@dataclass(slots=True)
class _Unread:
    """An array in a file, or a slice of one. `np.asarray` and `np.concatenate` read it."""

    file: _File
    start: int
    length: int
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, rows: slice) -> "_Unread":
        first, stop, _ = rows.indices(self.length)
        start = self.start + first * self.dtype.itemsize
        return _Unread(self.file, start, stop - first, self.dtype)

    def __array__(self, *_: Any, **__: Any) -> Array:
        return _read([self], self.dtype)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function is not np.concatenate or options or len(arguments) > 1:
            return NotImplemented
        return _read(arguments[0], np.result_type(*{each.dtype for each in arguments[0]}))


def _read(pieces: Sequence[Array | _Unread], dtype: np.dtype[Any]) -> Array:
    """Return the pieces as one array. Those of its type are read straight into their places."""
    found, size = np.empty(sum(map(len, pieces)), dtype), dtype.itemsize
    content, stop = found.view(np.uint8).data, 0
    for piece in pieces:
        start, stop = stop, stop + len(piece)
        if isinstance(piece, _Unread) and piece.dtype == dtype:
            piece.file.read_into(content[start * size : stop * size], piece.start)
        else:
            found[start:stop] = np.asarray(piece)
    return found


class _Writer(pickle.Pickler):
    """Writes the long arrays of an object to the file, and the rest to `pickled`."""

    def __init__(self, file: _File) -> None:
        self.pickled, self._file = io.BytesIO(), file
        super().__init__(self.pickled, pickle.HIGHEST_PROTOCOL)
        # By their `id`, which stays theirs while they are held here.
        self.arrays: dict[int, tuple[Array, int]] = {}

    def persistent_id(self, values: Any) -> tuple[int, int, str] | None:
        if type(values) is not np.ndarray or values.nbytes < _APART_BYTES:
            return None
        if values.dtype.kind not in "biuf" or values.strides != (values.itemsize,):
            return None
        if id(values) not in self.arrays:
            self.arrays[id(values)] = values, self._file.append(values.view(np.uint8).data)
        return self.arrays[id(values)][1], len(values), values.dtype.str


class _Reader(pickle.Unpickler):
    def __init__(self, file: _File, start: int, size: int, *, unread: bool) -> None:
        file.read_into(pickled := memoryview(bytearray(size)), start)
        super().__init__(io.BytesIO(pickled))
        self._file, self._unread = file, unread
        self._arrays: dict[int, Array | _Unread] = {}

    def persistent_load(self, place: tuple[int, int, str]) -> Array | _Unread:
        start, length, dtype = place
        if start not in self._arrays:
            values = _Unread(self._file, start, length, np.dtype(dtype))
            self._arrays[start] = values if self._unread else np.asarray(values)
        return self._arrays[start]


class Scratch:
    """Numbered lists of objects."""

    def __init__(self) -> None:
        self.files, self._lock = [_File() for _ in range(WRITERS)], threading.Lock()
        self._idle = LifoQueue[int]()
        for at in reversed(range(WRITERS)):
            self._idle.put(at)
        # The file of each object of a list, its start, and its size without its long arrays.
        self._places: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self.n_bytes: defaultdict[int, int] = defaultdict(int)

    @property
    def largest(self) -> int:
        """The bytes of the largest list."""
        return max(self.n_bytes.values(), default=0)

    def add(self, number: int, content: Any) -> None:
        file = self.files[at := self._idle.get()]
        try:
            (writer := _Writer(file)).dump(content)
            start, size = file.append(writer.pickled.getbuffer()), writer.pickled.tell()
        finally:
            self._idle.put(at)
        with self._lock:
            self._places[number].extend((at, start, size))
            self.n_bytes[number] += size + sum(x.nbytes for x, _ in writer.arrays.values())

    def get(self, number: int, *, unread: bool = False) -> list[Any]:
        """With `unread`, long arrays stay in the file; see `_Unread`."""
        places = self._places[number]
        return [
            _Reader(self.files[at], start, size, unread=unread).load()
            for at, start, size in zip(places[::3], places[1::3], places[2::3], strict=True)
        ]
