"""Fetching the log that a robot kept in the field."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from host.controller import Controller
from host.files import check_output
from host.lab.connect import connect
from host.lab.log_reader import LogReader
from host.lab.poses import Assessment, assess
from host.lab.robot import warn_of_losses
from host.lab.session import Session
from host.progress import progress
from host.trial_file import write_trial
from protocol.codec import unpackb
from protocol.errors import InputError, JobError
from protocol.framing import Deframer
from protocol.messages import MAX_REPLY_BYTES
from robot_agent.field import LOG_VERSION
from worlds.descriptions import Source
from worlds.fitness import fitness_for_one_trial
from worlds.task import MAX_STEPS
from worlds.trial import Trial
from worlds.world import World

UNFINISHED = "unfinished"  # the robot lost power or room, or is still driving


@dataclass(frozen=True)
class FieldLog:
    trial: Trial
    behaviors: list[str]  # what the column `behavior` counts
    ending: str
    start_known: bool  # whether `arm` or `fetch` was told it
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

    `start` is x, y and degrees; by default what `arm` was told, else it is sought all over the world.
    Once the log is safe in `out`, the robot may replace it.
    """
    check_output(out)
    if world and not controller:
        raise InputError("a world is of use only with --controller, which tells the robot's sensors")
    setup = Controller.load(controller).setup.changed(world) if controller else None
    pose = None if start is None else [start[0], start[1], math.radians(start[2])]
    with connect(link, setup, driver, port) as robot, robot.owned() as session:
        status = session.request("hello")
        data = _download(session, status["field_log_bytes"])
        log = read_field_log(data, pose, setup.starts[0].tolist() if setup else None)
        if out is not None:
            write_trial(log.trial, out)
            if status["state"] == "disarmed":
                session.request("fetched")
    warn_of_losses(robot.label, log.trial)
    if not setup:
        return log
    setup = setup.changed(steps=min(int(log.trial["step"][-1]) + 1, MAX_STEPS))
    first = [log.trial[name][0] for name in ("x", "y", "theta")]
    fitness = fitness_for_one_trial(None, setup.task.fitness)
    assessment = assess(log.trial, setup, first, fitness, start_error=0.0 if log.start_known else math.inf)
    if out is not None:
        write_trial(assessment.trial, out)
    return replace(log, trial=assessment.trial, assessment=assessment)


def read_field_log(
    data: bytes, start: list[float] | None = None, default_start: list[float] | None = None
) -> FieldLog:
    """A damaged batch fails its checksum, and so shows as lost rows."""
    header, *records = [unpackb(packet) for packet in Deframer(MAX_REPLY_BYTES).feed(data)] or [None]
    if not isinstance(header, dict) or "version" not in header:
        raise JobError("the field log is damaged at its start; arm with --discard-log to replace it")
    if header["version"] != LOG_VERSION:
        raise InputError(f"field log format {header['version']} is unknown to this release; upgrade ethobot")
    start = start or header["start"]
    reader = LogReader(header["layout"], start or default_start or [0.0, 0.0, 0.0])
    rows = b"".join(record for record in records if isinstance(record, bytes))
    if not rows:
        raise JobError(
            "the field log has no rows; wait until the robot has driven, or arm with --discard-log"
        )
    trial = reader.append(rows)
    ending = _ending(records[-1], int(trial["step"][-1]) + 1)
    return FieldLog(trial, header["behaviors"], ending, start_known=bool(start))


def _ending(last_record: object, steps_read: int) -> str:
    if not isinstance(last_record, dict):
        return UNFINISHED
    lost = last_record["steps"] - steps_read
    return last_record["reason"] + (f", but the last {lost} rows are lost" if lost else "")


def _download(session: Session, size: int) -> bytes:
    """Up to the `size` that it had at first, since a robot that still drives may write faster than it sends."""
    if not size:
        raise InputError(f"{session.label}: the robot holds no field log; `ethobot arm` starts one")
    data = bytearray()
    with progress("byte", size) as report:
        while len(data) < size:
            order = {"offset": len(data), "bytes": min(session.batch_bytes, size - len(data))}
            if not (batch := session.request("fetch", order, retry=1.0)):
                break
            data += batch
            report(len(data), "")
    return bytes(data)
