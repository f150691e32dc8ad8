"""One trial's way from raw readings to wheel speeds: scaling, battery, network and collision guard."""

from protocol import rules
from protocol.network import Network
from protocol.program import Battery, Guard, Program


class Pilot:
    """After each step, `battery` (0 to 1), `charging` and `guarded` describe that step for the log.

    `exhausted` turns true on the step that empties the battery, which is the trial's last.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.network = Network(program)
        self.battery = 1.0
        self.charging = 0.0
        self.guarded = 0.0
        self.exhausted = False
        self._charge = float(program.battery.steps) if program.battery else 0.0
        self._recharges = float(program.battery.recharges) if program.battery else 0.0
        self._hold = 0.0
        self._forward = 0.0

    def step(self, readings: list[float]) -> tuple[float, float]:
        """Left and right speed as shares of the top speed, from raw readings in the program's order."""
        program, values = self.program, self.network.values
        for sensor in range(program.inputs):
            values[1 + sensor] = self._scaled(readings, sensor)
        if program.battery:
            self._use_battery(program.battery, readings)
            values[1 + program.inputs] = self.battery
        self.network.update()
        first, last = program.first_output, program.first_hidden - 1
        third = min(first + 2, last)
        left, right = rules.decode(
            program.outputs, values[first], values[first + 1], values[third], values[last]
        )
        return self.steer(readings, left, right)

    def steer(self, readings: list[float], left: float, right: float) -> tuple[float, float]:
        """The wheel speeds that the collision guard, if there is one, allows in place of these."""
        guard = self.program.guard
        return self._guarded(guard, readings, left, right) if guard else (left, right)

    def _scaled(self, readings: list[float], sensor: int) -> float:
        zero, one = self.program.scales[sensor]
        return rules.scale(readings[sensor], zero, one)

    def _use_battery(self, battery: Battery, readings: list[float]) -> None:
        signal = 0.0
        for sensor in battery.sensors:
            signal = max(signal, self._scaled(readings, sensor))
        inside = rules.in_charger(self.charging, signal, battery.threshold)
        charge, self._recharges = rules.recharge(
            self._charge, self._recharges, inside - self.charging, float(battery.steps)
        )
        self.charging, self.battery = inside, charge / battery.steps
        self._charge = charge - 1.0
        self.exhausted = self._charge <= 0.0

    def _guarded(self, guard: Guard, readings: list[float], left: float, right: float) -> tuple[float, float]:
        stalled = 0.0
        for sensor in guard.stalls:
            stalled = max(stalled, readings[sensor])
        self._hold = rules.hold_after_stall(self._hold, stalled, self._forward, float(guard.hold))
        ahead, behind = _room(guard.ahead, readings), _room(guard.behind, readings)
        left, right, self.guarded = rules.guard(left, right, ahead, behind, self._hold)
        self._forward = left + right
        return left, right


def _room(side: list, readings: list[float]) -> float:
    room = 1.0
    for sensor, stop, free in side:
        room = min(room, rules.scale(readings[sensor], stop, free))
    return room
