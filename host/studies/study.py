"""Running a study into a folder. Running it again does only what is missing."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from host.evolution.experiment import Experiment
from host.evolution.folder import claim, first_difference
from host.evolution.run import CHECKPOINT, Run
from host.files import csv_text, write_atomically
from host.progress import Report, silent
from host.studies import tables
from host.studies.cluster import run_on_cluster
from host.studies.job import MEASURED
from host.studies.local import run_locally
from host.studies.plan import PlannedRun, file_name, plan
from host.studies.tables import Row
from protocol.errors import InputError
from worlds.descriptions import Source

FORMAT = 1
HEADER = "study.json"
LEADING_COLUMNS = ("run", "table", "condition")


@dataclass(frozen=True)
class StudyResult:
    folder: Path
    runs: list[Row]
    tests: list[Row]
    summary: list[Row]
    comparisons: list[Row]
    figures: list[Path]

    @property
    def table(self) -> Path:
        return self.folder / "runs.csv"

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.runs if row["status"] == "failed"]


class PlannedStudy:
    """A study that has been checked, and knows how many runs it has."""

    def __init__(
        self, source: Source, settings: Mapping[str, Any] | None = None, seeds: int | None = None
    ) -> None:
        self.description, self.runs = plan(source, settings or {}, seeds)

    def perform(
        self, out: Path, workers: int | None = None, scheduler: str | None = None, report: Report = silent
    ) -> StudyResult:
        with claim(out, HEADER, "study", resume=True):
            missing = [run for run in self.runs if _measured(run, out) is None]
            _check_same_study(out, self.description.name, missing)
            header = {"format": FORMAT, "name": self.description.name, "about": self.description.about}
            write_atomically(out / HEADER, json.dumps(header, indent=2) + "\n")
            try:
                failures = self._complete(missing, out, workers, scheduler, report) if missing else {}
            except KeyboardInterrupt as stop:
                stop.add_note("Run the same command again to carry on.")
                raise
            return _write_results(self.runs, failures, out)

    def _complete(
        self, missing: list[PlannedRun], out: Path, workers: int | None, scheduler: str | None, report: Report
    ) -> dict[PlannedRun, str]:
        failures, done = {}, len(self.runs) - len(missing)
        report(done, "")
        ending = run_on_cluster(missing, out, scheduler) if scheduler else run_locally(missing, out, workers)
        with closing(ending):
            for run, failure in ending:
                if failure:
                    failures[run] = failure
                    logging.getLogger("ethobot").warning(f"{run.folder} failed: {failure}")
                done += 1
                report(done, f"{len(failures)} failed" if failures else "")
        return failures


def study(
    source: Source,
    out: Path | str,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: Report = silent,
) -> StudyResult:
    """Run a built-in study, a file or a table, on this machine's cores or through a Dask `scheduler`."""
    return PlannedStudy(source, settings, seeds).perform(Path(out), workers, scheduler, report)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError, TypeError, ValueError):
        return {}


def _measured(run: PlannedRun, out: Path) -> dict[str, Any] | None:
    found = _read_json(out / run.folder / MEASURED)
    return found if found and found.get("job") == run.job.fingerprint() else None


def _check_same_study(out: Path, name: str, missing: Iterable[PlannedRun]) -> None:
    """Seeds, conditions and measures may be added, but a run that has begun keeps its experiment."""
    header = {"format": FORMAT, "name": name} | _read_json(out / HEADER)
    if header["format"] != FORMAT:
        raise InputError(
            f"{out}: study format {header['format']} is unknown to this release; upgrade ethobot"
        )
    if header["name"] != name:
        raise InputError(f"{out} holds the study `{header['name']}`; choose another --out")
    for run in missing:
        if (out / run.folder / CHECKPOINT).exists():
            planned = Experiment.checked(run.job.experiment, name)
            if difference := first_difference(Run(out / run.folder).experiment.essence(), planned.essence()):
                raise InputError(f"{out / run.folder} was started with {difference}; choose another --out")


def _write_results(runs: Sequence[PlannedRun], failures: dict[PlannedRun, str], out: Path) -> StudyResult:
    measured = {run: found for run in runs if (found := _measured(run, out))}
    for run, found in measured.items():
        found["run"] = tables.counts(Run(out / run.folder)) | found["run"]
    samples = tables.samples_of(measured)
    rows = {
        "runs": tables.runs_table(runs, measured, failures),
        "tests": tables.tests_table(measured),
        "summary": tables.summary_table(samples),
        "comparisons": tables.comparisons_table(samples),
        "curves": tables.curves_table(measured, out),
    }
    crossed = dict.fromkeys(key for run in runs for key in run.condition.levels)
    for name, table in rows.items():
        _write_table(out / f"{name}.csv", table, [*LEADING_COLUMNS, *crossed])
    return StudyResult(out, figures=_draw_curves(rows.pop("curves"), out), **rows)


def _draw_curves(curves: Sequence[Row], out: Path) -> list[Path]:
    from host.reports.curves import curves_figure  # Matplotlib is slow to load
    from host.reports.figures import save_figure

    figures = []
    for name in dict.fromkeys(row["table"] for row in curves):
        rows = [row for row in curves if row["table"] == name]
        varying = [
            statistic
            for statistic in tables.CURVES
            if statistic == "best_fitness"
            or len({row["mean"] for row in rows if row["statistic"] == statistic}) > 1
        ]
        figure = curves_figure(rows, varying, f"{name}: mean over the seeds, with its 95% interval")
        figures.append(save_figure(figure, out / f"curves-{file_name(name)}.png"))
    return figures


def _write_table(path: Path, rows: Sequence[Row], leading: Sequence[str]) -> None:
    if not rows:
        path.unlink(missing_ok=True)
        return
    present = dict.fromkeys(key for row in rows for key in row)
    columns = sorted(
        present, key=lambda key: leading.index(key) if key in leading else len(leading) + (key == "error")
    )
    cells = ([_cell(row.get(column)) for column in columns] for row in rows)
    write_atomically(path, csv_text([columns, *cells]))


def _cell(value: object) -> object:
    return float(f"{value:.8g}") if isinstance(value, float) else value
