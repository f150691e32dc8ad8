"""From what the user typed to a robot."""

import contextlib
import dataclasses
from collections.abc import Iterator

from host.lab.key import host_key
from host.lab.links import open_for_host
from host.lab.local_agent import local_agent
from host.lab.robot import ConnectedRobot
from host.lab.session import Session
from host.lab.twin import Twin
from protocol.errors import InputError
from robot_agent.drivers.loading import parse_spec
from robot_agent.links.address import FORMS, Address
from worlds.setup import Setup


@contextlib.contextmanager
def connect(
    link: str | None = None, setup: Setup | None = None, driver: str | None = None, port: str | None = None
) -> Iterator[ConnectedRobot]:
    """Own the robot at `link`, or the one plugged into `port`. A twin takes its world and robot from `setup`."""
    with (
        open_session(link, setup, driver, port) as session,
        contextlib.closing(ConnectedRobot(session)) as robot,
    ):
        yield robot


@contextlib.contextmanager
def open_session(
    link: str | None, setup: Setup | None = None, driver: str | None = None, port: str | None = None
) -> Iterator[Session]:
    """Without claiming the robot."""
    local_name = (
        link if link and Twin.is_named(link) else driver
    )  # its address would mean nothing to the user
    with (
        _agent(link, setup, driver, port) as (address, key),
        contextlib.closing(open_for_host(address)) as opened,
    ):
        yield Session(opened, address, key, local_name or "")


def _agent(
    link: str | None, setup: Setup | None, driver: str | None, port: str | None
) -> contextlib.AbstractContextManager[tuple[Address, str | None]]:
    if bool(link) == bool(driver) or (link and port):
        raise InputError(
            f"name the robot with either --link ({FORMS}), "
            "or --driver NAME --port DEVICE if it is plugged into this computer"
        )
    named = link or driver or ""
    if Twin.is_named(named):
        if setup is None:
            raise InputError(
                "this command has no world for a twin; start one with `ethobot twin`, and give its link"
            )
        twin = dataclasses.asdict(Twin.parse(named))
        return local_agent({"twin": twin, "world": setup.world.plain(), "robot": setup.robot.plain()})
    if driver:
        parse_spec(driver)
        return local_agent(
            {"driver": driver, "port": port, "hardware": setup.robot.hardware if setup else None}
        )
    address = Address.parse(named)
    address.require_name()
    return contextlib.nullcontext((address, None if address.kind == "serial" else host_key()))
