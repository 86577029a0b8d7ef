"""A view of a file with parts left out or replaced, so that a decoder never meets damaged metadata."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, BinaryIO

_MAX_WHOLE_BYTES = 2**27

Piece = bytes | range
"""Either new bytes, or a range of byte positions in the original file."""


def file_size(file: BinaryIO) -> int:
    return file.seek(0, io.SEEK_END)


def read_at(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)


def read_whole(file: BinaryIO) -> bytes:
    """Read a file of bounded size into memory, for a decoder that cannot read it in pieces."""
    if (size := file_size(file)) > _MAX_WHOLE_BYTES:
        raise ValueError(
            f"a file of its format may have at most {_MAX_WHOLE_BYTES >> 20} MiB. Save it as JPEG"
        )
    return read_at(file, 0, size)


def spliced(file: BinaryIO, pieces: Sequence[Piece]) -> BinaryIO:
    """The pieces as one seekable file, which copies nothing until it is read."""
    return io.BufferedReader(_Spliced(file, pieces))


class _Spliced(io.RawIOBase):
    def __init__(self, file: BinaryIO, pieces: Sequence[Piece]) -> None:
        self._file, self._pieces, self._position = file, pieces, 0
        self._starts = [0, *accumulate(map(len, pieces))]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._starts[-1])[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if not 0 <= self._position < self._starts[-1]:
            return 0
        index = bisect_right(self._starts, self._position) - 1
        offset = self._position - self._starts[index]
        piece = self._pieces[index][offset : offset + len(buffer)]
        data = piece if isinstance(piece, bytes) else read_at(self._file, piece.start, len(piece))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
