"""Following a hosted trial. Each poll renews the robot's lease, acknowledges rows and asks for more."""

import time
from collections.abc import Callable
from typing import Any

from host.lab.errors import LinkError
from host.lab.session import PATIENCE, Session

POLLS_PER_LEASE = 5


def poll_interval(status: dict[str, Any]) -> float:
    return min(status["lease_ms"], 1000) / 1000 / POLLS_PER_LEASE


class Stream:
    def __init__(
        self, session: Session, status: dict[str, Any], row_bytes: int, deliver: Callable[[bytes], None]
    ) -> None:
        self._session, self._row_bytes, self._deliver = session, row_bytes, deliver
        self._interval, self._fast = poll_interval(status), status["fast"]
        self._have = 0
        self._again = False
        self._latest = self._rewound = 0  # numbers of polls

    def follow(self, patience: float = PATIENCE) -> str:
        """Deliver every row that the robot kept, in order and once. Returns why the trial ended."""
        heard, due = time.monotonic(), 0.0
        self._again = True  # whatever is under way answers other requests
        while time.monotonic() - heard < patience:
            if time.monotonic() >= due:
                self._poll()
                due = time.monotonic() + self._interval
            for number, refusal, result in self._session.replies(due):
                if number < self._rewound:
                    continue
                first, data, kept, reason = self._session.accepted(refusal, result)
                self._take(first, data)
                heard = time.monotonic()
                if reason and self._have == kept:
                    return reason
                behind = self._have < kept and (data or self._again)
                if number == self._latest and (behind or self._fast):
                    due = 0.0
        raise LinkError(f"{self._session.label}: {self._session.silence()}")

    def _poll(self) -> None:
        self._latest = self._session.send(
            "poll", {"have": self._have, "again": self._again, "bytes": self._session.batch_bytes}
        )
        if self._again:
            self._rewound = self._latest  # earlier replies would only show the same gap again
        self._again = False

    def _take(self, first: int, data: bytes) -> None:
        if first > self._have:
            self._again = True
        elif new := data[(self._have - first) * self._row_bytes :]:
            self._have += len(new) // self._row_bytes
            self._deliver(new)
