import math
from pathlib import Path
from typing import Annotated

import typer

from host.cli.common import (
    ROBOT,
    ControllerFile,
    FitnessOption,
    Result,
    SeedOption,
    StartOption,
    StepsOption,
    WorldOption,
    parse_start,
)
from host.cli.links import DriverOption, LinkOption, PortOption

PANEL = ROBOT


def deploy(
    controller: ControllerFile,
    out: Annotated[Path, typer.Option(help="The trial's CSV file, which must not exist yet.")],
    link: LinkOption = None,
    driver: DriverOption = None,
    port: PortOption = None,
    world: WorldOption = None,
    start: StartOption = None,
    steps: StepsOption = None,
    seed: SeedOption = 0,
    fitness: FitnessOption = None,
) -> Result:
    """Run a controller once on a robot or a twin, and save the trial."""
    from host.lab.deploy import deploy

    pose = parse_start(start) if start else None
    result = deploy(controller, link, out, world, pose, steps, seed, fitness, driver, port)
    return Result(
        {
            "fitness": result.fitness if math.isfinite(result.fitness) else None,
            "signature": result.signature,
            "steps": len(result.trial),
            "lost": int(result.trial["lost"].sum()),
            "trial": out,
        },
        f"Fitness {result.fitness:.3f} over {len(result.trial)} steps, saved to {out}\n"
        f"Signature: {' '.join(map(str, result.signature))}",
    )
