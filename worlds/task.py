"""What a robot is asked to do: what it may sense, for how long, and what earns fitness."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from protocol.rules import OUTPUT_COUNTS
from worlds.descriptions import Description, Lowercase, Table, merge, one_of
from worlds.fitness import BUILTIN
from worlds.user_code import located, one_of_or_own

MAX_STEPS = 1_000_000


class Battery(Table):
    """A virtual battery, refilled when the strongest sensor of kind `sensor`, scaled, reaches `threshold`."""

    steps: int = Field(ge=1, le=MAX_STEPS)
    recharges: int = Field(default=3, ge=0, le=MAX_STEPS)
    sensor: Annotated[str, Lowercase] = "light"
    threshold: float = Field(gt=0, le=1)


class Task(Description):
    kind = "task"
    builtin_folder = Path(__file__).parent / "builtin" / "tasks"

    fitness: Annotated[str, one_of_or_own("fitness", BUILTIN)] = "navigation"
    steps: int = Field(default=4000, ge=1, le=MAX_STEPS)
    epochs: int = Field(default=4, ge=1, le=100)
    inputs: list[Annotated[str, Lowercase]] = Field(default=["range"], min_length=1)  # sensor kinds or names
    outputs: Annotated[str, one_of("outputs", OUTPUT_COUNTS)] = "wheels"
    battery: Battery | None = None
    tile: float | None = Field(default=None, ge=0.001)  # side of the squares that fitness can remember
    threshold: float = 0.37  # the fitness that a champion must exceed

    @classmethod
    def merged(cls, base: dict[str, Any], changes: dict[str, Any], folder: Path) -> dict[str, Any]:
        if "fitness" in changes:
            changes = changes | {"fitness": located(changes["fitness"], folder)}
        return merge(base, changes)
