"""A bounded send buffer over a write that may take only a part, or nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FULL_BYTES = 2048


class Outbox:
    def __init__(self, write: "Callable[[bytes], int | None]") -> None:
        self._write = write
        self.pending: list[bytes] = []  # never joined: TLS must be offered the same bytes until it takes them

    def put(self, data: bytes) -> None:
        """Dropped whole while the reader lags."""
        if sum(map(len, self.pending)) < FULL_BYTES:
            self.pending.append(data)
        self.flush()

    def flush(self) -> None:
        while self.pending:
            self.pending[0] = self.pending[0][self._write(self.pending[0]) or 0 :]
            if self.pending[0]:
                return
            self.pending.pop(0)
