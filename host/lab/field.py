"""A robot on its own: store a repertoire on it, arm it, and switch its behavior."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from host.controller import Controller, load_set
from host.evolution.run import HEADER, Run
from host.lab.connect import connect
from host.lab.errors import LinkError
from host.lab.jobs import controllers_job
from host.lab.robot import LOAD_PATIENCE, placing
from host.lab.session import Session
from protocol.errors import InputError

AUTOMATIC = "auto"  # in place of a behavior: the first, then another whenever the robot is trapped
WAIT_SECONDS = 0.2

Stored = Controller | Path | str


@dataclass(frozen=True)
class Armed:
    behaviors: list[str]
    steps: int
    logged_steps: int  # how many of them the robot has room to log


def store(
    controllers: Stored | Sequence[Stored],
    link: str | None = None,
    driver: str | None = None,
    port: str | None = None,
) -> list[str]:
    """Replaces the robot's repertoire, and returns its names. Takes files, folders of them, and runs."""
    sources = [controllers] if isinstance(controllers, Stored) else controllers
    chosen = [controller for source in sources for controller in _controllers(source)]
    if not chosen:
        raise InputError("name at least one controller to store")
    with connect(link, chosen[0].setup, driver, port) as robot, robot.owned() as session:
        robot.upload(session, controllers_job(chosen))
        session.request("store", patience=LOAD_PATIENCE)
    return [controller.name for controller in chosen]


def arm(
    link: str | None = None,
    seconds: float = 60.0,
    behavior: str | int = AUTOMATIC,
    delay: float = 0.0,
    start: tuple[float, float, float] | None = None,
    discard_log: bool = False,
    driver: str | None = None,
    port: str | None = None,
) -> Armed:
    """Run the stored repertoire with no host. `start` is x, y and degrees, for the log.

    Returns at once, except with `driver`: that agent lives only as long as this call.
    """
    if not (0 < seconds < math.inf and 0 <= delay < math.inf):
        raise InputError("the seconds to run must be a number above 0, and the delay 0 or more")
    pose = None if start is None else (start[0], start[1], math.radians(start[2]))
    order = placing(pose, place=True, seed=0) | {
        "duration_ms": round(1000 * min(seconds, 1e9)),
        "delay_ms": round(1000 * min(delay, 1e9)),
        "behavior": _choice(behavior),
        "discard": discard_log,
    }
    with connect(link, None, driver, port) as robot, robot.owned() as session:
        armed = _arm(session, order)
        while driver and session.request("hello")["state"] != "disarmed":
            time.sleep(WAIT_SECONDS)
    return armed


def switch(
    behavior: str | int, link: str | None = None, driver: str | None = None, port: str | None = None
) -> None:
    """Have an armed robot go on with another behavior, by its name or its number from 0."""
    with connect(link, None, driver, port) as robot, robot.owned() as session:
        session.request("select", {"behavior": _choice(behavior)})


def _arm(session: Session, order: dict[str, Any]) -> Armed:
    """A command that fails or is interrupted must not leave behind a robot that sets off all the same."""
    try:
        return Armed(**session.request("arm", order, LOAD_PATIENCE))
    except (KeyboardInterrupt, LinkError):
        try:
            session.request("end")
        except LinkError as error:
            raise LinkError(f"{error}. It may be armed: use `ethobot stop`, or switch it off") from None
        raise


def _choice(behavior: str | int) -> str | None:
    return None if behavior == AUTOMATIC else str(behavior)


def _controllers(source: Stored) -> list[Controller]:
    if isinstance(source, Controller) or not Path(source, HEADER).is_file():
        return load_set(source)
    if not (behaviors := Run(source).repertoire):
        raise InputError(f"the run {source} holds no behavior; name one that found some, or controller files")
    return behaviors
