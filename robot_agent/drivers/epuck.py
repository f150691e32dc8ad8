"""GCtronic's e-puck with the "advanced sercom" program of its standard firmware."""

from robot_agent.drivers.text_robot import RING, TextRobot

CALIBRATION_SECONDS = 10.0


class Epuck(TextRobot):
    name = "e-puck"
    sensors = tuple(f"{ring}{index}" for ring in ("ps", "ls") for index in range(RING))
    max_speed = 0.129
    remedy = "bring the Bluetooth adapter nearer and give it no other robot, or " + TextRobot.remedy

    defaults = {"pulse": 0.0001294, "calibrate": False}
    bauds = (115200,)
    stop_bits = 1
    ring_lengths = (8, 10)  # two more over the wired extension port
    counter_request = "Q"
    counter_bits = 16
    speed_interval = 1.0
    largest_speed = 1000

    def _greet(self) -> None:
        super()._greet()
        if self.settings["calibrate"]:
            self._port.write(b"K\n")
            self._await_lines("K", 2, CALIBRATION_SECONDS)
