"""The agent on a MicroPython board. Its main.py calls `main`, and Ctrl-C on the console ends it."""

import gc
import json
import sys
import time

from protocol.errors import InputError
from protocol.messages import Envelope
from robot_agent.agent import Agent
from robot_agent.assembly import assemble
from robot_agent.clock import Clock
from robot_agent.control import WATCH_MS
from robot_agent.drivers.loading import load_driver
from robot_agent.links.link import Link

SETTINGS_FILE = "ethobot.json"
SMALLEST_LOG_BYTES, LARGEST_LOG_BYTES = 4096, 16_384
HEAP_PER_UPLOADED_BYTE = 6  # the chunks, their joined copy, its body, the maps and the programs


def main() -> None:
    with open(SETTINGS_FILE) as file:
        settings = json.load(file)
    # The driver comes first, since it puts the motor pins at rest.
    driver = load_driver(settings["driver"], settings.get("port"), settings.get("hardware"))
    clock = Clock()
    address = settings["link"]
    key = None if address["kind"] == "serial" else settings.get("key") or _refuse_without_key()
    _set_date(settings.get("date"))
    _join_wifi(settings.get("wifi"))
    link = _open_link(address, key, clock)
    gc.collect()
    free = gc.mem_free()  # type: ignore[attr-defined, unused-ignore]
    log_bytes = max(SMALLEST_LOG_BYTES, min(free // 8, LARGEST_LOG_BYTES))
    agent = assemble(
        driver,
        link,
        key,
        address.get("name") or "board",
        "store",
        clock=clock,
        log_bytes=log_bytes,
        upload_limit=(free - log_bytes) // HEAP_PER_UPLOADED_BYTE,
    )
    _serve_watched(agent)


def _refuse_without_key() -> str:
    raise InputError("a network link needs the host's key; install the agent again from the host")


def _open_link(address: dict, key: str | None, clock: Clock) -> Link:
    """Only the link in use is loaded, to spare the heap."""
    if address["kind"] == "serial":
        from robot_agent.links.console import ConsoleLink

        return ConsoleLink()
    if address["kind"] == "tcp":
        from robot_agent.links.tcp import TcpListener

        return TcpListener(address["host"], address["port"])
    from robot_agent.links.board_mqtt import BoardMqtt

    return BoardMqtt(address, Envelope(key).presence(), clock)


def _join_wifi(wifi: list | None) -> None:
    if not wifi:
        return
    import network

    station = network.WLAN(network.STA_IF)
    station.active(True)
    station.config(pm=station.PM_NONE)  # saving power holds packets up for longer than a trial allows
    while not station.isconnected():
        print("ethobot: joining", wifi[0])
        station.disconnect()
        station.connect(*wifi)
        for _ in range(150):
            if not station.isconnected():
                time.sleep(0.1)
    print("ethobot: address", station.ifconfig()[0])


def _set_date(date: list | None) -> None:
    """A board boots in the past, when no certificate was valid yet. `date` is the day of installing."""
    if date and list(time.gmtime()[:3]) <= date and sys.platform in ("rp2", "esp32"):
        import machine

        machine.RTC().datetime((date[0], date[1], date[2], 0, 23, 59, 0, 0))


def _serve_watched(agent: Agent) -> None:
    import machine
    import micropython

    if not hasattr(machine, "Timer"):  # the unix build
        agent.serve()
        return

    def watch(_: object) -> None:
        agent.control.watch()

    def tick(_: object) -> None:
        try:
            micropython.schedule(watch, None)  # a timer's own callback may be barred from allocating
        except Exception:
            return  # the queue is full, and an error here would switch the timer off

    timer = machine.Timer(0 if sys.platform == "esp32" else -1)
    timer.init(period=WATCH_MS, callback=tick)
    try:
        agent.serve()
    finally:
        timer.deinit()
