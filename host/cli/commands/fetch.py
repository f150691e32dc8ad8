from pathlib import Path
from typing import Annotated

import typer

from host.cli.common import Result, WorldOption, parse_start
from host.cli.links import DriverOption, LinkOption, PortOption


def fetch(
    out: Annotated[Path, typer.Option(help="The trial's CSV file, which must not exist yet.")],
    link: LinkOption = None,
    driver: DriverOption = None,
    port: PortOption = None,
    controller: Annotated[
        Path | None,
        typer.Option(help="One of the stored controllers, to find the path in its world and score it."),
    ] = None,
    world: WorldOption = None,
    start: Annotated[
        str | None, typer.Option(metavar="X,Y,DEGREES", help="Where it started, if `arm` was not told.")
    ] = None,
) -> Result:
    """Save the log that a robot kept while it ran on its own."""
    from host.lab.field_log import fetch

    log = fetch(link, out, controller, world, parse_start(start) if start else None, driver, port)
    lost = int(log.trial["lost"].sum())
    fields = {
        "trial": out,
        "steps": len(log.trial),
        "lost": lost,
        "ending": log.ending,
        "behaviors": log.behaviors,
    }
    lines = [f"Saved {len(log.trial)} steps to {out}. Ending: {log.ending}."]
    if scored := log.assessment:
        fields |= {"fitness": scored.fitness, "signature": scored.signature, "unsure": scored.unsure}
        lines += [f"Fitness {scored.fitness:.3f}", *([f"Unsure: {scored.doubt}"] if scored.unsure else [])]
    return Result(fields, "\n".join(lines))
