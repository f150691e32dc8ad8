"""A robot on a bench, for an agent in any interpreter. Its port is a file that records what its wheels do."""

import time


def readings(count):
    """The first sensor counts the reads, so that a row tells which read it came from."""
    return [float(count % 1000)] + [float((count * (37 + 60 * sensor)) % 1024) for sensor in range(7)]


class BenchRobot:
    sensors = tuple("ir" + str(sensor) for sensor in range(8))
    max_speed = 0.06

    def __init__(self, port):
        self._record = open(port, "a")  # noqa: SIM115
        self._reads = 0
        self._travel = [0.0, 0.0]

    def read(self):
        self._reads += 1
        return readings(self._reads)

    def odometers(self):
        return self._travel[0], self._travel[1]

    def drive(self, left, right):
        self._travel = [self._travel[0] + left * 0.01, self._travel[1] + right * 0.01]
        self._record.write(" ".join(map(str, (time.time_ns() / 1e9, self._reads, left, right))) + "\n")
        self._record.flush()


class HangingRobot(BenchRobot):
    def read(self):
        while self._reads > 30:
            time.sleep(0.01)
        return super().read()
