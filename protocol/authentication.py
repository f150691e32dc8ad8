"""HMAC-SHA256 (RFC 2104), cut to 16 bytes. MicroPython has no hmac module."""

from hashlib import sha256

TAG_BYTES = 16
BLOCK_BYTES = 64


class Signer:
    def __init__(self, key: bytes) -> None:
        if len(key) > BLOCK_BYTES:
            key = sha256(key).digest()
        key += bytes(BLOCK_BYTES - len(key))
        self._inner = bytes(byte ^ 0x36 for byte in key)
        self._outer = bytes(byte ^ 0x5C for byte in key)

    def tag(self, data: bytes) -> bytes:
        inner = sha256(self._inner)
        inner.update(data)
        return sha256(self._outer + inner.digest()).digest()[:TAG_BYTES]

    def is_genuine(self, data: bytes, tag: bytes) -> bool:
        """Takes the same time wherever the first wrong byte lies."""
        difference = len(tag) ^ TAG_BYTES
        for ours, theirs in zip(self.tag(data), tag):
            difference |= ours ^ theirs
        return difference == 0
