from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from host.cli.common import Result, SeedOption, WorldOption


def score(
    folder: Annotated[Path, typer.Argument(help="A folder of controller files.")],
    experiment: Annotated[
        str,
        typer.Option("--experiment", help="The world, robot and task to score on: a name or a TOML file."),
    ],
    out: Annotated[Path | None, typer.Option("--out", help="Save the table as this new CSV file.")] = None,
    world: WorldOption = None,
    seed: SeedOption = 0,
    trials: Annotated[
        int, typer.Option("--trials", min=1, help="Times that each repeats the task's epochs.")
    ] = 5,
) -> Result:
    """Score a folder of controllers on your own experiment and seed, into a table."""
    from host.starting.marks import score

    marks = score(folder, experiment, out, world=world, seed=seed, trials=trials)
    lines = [
        f"{'-' if mark.fitness is None else f'{mark.fitness:.3f}':>7}  {mark.file}  {mark.note}"
        for mark in marks
    ]
    printable = (
        "".join(filter(str.isprintable, line)).rstrip() for line in lines
    )  # others wrote these names
    text = "\n".join(["fitness  file", *printable, *([f"Saved to {out}"] if out else [])])
    return Result({"table": out, "marks": [asdict(mark) for mark in marks]}, text)
