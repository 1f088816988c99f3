"""Rows that wait in a file, so that memory does not grow with their text."""

import pickle
import weakref
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import overload

from samejudge.core.cache import cache_folder
from samejudge.core.errors import Unfinished
from samejudge.core.rows import Row

IN_MEMORY_BYTES = 32 * 10**6


class RowSpool(Sequence[Row]):
    """Written once, then read from any thread. The file has no name, so even a kill frees it."""

    def __init__(self, rows: Iterable[Row]) -> None:
        folder = cache_folder()  # /tmp may itself be memory
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115
        close = weakref.finalize(self, self._file.close)
        self._lock = Lock()
        self._offsets = array("Q")
        try:
            for pickled in map(pickle.dumps, rows):
                self._offsets.append(start := self._file.tell())
                if start <= IN_MEMORY_BYTES < start + len(pickled):
                    folder.mkdir(parents=True, exist_ok=True)
                self._file.write(pickled)
            self._file.flush()
        except OSError as error:
            with suppress(OSError):  # closing tries the failed write again
                close()
            raise Unfinished(
                f"Cannot write to {folder}: {error.strerror}. A large dataset waits there during "
                "a run, and needs about the size of its text. SAMEJUDGE_CACHE names another folder."
            ) from None

    def __len__(self) -> int:
        return len(self._offsets)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        with self._lock:
            self._file.seek(self._offsets[index])
            row: Row = pickle.load(self._file)
        return row
