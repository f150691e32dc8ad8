"""Time from a counter that may wrap, as a board's does every 18 minutes."""

import sys
import time

MICROPYTHON = sys.implementation.name == "micropython"


class Clock:
    """Tests replace `ticks` and `between`."""

    def __init__(self) -> None:
        self._last = self.ticks()
        self._ms = self._us = 0

    def ticks(self) -> int:
        return time.ticks_us() if MICROPYTHON else time.perf_counter_ns() // 1000  # type: ignore

    def between(self, earlier: int, later: int) -> int:
        return time.ticks_diff(later, earlier) if MICROPYTHON else later - earlier  # type: ignore

    def us_since(self, ticks: int) -> int:
        return self.between(ticks, self.ticks())

    def ms(self) -> int:
        """Milliseconds since boot, which never wrap so long as this is called every few minutes."""
        ticks = self.ticks()
        whole, self._us = divmod(self._us + self.between(self._last, ticks), 1000)
        self._last = ticks
        self._ms += whole
        return self._ms
