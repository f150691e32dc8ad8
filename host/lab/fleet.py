"""Listing and stopping robots: one, or all on a broker. Neither needs to own a robot."""

import contextlib
import os
import time
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import MQTTMessage

from host.lab.connect import open_session
from host.lab.key import host_key
from host.lab.session import RETRY
from protocol.messages import Envelope, OtherVersionError, WrongKeyError
from robot_agent.links import topics
from robot_agent.links.address import Address
from robot_agent.links.paho_link import PahoLink

SHORTEST_CALL, LONGEST_CALL = 0.5, 5.0  # seconds
DISARMED, OFFLINE, SILENT = "disarmed", "offline", "does not answer"
UNSTOPPABLE = "cannot reach its motors"


@dataclass(frozen=True)
class RobotState:
    name: str
    state: str  # disarmed, trial or field, or else what is wrong
    owned: bool = False
    sensors: tuple[str, ...] = ()

    @staticmethod
    def of(status: dict[str, Any]) -> "RobotState":
        state = UNSTOPPABLE if status["stopping"] else status["state"]
        return RobotState(status["name"], state, status["owned"], tuple(status["sensors"]))


def robots(link: str | None = None, driver: str | None = None, port: str | None = None) -> list[RobotState]:
    """The robot at `link`, or every robot on a broker if the link names none."""
    return _call("hello", link, driver, port)


def stop(link: str | None = None, driver: str | None = None, port: str | None = None) -> list[RobotState]:
    """Stop those robots, whoever owns them. Only the state `disarmed` confirms it."""
    return _call("stop", link, driver, port)


def _call(kind: str, link: str | None, driver: str | None, port: str | None) -> list[RobotState]:
    address = Address.parse(link) if link and link.strip().lower().startswith("mqtt") else None
    if address and not (address.name or driver or port):
        with contextlib.closing(_Fleet(address)) as fleet:
            return fleet.call(kind)
    with open_session(link, None, driver, port) as session:
        return [RobotState.of(session.request(kind))]


class _Fleet(PahoLink):
    def __init__(self, address: Address) -> None:
        incoming = [topics.topic("+", leaf) for leaf in (topics.PRESENCE, topics.REPLY)]
        super().__init__(address, topics.topic(topics.EVERY_ROBOT, topics.REQUEST), incoming)
        self._envelope, self._host = Envelope(host_key()), os.urandom(6)
        self._present: dict[str, RobotState] = {}
        self._answered: dict[str, RobotState] = {}

    def call(self, kind: str) -> list[RobotState]:
        """Asks until every robot that the broker holds to be online has answered."""
        self.connect()
        began = time.monotonic()
        while True:
            self.send(self._envelope.pack([kind, self._host, 1, 0, {}]))
            time.sleep(RETRY)
            states, elapsed = self._present | self._answered, time.monotonic() - began
            waiting = any(robot.state in (SILENT, UNSTOPPABLE) for robot in states.values())
            if elapsed > (LONGEST_CALL if waiting else SHORTEST_CALL):
                return [states[name] for name in sorted(states)]

    def heard(self, message: MQTTMessage) -> None:
        _, name, leaf = message.topic.split("/")
        name, payload = "".join(filter(str.isprintable, name)), bytes(message.payload)
        try:
            if leaf == topics.PRESENCE and payload:
                self._present[name] = RobotState(
                    name, SILENT if self._envelope.is_online(payload) else OFFLINE
                )
            elif leaf == topics.REPLY:
                host, _, _, _, status = self._envelope.reply(payload)
                if host == self._host:
                    self._answered[name] = RobotState.of(status)
        except (WrongKeyError, OtherVersionError) as error:
            self._present[name] = RobotState(
                name, "wrong key" if isinstance(error, WrongKeyError) else "other version"
            )
