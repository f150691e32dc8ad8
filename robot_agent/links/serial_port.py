"""Frames over a serial port, with pyserial. Two threads do the waiting, on any operating system."""

import queue
import threading

import serial

from protocol.errors import JobError
from protocol.framing import Deframer, frame
from protocol.messages import MAX_REPLY_BYTES
from robot_agent.links.address import Address
from robot_agent.links.inbox import ThreadedLink
from robot_agent.ports import why_closed

MOST_WAITING = 8
REOPEN_SECONDS = 0.2


class SerialLink(ThreadedLink):
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._port = serial.Serial(baudrate=address.baud, timeout=0.1, write_timeout=1, exclusive=True)
        self._port.port, self._port.dtr, self._port.rts = address.device, address.dtr, address.rts
        try:
            self._port.open()
        except (OSError, ValueError) as error:
            raise JobError(f"{address}: {why_closed(error)}") from None
        self._deframer = Deframer(MAX_REPLY_BYTES)
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._read, self._write)]
        for thread in self._threads:
            thread.start()

    def send(self, packet: bytes) -> None:
        if self._outbox.qsize() < MOST_WAITING:
            self._outbox.put(frame(packet))

    def console(self) -> str:
        text = self._deframer.unframed()[-400:].decode("ascii", "ignore")
        return "".join(letter for letter in text if letter.isprintable() or letter == "\n").strip()

    def close(self) -> None:
        self._closing.set()
        self._outbox.put(b"")
        for thread in self._threads:
            thread.join()
        self._port.close()

    def _read(self) -> None:
        while not self._closing.is_set():
            try:
                if not self._port.is_open:
                    self._port.open()  # a board with native USB vanishes for a moment when it resets
                    self.problem = ""
                for packet in self._deframer.feed(self._port.read(self._port.in_waiting or 1)):
                    self.deliver(packet, self)
            except Exception:  # termios has errors of its own
                self.problem = "the port is gone; check the cable"
                self._port.close()
                self._closing.wait(REOPEN_SECONDS)

    def _write(self) -> None:
        while (data := self._outbox.get()) and not self._closing.is_set():
            try:
                self._port.write(data)
            except Exception:
                continue  # lost, like any packet; the reader reopens the port
