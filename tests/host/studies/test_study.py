import csv
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ethobot.host.evolution.evolve import evolve
from ethobot.host.evolution.run import Run
from ethobot.host.studies import cluster
from ethobot.host.studies.description import Study
from ethobot.host.studies.study import PlannedStudy, study
from ethobot.protocol.errors import InputError, JobError
from tests.host.evolution.runs import SMALL, contents

ROOT = Path(__file__).parents[3]
STUDY = """
experiment = "circle"
seeds = 3
set = { population = 12, generations = 4, fresh_trials = 1, task = { steps = 200, threshold = 0.01 } }

[[runs]]
name = "methods"
measures = ["mine.py:links"]
test_worlds = ["four-circles", "box.toml"]
cross = { method = ["ga", "mine.py:gap"], robot.motors.noise = [0.0, 0.1] }

[[runs]]
name = "=sizes"
seeds = [5, 9]
set = { method = "neat" }
variants = { wide = { population = 24, generations = 2 }, long = { population = 6, generations = 8 } }
"""
CODE = """
import os, pathlib, time

def gap(a, b):
    return abs(a.x[-1] - b.x[-1])

def links(run, simulator, seed):
    print("a user's code may print")
    if os.environ.get("HOLD") and run.experiment.seed == 2:
        pathlib.Path(os.environ["HOLD"]).write_text(str(os.getpid()))
        time.sleep(100)
    return {"links": len(run.best.controller.network.weights), "nothing": None}

def fragile(run, simulator, seed):
    if run.experiment.seed == 1 and not os.environ.get("MENDED"):
        raise ValueError("out of luck")
    if run.experiment.seed == 2 and not os.environ.get("MENDED"):
        os._exit(9)
    return {"lucky": 1}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A study's files, and its result in `whole`."""
    folder = tmp_path_factory.mktemp("project")
    for name, text in {"study.toml": STUDY, "mine.py": CODE, "box.toml": "size = [0.5, 0.5]"}.items():
        (folder / name).write_text(text)
    assert not study(folder / "study.toml", folder / "whole", workers=2).failed
    return folder


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_row_is_the_run_that_evolve_makes(project, tmp_path):
    table = rows(project / "whole/runs.csv")
    assert len({(row["condition"], row["seed"]) for row in table}) == len(table) == 2 * 2 * 3 + 2 * 2
    (row,) = (r for r in table if (r["method"], r["robot.motors.noise"], r["seed"]) == ("ga", "0.0", "2"))
    run = evolve("circle", tmp_path, seed=2, settings=SMALL | {"method": "ga", "robot.motors.noise": 0})
    assert contents(tmp_path).items() <= contents(project / "whole" / row["run"]).items()
    assert float(row["best_fitness"]) == pytest.approx(run.best.fitness)
    assert [row["status"], row["links"], row["nothing"], row["evaluations"]] == ["done", "18", "", "48"]
    assert [table[-1][key] for key in ("table", "variant", "seed", "links")] == ["'=sizes", "long", "9", ""]

    tests = {
        r["test_world"]: float(r["fitness"])
        for r in rows(project / "whole/tests.csv")
        if r["run"] == row["run"]
    }
    assert list(tests) == ["four-circles", "box"]
    assert float(row["test_fitness"]) == pytest.approx(np.mean(list(tests.values())))


def test_summaries_comparisons_and_curves_follow_from_the_runs(project):
    result = study(project / "study.toml", project / "whole")

    def runs(condition):
        return [row for row in result.runs if row["condition"] == condition]

    def mean(condition):
        return np.mean([row["best_fitness"] for row in runs(condition)])

    for row in result.summary:
        if row["measure"] == "best_fitness":
            assert row["low"] < row["mean"] == pytest.approx(mean(row["condition"]))
    compared = [row for row in result.comparisons if row["measure"] == "best_fitness"]
    assert sorted(row["key"] for row in compared) == ["method"] * 2 + ["robot.motors.noise"] * 2 + ["variant"]
    for row in compared:
        assert row["difference"] == pytest.approx(mean(row["first"]) - mean(row["second"]))
        assert row["p_holm"] >= row["p"]

    curve = [
        float(row["mean"])
        for row in rows(project / "whole/curves.csv")
        if (row["condition"], row["statistic"]) == ("variant=long", "mean_fitness")
    ]
    histories = [Run(result.folder / row["run"]).statistics["mean_fitness"] for row in runs("variant=long")]
    assert curve == pytest.approx(np.mean(histories, axis=0))
    assert [Image.open(figure).format for figure in result.figures] == ["PNG", "PNG"]


@pytest.mark.long
def test_a_killed_study_leaves_no_worker_and_resumes_to_the_same_bytes(project, tmp_path, ethobot):
    arguments, held = (
        ["study", project / "study.toml", "--out", tmp_path / "cut", "--workers", "1"],
        tmp_path / "held",
    )
    environment = os.environ | {"HOLD": str(held)}
    with subprocess.Popen(
        [sys.executable, ROOT / "host/run.py", *arguments], env=environment, stderr=subprocess.PIPE
    ) as process:
        wait_for(held.exists)
        process.kill()
        process.communicate(timeout=60)  # the worker shares this pipe, so it has ended too
    done = {path: path.stat().st_mtime_ns for path in (tmp_path / "cut").rglob("measured.json")}
    assert len(done) == 2
    assert ethobot(*arguments)["table"] == str(tmp_path / "cut/runs.csv")
    assert contents(tmp_path / "cut") == contents(project / "whole")
    assert done == {path: path.stat().st_mtime_ns for path in done}


