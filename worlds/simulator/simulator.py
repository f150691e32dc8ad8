"""Runs many episodes of one setup. A result depends on its episode alone: not on threads, company or processor."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numba
import numpy as np

from protocol.errors import InputError
from protocol.program import MAX_NODES
from worlds.descriptions import unknown
from worlds.fitness import Fitness
from worlds.networks import Networks
from worlds.scoring import blaming_fitness, reward_function
from worlds.setup import Setup
from worlds.simulator import rewards
from worlds.simulator.block import COLUMNS, LANES, Block, new_block
from worlds.simulator.configure import describe_bodies, describe_task, grid_for
from worlds.simulator.episodes import Plan, run_blocks
from worlds.simulator.network import Links
from worlds.simulator.noise import first_states
from worlds.trial import Trial

STEPS_PER_CALL = 5_000_000  # Python gets a turn between calls, to notice Ctrl-C


@dataclass(frozen=True)
class Episodes:
    network: np.ndarray  # index into the networks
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
        self.threads = threads or numba.config.NUMBA_DEFAULT_NUM_THREADS
        self._fitness = fitness
        self._reward = reward_function(setup, fitness)
        self._grid = grid_for(setup.world, setup.robot, setup.sensors)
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
        order = _similar_first(networks, episodes)
        plan = self._plan(episodes, order, columns, every)
        links = Links.of(networks)

        def run_span(span: tuple[int, int]) -> None:
            block, rows, memory = self._workspace()
            block["battery_input"] = -1 if battery_input is None else battery_input
            run_blocks(block, rows, self._grid, links, plan, self._reward, memory, *span)

        spans = self._spans(len(order))
        with blaming_fitness(self._fitness):
            list((self._pool.map if self.threads > 1 and len(spans) > 1 else map)(run_span, spans))
        place = np.empty(len(episodes), np.int64)
        place[order[: len(episodes)]] = np.arange(len(episodes))
        return Outcomes(plan.fitness[place], plan.steps[place], dict(zip(columns, plan.samples, strict=True)))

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

    def _plan(self, episodes: Episodes, order: np.ndarray, columns: Sequence[str], every: int) -> Plan:
        for name in columns:
            if name not in self._column_names:
                raise InputError(unknown("column", name, self._column_names))
        recorded = np.ones(len(episodes), bool) if episodes.recorded is None else episodes.recorded
        slots = np.where(recorded & bool(columns), np.cumsum(recorded) - 1, -1)[order]
        slots[len(episodes) :] = -1
        x, y, theta = np.asarray(episodes.starts, float)[order].T
        return Plan(
            members=np.asarray(episodes.network, np.int64)[order],
            starts=np.column_stack([x, y, np.cos(theta), np.sin(theta)]).astype(np.float32),
            noise=first_states(episodes.seeds)[order],
            slots=slots,
            fitness=np.empty(len(order)),
            steps=np.empty(len(order), np.int64),
            columns=np.array([self._column_names.index(name) for name in columns], np.uint32),
            every=every,
            samples=np.empty((len(columns), recorded.sum(), -(-self.setup.task.steps // every)), np.float32),
        )

    def _spans(self, lanes: int) -> list[tuple[int, int]]:
        blocks = max(1, STEPS_PER_CALL // (LANES * self.setup.task.steps))
        if self.threads > 1:
            blocks = min(blocks, max(1, lanes // (16 * LANES * self.threads)))
        return [(first, min(first + blocks * LANES, lanes)) for first in range(0, lanes, blocks * LANES)]

    def _workspace(self) -> tuple[Block, np.ndarray, np.ndarray]:
        if not hasattr(self._workspaces, "own"):
            block, rows = new_block()
            describe_bodies(block, self.setup.world, self.setup.robot, self.setup.sensors, self._grid)
            describe_task(block, self.setup)
            self._workspaces.own = block, rows, rewards.new_memory(block)
        return self._workspaces.own


def _similar_first(networks: Networks, episodes: Episodes) -> np.ndarray:
    """An order in which neighbors have similar topologies, padded with the last to whole blocks."""
    links = np.diff(networks.offsets)
    order = np.lexsort((episodes.network, links[episodes.network], networks.hidden[episodes.network]))[::-1]
    return np.append(order, np.repeat(order[-1:], -len(order) % LANES))
