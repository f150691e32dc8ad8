"""Follows pages of the docs as a reader would, in an empty folder."""

import contextlib
import csv
import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest
import typer
from mkdocs.commands.build import build
from mkdocs.config import load_config

import ethobot as api
from ethobot.host.authoring.keys import FILES
from ethobot.host.cli.app import build_app
from ethobot.host.evaluation.marks import score
from ethobot.host.evolution.run import Run
from ethobot.host.storage.trial_file import read_trial
from ethobot.worlds.fitness import BUILTIN, Step
from ethobot.worlds.sensor import SENSOR_KINDS
from tests.host.links.install.console_board import ConsoleBoard
from tests.pages import BLOCK

DOCS = Path(__file__).parent.parent / "docs"
BOARD_PORT = "/dev/ttyACM0"


@pytest.fixture
def follow(ethobot, tmp_path, monkeypatch):
    """Saves the blocks that have a title, and runs the shell and Python ones. Returns the commands."""
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")

    def run_page(name, run_ethobot=ethobot):
        commands = []
        for language, title, text in BLOCK.findall((DOCS / name).read_text(encoding="utf-8")):
            if title or language == "python":
                Path(title or "example.py").write_text(text)
            if language == "python" and not title:
                runpy.run_path("example.py")
            for program, *arguments in map(shlex.split, text.splitlines() if language == "sh" else []):
                commands.append(program)
                if program == "ethobot":
                    run_ethobot(*arguments)
                elif program == "cd":
                    monkeypatch.chdir(*arguments)
                else:
                    subprocess.run([program, *arguments], check=True)
        return commands

    return run_page


@pytest.mark.long
def test_the_rover_tutorial(follow, ethobot, tmp_path, monkeypatch):
    monkeypatch.setenv("ETHOBOT_KEY", "the shared key")
    (tmp_path / "flash").mkdir()

    def with_a_board(command, *arguments):
        if command == "evolve":
            arguments += ("--set=generations=8", "--set=population=128", "--set=fresh_trials=8")
        port = "twin" if command == "check" else board.port  # the simulated pins move nothing
        uses_board = BOARD_PORT in arguments and port == board.port
        program = [] if command == "flash" else ["-i", "main.py"]
        with board.running(*program) if uses_board else contextlib.nullcontext():
            ethobot(command, *(port if argument == BOARD_PORT else argument for argument in arguments))

    with contextlib.closing(ConsoleBoard(tmp_path / "flash")) as board:
        assert len(follow("tutorials/rover.md", with_a_board)) <= 10
    assert Run("run").behaviors
    assert len(read_trial("first.csv")) == 40


def test_the_start_page(follow, ethobot):
    def briefly(command, *arguments):
        ethobot(
            command,
            *arguments,
            *(["--set=generations=2", "--set=task.steps=200"] if command == "evolve" else []),
        )

    follow("index.md", briefly)
    assert Path("run/report.html").is_file()
    assert len(read_trial("trial.csv")) == 200


@pytest.mark.long
def test_the_thymio_tutorial_up_to_the_robots(follow, ethobot):
    def briefly(command, *arguments):
        smaller = ("--set=generations=2", "--set=population=32", "--set=fresh_trials=2")
        ethobot(command, *arguments, *(smaller if command == "evolve" else ()))

    follow("tutorials/thymios.md", briefly)
    assert read_trial("lap.csv")["ground0"].min() < 500  # it met the page's tape
    assert "It followed the line for" in Path("lap.html").read_text(encoding="utf-8")
    assert all("line-follower" in verdict.name for verdict in Run("run").verdicts)


@pytest.mark.long
def test_the_class_tutorial(follow):
    assert len(follow("tutorials/class.md")) <= 10
    [mark] = csv.DictReader(Path("marks.csv").read_text().splitlines())
    assert (mark["file"], mark["note"]) == ("ada.controller", "")
    assert float(mark["lowest"]) > 0  # whether it also solves the exam's maze is a matter of luck
    [at_home] = score("handed-in", "experiment.toml", fitness="goal")
    assert at_home.fitness > 0.5


@pytest.mark.long
def test_the_distance_tutorial(follow):
    assert len(follow("tutorials/distance.md")) <= 10
    rows = list(csv.DictReader(Path("versus/runs.csv").read_text().splitlines()))
    assert [row["status"] for row in rows] == ["done"] * 6
    assert "unshared" in Path("versus/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("page", "made"),
    [
        ("worlds.md", "yard.png"),
        ("robot-files.md", "scout.png"),
        ("tasks.md", "trial.csv"),
        ("reports.md", "gallery.png"),
        ("python.md", "lucky.controller"),
    ],
)
@pytest.mark.long
def test_the_examples_of_a_reference_page_work(follow, page, made):
    follow(page)
    assert Path(made).is_file()


@pytest.mark.parametrize(
    ("page", "words"), [("robot-files.md", set(SENSOR_KINDS)), ("tasks.md", {*BUILTIN, *Step._fields})]
)
def test_a_page_explains_every_sensor_kind_fitness_and_field_of_a_step(page, words):
    assert words <= set(re.findall(r"`(\w+)`", (DOCS / page).read_text(encoding="utf-8")))


def test_the_site_builds_with_every_key_option_and_name_and_needs_no_other_host(tmp_path):
    build(load_config(str(DOCS.parent / "mkdocs.yml"), site_dir=str(tmp_path)))
    pages = {page.name: page.read_text(encoding="utf-8") for page in tmp_path.rglob("*.html")}
    for kind in FILES:
        section = pages["keys.html"].split(f'<h2 id="{kind}">')[1].split("<h2")[0]
        assert re.findall(r"<tr>\n<td><code>([\w.]+)", section) == [key.name for key in api.keys(kind)]
    for name, command in typer.main.get_command(build_app()).commands.items():
        section = pages["commands.html"].split(f'<h3 id="{name}">')[1].split("<h3")[0]
        flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        assert flags - {"--json"} <= set(re.findall(r"--[\w-]+", section))
    assert set(api.__all__) == set(re.findall(r'<h3 id="\w+">(\w+)', pages["api.html"]))
    assert [
        name for name, page in pages.items() if re.search(r'(src|<link [^>]*href)="(https?:)?//', page)
    ] == []


def test_a_trial_is_called_a_trial():
    pages = [page.read_text(encoding="utf-8") for page in (DOCS.parent / "README.md", *DOCS.rglob("*.md"))]
    commands = typer.main.get_command(build_app()).commands.values()
    helps = [each.help or "" for command in commands for each in (command, *command.params)]
    meanings = [key.meaning for kind in FILES for key in api.keys(kind)]
    prose = re.sub(r"```.*?```|`.*?`", "", "\n".join(pages + helps + meanings), flags=re.DOTALL)
    assert re.findall(r".*\b(?:episode|epoch)s?\b.*", prose, re.IGNORECASE) == []


def test_every_link_within_the_docs_leads_to_a_file_and_a_heading():
    for page in [DOCS.parent / "README.md", *DOCS.rglob("*.md")]:
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            titles = (
                re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if heading else [""]
            )
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
