"""TIFF's image file directories, which EXIF data is made of too.

Tags are read on demand, so a damaged tag does not hide the others. Pillow stops at the first damaged one.
"""

import re
import struct
from contextlib import suppress
from typing import BinaryIO

from PIL.ExifTags import Base

from storymine.vision.decoding.raster import Metadata
from storymine.vision.decoding.spliced import file_size, read_at

# The `struct` code of each field type that holds bytes or integers.
_CODES = {1: "B", 2: "B", 3: "H", 4: "I", 7: "B", 8: "h", 9: "i", 13: "I", 16: "Q", 18: "Q"}
_MAX_VALUE_BYTES = 2**24


class Directory:
    def __init__(self, file: BinaryIO, offset: int | None = None) -> None:
        """The directory at `offset`, or else the file's first. It is empty if there is none."""
        self._file, header = file, read_at(file, 0, 16)
        self._order = "<" if header.startswith(b"II") else ">"
        big = b"+" in header[2:4]  # BigTIFF
        self._count = struct.Struct(self._order + ("Q" if big else "H"))
        self._pointer = struct.Struct(self._order + ("Q" if big else "I"))
        self._entry = struct.Struct(self._order + ("HHQ8s" if big else "HHI4s"))
        self.entries: dict[int, bytes] = {}
        self.offset = self.next_offset = 0
        with suppress(struct.error, OverflowError):
            self.offset = offset or self._pointer.unpack_from(header, self._pointer.size)[0]
            (count,) = self._count.unpack(read_at(file, self.offset, self._count.size))
            for _ in range(min(count, 2**16)):
                entry = file.read(self._entry.size)
                self.entries[self._entry.unpack(entry)[0]] = entry
            (self.next_offset,) = self._pointer.unpack(file.read(self._pointer.size))

    def data(self, tag: int) -> bytes:
        """A tag's value as it is stored. Empty if it is absent or damaged."""
        if tag not in self.entries:
            return b""
        _, kind, count, value = self._entry.unpack(self.entries[tag])
        size = count * struct.calcsize(_CODES[kind]) if kind in _CODES else 0
        if size <= len(value):
            return value[:size]
        (start,) = self._pointer.unpack(value)
        inside = size <= _MAX_VALUE_BYTES and start + size <= file_size(self._file)
        return read_at(self._file, start, size) if inside else b""

    def numbers(self, tag: int) -> list[int]:
        if not (data := self.data(tag)):
            return []
        code = _CODES[self._entry.unpack(self.entries[tag])[1]]
        return [number for (number,) in struct.iter_unpack(self._order + code, data)]

    def number(self, tag: int, default: int = 0) -> int:
        return next(iter(self.numbers(tag)), default)

    def as_only_image(self, tags: frozenset[int]) -> list[bytes | range]:
        """Return the pieces, for `spliced`, of a file whose only directory is this one, reduced to `tags`."""
        kept = [self.entries[tag] for tag in sorted(tags & self.entries.keys())]
        directory = self._count.pack(len(kept)) + b"".join(kept) + self._pointer.pack(0)
        width, rest = self._pointer.size, range(self.offset + len(directory), file_size(self._file))
        return [range(width), self._pointer.pack(self.offset), range(2 * width, self.offset), directory, rest]


def orientation(metadata: Metadata) -> int:
    """Return the EXIF or XMP orientation code, from 1 to 8. It is 1 if there is no valid code."""
    in_xmp = re.search(rb'tiff:Orientation(?:="|>)([0-9])', metadata.xmp)
    code = Directory(metadata.exif).number(Base.Orientation, int(in_xmp[1]) if in_xmp else 1)
    return code if 1 <= code <= 8 else 1
