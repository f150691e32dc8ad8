"""Fetching the log that a robot kept in the field."""

import math
from dataclasses import dataclass
from pathlib import Path

from host.controller import Controller
from host.lab.connect import connect
from host.lab.field import is_driving
from host.lab.log_reader import LogReader
from host.lab.poses import Assessment, assess
from host.lab.robot import warn_of_losses
from host.lab.session import Session
from host.trial_file import write_trial
from protocol.codec import unpackb
from protocol.errors import InputError, JobError
from protocol.framing import Deframer
from protocol.messages import MAX_REPLY_BYTES
from robot_agent.field import LOG_VERSION
from worlds.descriptions import Source
from worlds.task import MAX_STEPS
from worlds.trial import Trial
from worlds.world import World

UNFINISHED = "unfinished"  # the robot lost power or room, or is still driving


@dataclass(frozen=True)
class FieldLog:
    trial: Trial
    behaviors: list[str]  # what the column `behavior` counts
    ending: str
    assessment: Assessment | None = None


def fetch(
    link: str | None = None,
    out: Path | str | None = None,
    controller: Controller | Path | str | None = None,
    world: Source | World | None = None,
    start: tuple[float, float, float] | None = None,
    driver: str | None = None,
    port: str | None = None,
) -> FieldLog:
    """Poses are by dead reckoning, unless one stored `controller` tells the world, robot and task.

    `start` is x, y and degrees; by default what `arm` was told, else the world's first, else the origin.
    Once the log is safe in `out`, the robot may replace it.
    """
    if out is not None and Path(out).exists():
        raise InputError(f"{out} exists already; choose another name, or remove it")
    if isinstance(controller, Path | str):
        controller = Controller.load(controller)
    if world and not controller:
        raise InputError("a world is of use only with --controller, which tells the robot's sensors")
    setup = controller.setup.changed(world) if controller else None
    pose = None if start is None else [start[0], start[1], math.radians(start[2])]
    with connect(link, setup, driver, port) as robot:
        at_rest = not is_driving(robot)
        with robot.owned() as session:
            log = read_field_log(_download(session), pose, setup.starts[0].tolist() if setup else None)
            if out is not None:
                write_trial(log.trial, out)
                if at_rest:
                    session.request("fetched")
    warn_of_losses(robot.label, log.trial)
    if not setup:
        return log
    setup = setup.changed(steps=min(int(log.trial["step"][-1]) + 1, MAX_STEPS))
    assessment = assess(log.trial, setup, [log.trial[name][0] for name in ("x", "y", "theta")])
    if out is not None:
        write_trial(assessment.trial, out)
    return FieldLog(assessment.trial, log.behaviors, log.ending, assessment)


def read_field_log(
    data: bytes, start: list[float] | None = None, default_start: list[float] | None = None
) -> FieldLog:
    """A damaged batch fails its checksum, and so shows as lost rows."""
    header, *records = [unpackb(packet) for packet in Deframer(MAX_REPLY_BYTES).feed(data)] or [None]
    if not isinstance(header, dict) or "version" not in header:
        raise JobError("the field log is damaged at its start; arm with --discard-log to replace it")
    if header["version"] != LOG_VERSION:
        raise InputError(f"field log format {header['version']} is unknown to this release; upgrade ethobot")
    reader = LogReader(header["layout"], start or header["start"] or default_start or [0.0, 0.0, 0.0])
    rows = b"".join(record for record in records if isinstance(record, bytes))
    if not rows:
        raise JobError(
            "the field log has no rows; wait until the robot has driven, or arm with --discard-log"
        )
    ending = records[-1]["reason"] if isinstance(records[-1], dict) else UNFINISHED
    trial = reader.append(rows)
    if isinstance(records[-1], dict) and records[-1]["steps"] > trial["step"][-1] + 1:
        ending += f", but the last {records[-1]['steps'] - trial['step'][-1] - 1} rows are lost"
    return FieldLog(trial, header["behaviors"], ending)


def _download(session: Session) -> bytes:
    data = bytearray()
    while batch := session.request("fetch", {"offset": len(data), "bytes": session.batch_bytes}, retry=1.0):
        data += batch
    return bytes(data)