def test_failed_runs_are_reported_and_tried_again(project, tmp_path, ethobot, monkeypatch):
    measure = json.dumps(f"{project / 'mine.py'}:fragile")
    (tmp_path / "fragile.toml").write_text(f'experiment = "circle"\nseeds = 4\nmeasures = [{measure}]')
    arguments = ["study", tmp_path / "fragile.toml", "--out", tmp_path / "out", "--workers", 1]
    arguments += [part for key, value in SMALL.items() for part in ("--set", f"{key}={value}")]
    raised, crashed = ethobot(*arguments, status=1)["failed"]
    assert "mine.py, line 16: ValueError: out of luck" in raised["error"]
    assert "status 9" in crashed["error"]
    assert [row["status"] for row in rows(tmp_path / "out/runs.csv")] == ["done", "failed", "failed", "done"]
    assert rows(tmp_path / "out/summary.csv")[0]["runs"] == "2"

    monkeypatch.setenv("MENDED", "yes")
    assert ethobot(*arguments, "--seeds", 5)["failed"] == []
    assert [row["lucky"] for row in rows(tmp_path / "out/runs.csv")] == ["1"] * 5


def test_a_study_keeps_its_folder_from_other_settings_and_heeds_labels(project, tmp_path, ethobot):
    shutil.copytree(project / "whole", tmp_path / "out")
    arguments = ["study", project / "study.toml", "--out", tmp_path / "out"]
    assert "task.epochs = 4, not 2" in ethobot(*arguments, "--set", "task.epochs=2", status=2)["error"]
    assert (
        "holds the study `study`" in ethobot("study", "wales", "--out", tmp_path / "out", status=2)["error"]
    )
    assert contents(tmp_path / "out") == contents(project / "whole")

    row = next(row for row in rows(tmp_path / "out/runs.csv") if row["champions"] == "1")
    singular = row["behaviors"] == "0"
    (tmp_path / "out" / row["run"] / "labels.toml").write_text(
        f"[champion-01]\nsingular = {json.dumps(singular)}"
    )
    (again,) = (each for each in rows(Path(ethobot(*arguments)["table"])) if each["run"] == row["run"])
    assert int(again["behaviors"]) == singular


@pytest.mark.long
def test_a_cluster_without_the_users_files_gives_the_same_bytes_though_a_worker_is_killed(project, tmp_path):
    """The study's files are out of reach while the workers run, as on machines that share no disk."""
    address, held = tmp_path / "scheduler.json", tmp_path / "held"
    planned, moved = PlannedStudy(project / "study.toml"), project / "mine.moved"

    with ExitStack() as cleanup:

        def start(*arguments, **variables):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", address, *local]
            variables |= {"DASK_TEMPORARY_DIRECTORY": str(tmp_path), "PYTHONPATH": str(ROOT)}
            process = cleanup.enter_context(
                subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables)
            )
            cleanup.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        doomed = start("worker", "--nthreads", "1", "--no-nanny", HOLD=str(held))
        (project / "mine.py").rename(moved)
        cleanup.callback(moved.rename, project / "mine.py")

        def replace_the_worker():
            wait_for(held.exists)
            start("worker", "--nthreads", "1", "--no-nanny")
            doomed.kill()

        replacing = cleanup.enter_context(ThreadPoolExecutor()).submit(replace_the_worker)
        wait_for(lambda: address.exists() and address.read_text().rstrip().endswith("}"))
        planned.perform(tmp_path / "out", scheduler=json.loads(address.read_text())["address"])
        replacing.result()
    assert contents(tmp_path / "out") == contents(project / "whole")


@pytest.mark.parametrize("name", Study.builtin_names())
def test_a_built_in_study_is_ready_to_run(name):
    assert len(PlannedStudy(name, seeds=2).runs) >= 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = 3", "did you mean `seeds`"),
        ("seeds = 0", "give a count from 1"),
        ("seeds = [1, 1]", "comes twice"),
        ('measures = ["fitnes"]', "did you mean `fitness`"),
        ('measures = ["gone.py:count"]', "gone.py: no such file"),
        ('test_worlds = ["circel"]', "did you mean `circle`"),
        ('cross.method = ["lss", "neet"]', "bad.toml: method: unknown method `neet`; did you mean `neat`"),
        ('cross.method = ["lss", "LSS"]', "comes twice"),
        ('cross.method = "lss"', "needs a list"),
        ("cross.populaton = [5]", "did you mean `population`"),
        ('set.task.fitness = "goal"', "needs a `goal`"),
        ("cross.seed = [5]", "with the key `seeds`"),
        ("variants.lucky.seed = 5", "with the key `seeds`"),
        ("set.world.starts = [[0.5, 0.5, 0]]", "start"),
        ("seeds = 100000\ncross.population = [5, 6]", "limit of 100000 runs"),
    ],
)
def test_a_mistake_is_named_before_any_run_starts(ethobot, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(f'experiment = "circle"\n{text}')
    assert message in ethobot("study", tmp_path / "bad.toml", "--out", tmp_path / "out", status=2)["error"]
    assert not (tmp_path / "out").exists()


def test_a_scheduler_that_is_mistyped_or_silent_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.1)
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        study({"experiment": "circle"}, tmp_path, scheduler="127.0.0.1")
    with socket.socket() as silent, pytest.raises(JobError, match="no Dask scheduler answers"):
        silent.bind(("127.0.0.1", 0))
        study({"experiment": "circle"}, tmp_path, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_the_examples_in_the_docs_load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    (tmp_path / "climber.py").write_text(re.search(r'"climber.py"\n(.*?)```', python, re.DOTALL)[1])
    page = (ROOT / "docs/studies.md").read_text(encoding="utf-8")
    examples = map(tomllib.loads, re.findall(r"```toml.*?\n(.*?)```", page, re.DOTALL))
    assert [len(PlannedStudy(example).runs) for example in examples] == [60, 80, 60]
