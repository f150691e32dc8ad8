"""Runs many episodes of one setup. A result depends on its episode alone: not on threads, company or processor."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat

import numba
import numpy as np

from protocol.errors import InputError
from protocol.program import MAX_NODES
from worlds.descriptions import unknown
from worlds.fitness import MEMORY, Fitness
from worlds.networks import Networks
from worlds.scoring import blaming_fitness, reward_function
from worlds.setup import Setup
from worlds.simulator import rewards
from worlds.simulator.block import COLUMNS, LANES, Block, carried_rows, new_block
from worlds.simulator.configure import describe_bodies, describe_task, full_sight, grid_for, useful_sight
from worlds.simulator.episodes import Plan, run_blocks
from worlds.simulator.nearby import Grid
from worlds.simulator.network import Links
from worlds.simulator.noise import first_states
from worlds.trial import Trial

STEPS_PER_CALL = 5_000_000  # Python gets a turn between calls, to notice Ctrl-C


@dataclass(frozen=True)
class Episodes:
    network: np.ndarray  # index into the networks; a row of several is a set that switches when trapped
    starts: np.ndarray  # rows of x, y, radians
    seeds: np.ndarray  # episodes with one seed share their noise
    recorded: np.ndarray | None = None  # which episodes are sampled; all by default

    def __len__(self) -> int:
        return len(self.network)

    @staticmethod
    def each(networks: int, starts: np.ndarray, seeds: np.ndarray | Sequence[int]) -> "Episodes":
        """Every network from every start, network by network. `seeds` are per start, or per network and start."""
        starts = np.asarray(starts, float).reshape(-1, 3)
        return Episodes(
            np.repeat(np.arange(networks), len(starts)),
            np.tile(starts, (networks, 1)),
            np.broadcast_to(seeds, (networks, len(starts))).ravel(),
        )


@dataclass(frozen=True)
class Outcomes:
    fitness: np.ndarray
    steps: np.ndarray  # an empty battery ends an episode early
    samples: dict[
        str, np.ndarray
    ]  # (recorded episodes, samples); after an episode's end its last sample repeats


class Simulator:
    def __init__(self, setup: Setup, fitness: Fitness | None = None, threads: int | None = None) -> None:
        self.setup = setup
        self.threads = threads or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        self._fitness = fitness
        self._reward = reward_function(setup, fitness)
        self._grid = grid_for(setup.world, setup.robot, useful_sight(setup))
        self._column_names = [*COLUMNS, *(sensor.name for sensor in setup.sensors)]
        self._pool = ThreadPoolExecutor(self.threads)
        self._workspaces = threading.local()

    def run(
        self,
        networks: Networks,
        episodes: Episodes,
        columns: Sequence[str] = (),
        every: int = 10,
        battery_input: float | None = None,
    ) -> Outcomes:
        """Sample k of each of `columns` is step k * `every`. `battery_input` clamps what networks see of it."""
        self._check(networks, episodes)
        plan, links = self._plan(networks, episodes, columns, every), Links.of(networks)
        grid = self._grid if set(columns) <= set(COLUMNS) else self._grid_for_raw_readings

        def run_leg(blocks: np.ndarray, first_step: int, end_step: int) -> None:
            block, rows, memory = self._workspace()
            block["battery_input"] = -1 if battery_input is None else battery_input
            run_blocks(block, rows, memory, self._reward, grid, links, plan, blocks, first_step, end_step)

        order = _similar_first(networks, plan.members[:, 0])
        with blaming_fitness(self._fitness):
            for first_step, end_step in pairwise(self._leg_ends(len(episodes))):
                parts = self._parts(order[plan.alive[order]], end_step - first_step)
                # Even one thread is the pool's: Ctrl-C while Numba unpacks its arguments would become a TypeError.
                list(self._pool.map(run_leg, parts, repeat(first_step), repeat(end_step)))
        samples = dict(zip(columns, plan.samples, strict=True))
        return Outcomes(plan.totals / self.setup.task.steps, plan.steps, samples)

    def trials(self, networks: Networks, episodes: Episodes) -> list[tuple[Trial, float]]:
        """Each episode as a whole trial, with its fitness."""
        outcomes = self.run(networks, episodes, self._column_names, every=1)
        return [
            (
                self._trial({name: samples[index, :steps] for name, samples in outcomes.samples.items()}),
                float(fitness),
            )
            for index, (fitness, steps) in enumerate(zip(outcomes.fitness, outcomes.steps, strict=True))
        ]

    def _trial(self, samples: dict[str, np.ndarray]) -> Trial:
        robot, steps = self.setup.robot, len(samples["x"])
        theta = np.arctan2(samples.pop("sin"), samples.pop("cos"), dtype=float).astype(np.float32)
        columns = {
            "t": np.arange(steps) * robot.period_ms / 1000,
            "x": samples["x"],
            "y": samples["y"],
            "theta": theta,
        }
        for side in ("left", "right"):
            turned = (
                np.cumsum(samples.pop(f"turned_{side}")[:-1], dtype=float) * robot.top_speed * robot.period
            )
            samples[f"odometer_{side}"] = np.append(0, turned)
        del samples["nearest"]
        source = {"pose_source": np.full(steps, "simulator"), "pose_error": np.zeros(steps)}
        return Trial(columns | {"period": np.full(steps, robot.period)} | samples | source)

    def _check(self, networks: Networks, episodes: Episodes) -> None:
        """Compiled code trusts every index."""
        first_output = 1 + len(self.setup.input_names)
        nodes = first_output + self.setup.output_count + networks.hidden
        limits = np.repeat(nodes, np.diff(networks.offsets))
        sources_fit = (networks.sources >= 0) & (networks.sources < limits)
        targets_fit = (networks.targets >= first_output) & (networks.targets < limits)
        if not (sources_fit.all() and targets_fit.all() and (nodes <= MAX_NODES).all()):
            raise InputError(
                f"a network does not fit robot {self.setup.robot.name} on task {self.setup.task.name}"
            )
        if not (np.isfinite(networks.weights).all() and np.isfinite(episodes.starts).all()):
            raise InputError("weights and start poses must be finite numbers")
        if not ((episodes.network >= 0) & (episodes.network < len(networks))).all():
            raise IndexError("an episode names a network that is not there")

    @cached_property
    def _grid_for_raw_readings(self) -> Grid:
        return grid_for(self.setup.world, self.setup.robot, full_sight(self.setup.sensors))

    def _plan(self, networks: Networks, episodes: Episodes, columns: Sequence[str], every: int) -> Plan:
        for name in columns:
            if name not in self._column_names:
                raise InputError(unknown("column", name, self._column_names))
        setup, count = self.setup, len(episodes)
        recorded = np.ones(count, bool) if episodes.recorded is None else episodes.recorded
        nodes = 1 + len(setup.input_names) + setup.output_count + networks.hidden.max(initial=0)
        carried = carried_rows(len(setup.sensors), nodes)
        x, y, theta = np.asarray(episodes.starts, float).T
        return Plan(
            members=np.array(np.column_stack([episodes.network]), np.int64, order="C"),
            starts=np.column_stack([x, y, np.cos(theta), np.sin(theta)]).astype(np.float32),
            noise=first_states(episodes.seeds),
            slots=np.where(recorded & bool(columns), np.cumsum(recorded) - 1, -1),
            totals=np.zeros(count),
            steps=np.zeros(count, np.int64),
            alive=np.ones(count, bool),
            luggage=np.empty((count, len(carried) + MEMORY + 1), np.float32),
            carried=carried,
            columns=np.array([self._column_names.index(name) for name in columns], np.uint32),
            every=every,
            samples=np.empty((len(columns), recorded.sum(), -(-setup.task.steps // every)), np.float32),
        )

    def _leg_ends(self, episodes: int) -> list[int]:
        """Once batteries can be empty, the living are gathered into full blocks now and then."""
        task = self.setup.task
        if not task.battery or task.tile or episodes <= LANES:  # tiles would make the luggage large
            return [0, task.steps]
        return [0, *range(task.battery.steps, task.steps, max(500, task.battery.steps // 3)), task.steps]

    def _parts(self, episodes: np.ndarray, steps: int) -> list[np.ndarray]:
        """Whole blocks, padded with the last episode, in parts small enough to keep all threads busy."""
        blocks = np.append(episodes, np.repeat(episodes[-1:], -len(episodes) % LANES)).reshape(-1, LANES)
        size = max(1, STEPS_PER_CALL // (LANES * steps))
        if self.threads > 1:
            size = min(size, max(1, len(blocks) // (16 * self.threads)))
        return [blocks[first : first + size] for first in range(0, len(blocks), size)]

    def _workspace(self) -> tuple[Block, np.ndarray, np.ndarray]:
        if not hasattr(self._workspaces, "own"):
            block, rows = new_block()
            describe_bodies(block, self.setup.world, self.setup.robot, self.setup.sensors)
            describe_task(block, self.setup)
            self._workspaces.own = block, rows, rewards.new_memory(block)
        return self._workspaces.own


def _similar_first(networks: Networks, members: np.ndarray) -> np.ndarray:
    """An order in which neighbors have similar topologies; the largest, and so slowest, come first."""
    return np.lexsort((members, np.diff(networks.offsets)[members], networks.hidden[members]))[::-1]
