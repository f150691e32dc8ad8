"""Scores any trial with the compiled fitness function that the simulator uses."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from protocol.errors import InputError
from worlds.descriptions import unknown
from worlds.fitness import BUILTIN, MEMORY, Fitness, Step, builtin_fitness, coverage, goal
from worlds.setup import Setup
from worlds.simulator import rewards
from worlds.simulator.block import COLUMNS, Block, new_block
from worlds.simulator.configure import describe_sensors, describe_task, describe_world
from worlds.simulator.control import scale_inputs
from worlds.trial import Trial
from worlds.user_code import describe_failure


def score(trial: Trial, setup: Setup, fitness: Fitness | None = None) -> float:
    """A row with a missing value earns nothing, like the steps after a trial that ended early."""
    reward = reward_function(setup, fitness)
    needed = ["left", "right", "speed", "blocked", *(sensor.name for sensor in setup.input_sensors)]
    if missing := [name for name in needed if name not in trial]:
        raise InputError(f"the trial cannot be scored without the columns {', '.join(missing)}")
    theta = trial["theta"].astype(float)
    known = {"battery": 1.0, **trial.columns, "cos": np.cos(theta), "sin": np.sin(theta)}
    table = np.zeros((len(trial), len(COLUMNS) + len(setup.input_sensors)), np.float32)
    for index, name in enumerate([*COLUMNS, *needed[4:]]):
        table[:, index] = known.get(name, 0.0)
    block, rows = new_block()
    describe_world(block, setup.world)
    describe_sensors(block, setup.robot, setup.input_sensors)
    describe_task(block, setup)
    block["alive"] = 1
    steps = np.flatnonzero(np.isfinite(table[: setup.task.steps]).all(axis=1))
    with blaming_fitness(fitness):
        _replay(block, rows, table, steps, reward, rewards.new_memory(block))
    return float(block["total"][0]) / setup.task.steps


@rewards.taking_reward
def _replay(
    block: Block, rows: np.ndarray, table: np.ndarray, steps: np.ndarray, reward: Callable, memory: np.ndarray
) -> None:
    for step in steps:
        block.step = step
        for column in range(table.shape[1]):
            rows[column, 0] = table[step, column]
        scale_inputs(block)
        reward(block, memory)


def reward_function(setup: Setup, fitness: Fitness | None) -> Any:
    """The compiled form of `fitness`, or of the built-in one that the task names."""
    fitness = fitness or builtin_fitness(setup.task.fitness)
    if fitness is coverage and not setup.task.tile:
        raise InputError(f"task {setup.task.name}: the coverage fitness needs `tile`, a side in meters")
    if not setup.world.goal and (fitness is goal or any(sensor.kind == "goal" for sensor in setup.sensors)):
        raise InputError(f"world {setup.world.name}: task {setup.task.name} needs a `goal`; add one")
    if fitness not in BUILTIN.values():
        _try_in_python(fitness, setup)
    try:
        return rewards.compile_fitness(fitness)
    except (NumbaError, UnsupportedBytecodeError) as error:
        file = fitness.__code__.co_filename
        lines = re.findall(rf'{re.escape(file.rpartition("/")[2])}(?:", line | \()(\d+)', str(error))
        raise InputError(
            f"{file}, line {lines[0] if lines else fitness.__code__.co_firstlineno}: `{fitness.__name__}` cannot be "
            "compiled. A fitness may use numbers, `if`, `for`, the `math` module, the fields of `step` and "
            "`memory`, and must return a number on every path; it cannot make lists, arrays or text."
        ) from None


@contextmanager
def blaming_fitness(fitness: Fitness | None) -> Iterator[None]:
    """Only a user's fitness can raise inside compiled code."""
    try:
        yield
    except Exception as error:
        if fitness is None or fitness in BUILTIN.values() or isinstance(error, (InputError, MemoryError)):
            raise
        hints: dict[type, str] = {
            IndexError: f"an index is out of range; `memory` holds {MEMORY} numbers, and `inputs` one per sensor",
            TypeError: "it must return a number on every path",
        }
        problem = f"`{fitness.__name__}` failed during a trial: {hints.get(type(error), repr(error))}"
        raise InputError(f"{fitness.__code__.co_filename}: {problem}") from None


def _try_in_python(fitness: Fitness, setup: Setup) -> None:
    """Python explains a mistake better than the compiler does."""
    file = fitness.__code__.co_filename
    fields: dict[str, Any] = dict.fromkeys(Step._fields, np.float32(0.5))
    fields.update(inputs=np.full(len(setup.input_sensors), 0.5), tile=MEMORY)
    step = Step(**fields)
    if fitness.__code__.co_argcount != 2:
        raise InputError(f"{file}: define it as `def {fitness.__name__}(step, memory):`")
    try:
        with np.errstate(all="ignore"):
            reward = fitness(step, np.zeros(MEMORY + 1))
    except Exception as error:
        message = describe_failure(error, file)
        if isinstance(error, AttributeError) and error.obj is step:
            message = f"{message.partition(': ')[0]}: {unknown('field of `step`', error.name, Step._fields)}"
        raise InputError(message) from None
    if not isinstance(reward, (int, float, np.number, np.bool_)):
        raise InputError(f"{file}: `{fitness.__name__}` must return one number, not {reward!r}")
