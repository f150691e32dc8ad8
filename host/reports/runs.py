"""What the report of a run shows."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from host.evolution.run import Champion, Run
from host.reports.exhibits import MOST_EXHIBITS, Contents, Exhibit, Section, Track, simulated_trials
from host.reports.figures import new_figure, styled, whole_ticks
from host.reports.shapes import color
from worlds.setup import Setup

SCORERS = {
    "simulator": "in the simulator",
    "twin": "on a twin, which is a virtual robot",
    "robot": "on a real robot",
}


def run_contents(run: Run) -> Contents:
    experiment, (noun, found) = run.experiment, _found(run)
    shown = found[:MOST_EXHIBITS]
    trials = simulated_trials([champion.controller for champion in shown], experiment.setup)
    scorer = SCORERS.get(run.header["scored_by"], "elsewhere")
    notes = [f"Fitness was earned on fresh trials {scorer}."]
    notes.append(
        "Paths are simulated from five starts, three of them new to the robot. The one of median length is bold."
    )
    if len(shown) < len(found):
        notes.append(f"The best {len(shown)} are shown.")
    return Contents(
        title=f"{counted(len(found), noun)} for {experiment.robot.name} in {experiment.world.name}",
        summary=about(experiment.setup),
        facts=_facts(run),
        exhibits=[
            Exhibit(c.name, c.controller, c.fitness, c.traits, [Track(typical, color(index), others)])
            for index, (c, (typical, *others)) in enumerate(zip(shown, trials, strict=True))
        ],
        sections=[evolution_section(run)],
        notes=notes,
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def about(setup: Setup) -> str:
    """An experiment's own line is no longer true once a setting has replaced one of its parts."""
    return " ".join(
        f"{part.about.rstrip('.')}." for part in (setup.robot, setup.world, setup.task) if part.about
    )


def _facts(run: Run) -> dict[str, object]:
    return {
        "best fitness": run.best.fitness,
        "fitness function": run.experiment.task.fitness.rpartition(":")[2],
        "method": run.experiment.method.rpartition(":")[2],
        "generations": run.result["generations"],
        "evaluations": run.evaluations,
        "seed": str(run.experiment.seed),
    }


@styled()
def evolution_section(run: Run) -> Section:
    fitness = _chart(run, "fitness", {"best": "best_fitness", "mean": "mean_fitness"})
    species = _chart(run, "species", {"species": "species"})
    return Section("Evolution", {"Fitness over time": fitness, "Species over time": species})


def _found(run: Run) -> tuple[str, Sequence[Champion]]:
    if run.behaviors:
        return "behavior", run.behaviors
    return ("champion", run.champions) if run.champions else ("controller", [run.best])


def _chart(run: Run, quantity: str, columns: dict[str, str]) -> Figure:
    figure, [axes] = new_figure(panel=(4.4, 2.7))
    for label, column in columns.items():
        generations = run.statistics["generation"]
        axes.plot(
            generations, run.statistics[column], label=label, marker="." if len(generations) < 10 else ""
        )
    axes.set(xlabel="generation", ylabel=quantity, ylim=(min(0, axes.dataLim.y0), None))
    whole_ticks(axes.xaxis)
    if len(columns) > 1:
        axes.legend(loc="lower right")
    else:
        whole_ticks(axes.yaxis)
    return figure
