"""A seed gives the same bytes on any thread count and processor, however often the run is cut."""

import os
import platform
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from ethobot.host.evolution import evolve as evolving
from ethobot.host.evolution.evolve import evolve
from ethobot.host.evolution.run import Run
from tests.host.evolution.runs import METHODS, SMALL, contents, options

ROOT = Path(__file__).parents[3]
SEARCHES = Path(evolving.__file__).parent
GROWING = SMALL | {"breeding.add_node": 0.3, "breeding.add_link": 0.3}


@pytest.mark.parametrize("method", METHODS)
def test_threads_change_nothing_and_the_seed_does(tmp_path, method):
    settings = GROWING | {"method": method, "population": 60}
    one, three, other = (
        contents(
            evolve(
                "circle", tmp_path / f"{seed}-{threads}", seed=seed, threads=threads, settings=settings
            ).folder
        )
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    )
    assert one == three
    assert one["best.controller"] != other["best.controller"]


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names x86 features")
@pytest.mark.long
def test_a_processor_without_vector_extensions_gives_the_same_bytes(tmp_path):
    script = (
        "import sys; from ethobot.host.evolution.evolve import evolve\n"
        f"for method in {list(METHODS)}:\n"
        f"    evolve('circle', sys.argv[1] + '/' + method, settings={GROWING} | dict(method=method, population=30))"
    )
    features = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NPY_DISABLE_CPU_FEATURES": features,
        "RAPIDFUZZ_IMPLEMENTATION": "python",
    }
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "plain"], env=os.environ | plain, cwd=ROOT, check=True
    )
    for method in METHODS:
        evolve("circle", tmp_path / "here" / method, settings=GROWING | {"method": method, "population": 30})
    assert contents(tmp_path / "plain") == contents(tmp_path / "here")


@pytest.mark.parametrize(("seed", "method"), list(enumerate(METHODS)))
def test_a_kill_before_any_write_resumes_to_the_same_bytes(tmp_path, monkeypatch, seed, method):
    """Files appear only by renaming, so these are all the states in which a kill can leave the folder."""
    monkeypatch.setattr(evolving, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    arguments = {"seed": seed, "settings": GROWING | {"method": method, "population": 6, "generations": 3}}
    states, rename, one_at_a_time = [], Path.replace, threading.Lock()

    def remember(path, target):
        with one_at_a_time:
            files = [
                file for file in (tmp_path / "whole").rglob("*") if file.is_file() and file.name != ".lock"
            ]
            states.append({file.relative_to(tmp_path / "whole"): file.read_bytes() for file in files})
            return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", remember)
        whole = contents(evolve("circle", tmp_path / "whole", **arguments).folder)
    assert len(states) > 12
    for index, state in enumerate(states):
        for name, data in state.items():
            (tmp_path / str(index) / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / str(index) / name).write_bytes(data)
        assert contents(evolve("circle", tmp_path / str(index), resume=True, **arguments).folder) == whole


def interrupting(lines):
    """A progress report that, after a generation, lets that many lines of the search run before a Ctrl-C."""

    def trace(frame, event, argument):
        nonlocal lines
        if event == "call":
            return trace if Path(frame.f_code.co_filename).is_relative_to(SEARCHES) else None
        lines -= event == "line"
        if lines == 0:
            raise KeyboardInterrupt  # which also ends the tracing
        return trace

    return lambda done, status: sys.settrace(trace)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(2))
def test_interrupts_at_random_lines_resume_to_the_same_bytes(tmp_path, seed, method):
    arguments = {"seed": seed, "settings": GROWING | {"method": method, "generations": 30}, "resume": True}
    for lines in np.random.default_rng(seed).integers(1, 450, size=6).tolist():
        with pytest.raises(KeyboardInterrupt, match="resume=True"):
            evolve("circle", tmp_path / "cut", report=interrupting(lines), **arguments)
    assert len(Run(tmp_path / "cut").statistics["generation"]) >= 6
    cut, whole = (
        contents(evolve("circle", tmp_path / name, **arguments).folder) for name in ("cut", "whole")
    )
    assert cut == whole


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_a_process_stopped_and_then_killed_resumes_to_the_same_bytes(tmp_path, ethobot):
    arguments = [
        "evolve",
        "circle",
        *options({"method": "lss", "generations": 300}),
        "--threads",
        "1",
        "--resume",
    ]
    for stop in (signal.SIGTERM, signal.SIGKILL):
        command = [sys.executable, ROOT / "host/run.py", *arguments, "--out", tmp_path / "cut"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if line.startswith("generation"))
            time.sleep(0.02)
            process.send_signal(stop)
            said = process.stderr.read()
        if process.returncode == 1:  # on a busy machine it may have finished first
            assert "--resume" in said
            assert len(Run(tmp_path / "cut").statistics["generation"]) >= 1
    for out in ("cut", "whole"):
        ethobot(*arguments, "--out", tmp_path / out)
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")
