from dataclasses import asdict

from host.cli.common import Result
from host.cli.links import DriverOption, LinkOption, PortOption
from protocol.errors import JobError


def stop(link: LinkOption = None, driver: DriverOption = None, port: PortOption = None) -> Result:
    """Stop a robot, whoever is using it, or with mqtt://HOST every robot on the broker."""
    from host.lab.fleet import DISARMED, OFFLINE, stop

    try:
        found = stop(link, driver, port)
    except KeyboardInterrupt:  # the usual "stopped." would read as a confirmation
        raise JobError("interrupted before the stop was confirmed; the robot may still be driving") from None
    stopped = [robot.name for robot in found if robot.state == DISARMED]
    lines = [
        f"{robot.name}: " + ("stopped" if robot.name in stopped else f"not confirmed ({robot.state})")
        for robot in found
    ]
    return Result(
        {"stopped": stopped, "robots": list(map(asdict, found))},
        "\n".join(lines) or "No robot is on this broker.",
        failed=not stopped or any(robot.state not in (DISARMED, OFFLINE) for robot in found),
    )
