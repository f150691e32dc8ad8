"""A bounded send buffer over a write that may take only a part, or nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FULL_BYTES = 2048


class Outbox:
    def __init__(self, write: "Callable[[bytes], int | None]") -> None:
        self._write = write
        self.pending = b""

    def put(self, data: bytes) -> None:
        """Dropped whole while the reader lags."""
        if len(self.pending) < FULL_BYTES:
            self.pending += data
        self.flush()

    def flush(self) -> None:
        if self.pending:
            self.pending = self.pending[self._write(self.pending) or 0 :]
