"""The stored repertoire, in two slots that are written in turn, so that a power loss spares one.

A slot holds the sealed job, then its generation and the CRC-32 of all before, as little-endian uint32.
Renaming would be simpler, but it is not atomic on the FAT file system of some boards.
"""

import os
import struct
from binascii import crc32

SLOTS = ("repertoire-a", "repertoire-b")
LARGEST_LOG_BYTES = 200_000_000
SPARE_BYTES = 65_536


class Store:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def path(self, name: str) -> str:
        return self._folder + "/" + name

    def has(self, name: str) -> bool:
        try:
            os.stat(self.path(name))
        except OSError:
            return False
        return True

    def create(self, name: str):  # type: ignore[no-untyped-def]  # noqa: ANN201 (a board has no `typing`)
        if not self.has("."):
            getattr(os, "makedirs", os.mkdir)(self._folder)
        return open(self.path(name), "wb")

    def room(self) -> int:
        """Bytes that a log may take, leaving enough for its ending and for a new repertoire."""
        if not hasattr(os, "statvfs"):  # Windows
            return LARGEST_LOG_BYTES
        size = os.statvfs(self._folder)
        return max(0, min(size[1] * size[4] - SPARE_BYTES, LARGEST_LOG_BYTES))

    def save(self, sealed: bytes) -> None:
        generation = 1 + max(self._read(slot)[0] for slot in SLOTS)
        counter = struct.pack("<I", generation)
        with self.create(SLOTS[generation % 2]) as file:
            file.write(sealed)
            file.write(counter + struct.pack("<I", crc32(counter, crc32(sealed))))
            make_durable(file)

    def load(self) -> bytes:
        """The newest whole repertoire, or nothing."""
        return self._read(SLOTS[max(self._read(slot)[0] for slot in SLOTS) % 2])[1]

    def _read(self, slot: str) -> tuple[int, bytes]:
        if not self.has(slot):
            return 0, b""
        with open(self.path(slot), "rb") as file:
            data = file.read()
        if len(data) < 8 or struct.pack("<I", crc32(memoryview(data)[:-4])) != data[-4:]:
            return 0, b""
        return struct.unpack("<I", data[-8:-4])[0], data[:-8]


def make_durable(file) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
    file.flush()  # on a board this reaches the flash
    if hasattr(os, "fsync"):
        os.fsync(file.fileno())
