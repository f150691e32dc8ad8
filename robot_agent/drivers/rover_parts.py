"""A rover's motors, encoders and sensors on a MicroPython board."""

import sys

import machine
import utime
from machine import Pin

from protocol.rules import clamp
from robot_agent.drivers.driver import DriverError, counter_step

PWM_HERTZ = 1000  # slow enough for an L298N
FULL_POWER = 65535
COUNTER_BITS = 24  # stays a small integer, which an interrupt can add to without allocating
TRIM_RATE = 1.5  # per second
MAX_TRIM = 0.2  # of full power: all that a wrongly wired encoder can add
METERS_PER_MICROSECOND = 343e-6 / 2
ECHO_DELAY_US = 3000
SONAR_SILENCE_MS = 500


class Bridge:
    """One motor: PWM on `enable` with plain direction pins, or without it PWM on both direction pins."""

    def __init__(self, pins: dict) -> None:
        self._enable = None if pins["enable"] is None else _pwm(pins["enable"])
        numbers = [pins[key] for key in ("forward", "backward") if pins[key] is not None]
        self._plain = [Pin(number, Pin.OUT, value=0) for number in numbers if self._enable]
        self._pulsed = [_pwm(number) for number in numbers if not self._enable]

    def power(self, duty: int) -> None:
        """From -FULL_POWER to FULL_POWER."""
        for pin, high in zip(self._plain, (duty > 0, duty < 0)):
            pin.value(high)
        if self._enable:
            self._enable.duty_u16(abs(duty))
        else:
            self._pulsed[duty >= 0].duty_u16(0)
            self._pulsed[duty < 0].duty_u16(abs(duty))


class Wheel:
    """Power follows from the wanted speed; with an encoder, a bounded trim makes up for load and battery."""

    def __init__(self, pins: dict, rover: dict) -> None:
        self._bridge = Bridge(pins)
        self._full_speed, self._start_duty, self._pulse = (
            rover["full_speed"],
            rover["start_duty"],
            rover["pulse"],
        )
        self._inputs = [Pin(number, Pin.IN, Pin.PULL_UP) for number in pins["encoder"]]
        self._counter = self._counted = self._pulses = 0
        self._direction = 1
        self._wanted = self._trim = self._last_travel = 0.0
        if self._inputs:
            # A late handler would see the second pin after it has changed. The ESP32 has no hard interrupts.
            options: dict = {"hard": True} if sys.platform == "rp2" else {}
            self._inputs[0].irq(self._count, Pin.IRQ_RISING, **options)

    def travel(self) -> float:
        counter = self._counter
        self._pulses += counter_step(counter, self._counted, COUNTER_BITS)
        self._counted = counter
        return self._pulses * self._pulse

    def turn(self, speed: float, elapsed: float) -> None:
        if self._inputs:
            self._adjust_trim(elapsed)
        self._wanted = speed
        if not speed:
            self._bridge.power(0)
            return
        self._direction = 1 if speed > 0 else -1
        duty = self._start_duty + (1 - self._start_duty) * abs(speed) / self._full_speed + self._trim
        self._bridge.power(self._direction * int(FULL_POWER * clamp(duty, 0.0, 1.0)))

    def stop(self) -> None:
        self._bridge.power(0)
        self._wanted = self._trim = 0.0

    def _adjust_trim(self, elapsed: float) -> None:
        travel = self.travel()
        if self._wanted:
            shortfall = self._direction * (self._wanted * elapsed - (travel - self._last_travel))
            self._trim = clamp(self._trim + TRIM_RATE * shortfall / self._full_speed, -MAX_TRIM, MAX_TRIM)
        self._last_travel = travel

    def _count(self, _pin: object) -> None:
        """With one pin only, the wheel is taken to turn as it was last told to."""
        step = self._direction if len(self._inputs) == 1 else 1 - 2 * self._inputs[1].value()
        self._counter = (self._counter + step) & ((1 << COUNTER_BITS) - 1)


class Sonar:
    """An HC-SR04 or its like. Reads meters, as of its last `ping`."""

    def __init__(self, name: str, pins: dict) -> None:
        self._name = name
        self._trigger, self._echo = (
            Pin(pins["trigger"], Pin.OUT, value=0),
            Pin(pins["echo"], Pin.IN, Pin.PULL_DOWN),
        )
        self._range = self._meters = pins["range"]
        self.wait_us = max(ECHO_DELAY_US, int(self._range / METERS_PER_MICROSECOND))
        self._heard = utime.ticks_ms()

    def read(self) -> float:
        return self._meters

    def refresh(self) -> None:
        """Ping until it answers."""
        self._heard = utime.ticks_ms()
        while not self.ping():
            utime.sleep_ms(10)

    def ping(self) -> bool:
        # Without an echo the pin stays high for up to 200 ms, and the sensor ignores its trigger.
        width = -2 if self._echo.value() else self._echo_width()
        if width != -2:  # -2: the pulse never began; -1: it outlasted our wait, so nothing is in range
            self._meters = self._range if width == -1 else min(width * METERS_PER_MICROSECOND, self._range)
            self._heard = utime.ticks_ms()
        elif utime.ticks_diff(utime.ticks_ms(), self._heard) > SONAR_SILENCE_MS:
            raise DriverError(f"{self._name} does not answer; check its power, `trigger` and `echo`")
        return width != -2

    def _echo_width(self) -> int:
        self._trigger.value(1)
        utime.sleep_us(10)
        self._trigger.value(0)
        return machine.time_pulse_us(self._echo, 1, self.wait_us)


class Analog:
    """Reads volts."""

    def __init__(self, pin: int) -> None:
        self._converter = machine.ADC(Pin(pin))
        if sys.platform == "esp32":
            self._converter.atten(machine.ADC.ATTN_11DB)

    def read(self) -> float:
        if sys.platform == "esp32":  # its converter is not linear, and this call corrects for that
            return self._converter.read_uv() / 1e6
        return self._converter.read_u16() * (3.3 / 65535)


class Switch:
    """Reads 1 while it connects its pin to ground."""

    def __init__(self, pin: int) -> None:
        self._pin = Pin(pin, Pin.IN, Pin.PULL_UP)

    def read(self) -> float:
        return 1.0 - self._pin.value()


def _pwm(pin: int) -> machine.PWM:
    return machine.PWM(Pin(pin), freq=PWM_HERTZ, duty_u16=0)  # an ESP32 would otherwise begin at half power
