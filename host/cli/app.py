"""Gathers the commands, and gives them all one way to print results, report errors and stop."""

import functools
import importlib
import inspect
import json
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer

from host.cli import commands
from host.cli.common import PANELS, Result
from protocol.errors import EthobotError, InputError

JSON_OPTION = inspect.Parameter(
    "as_json",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")],
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Evolve several different behaviors for one robot task, and run them on the robot.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    modules = {name: importlib.import_module(f"{commands.__name__}.{name}") for name in names}
    for name in sorted(names, key=lambda name: PANELS.index(modules[name].PANEL)):
        register = app.command(name.rstrip("_").replace("_", "-"), rich_help_panel=modules[name].PANEL)
        register(_with_reporting(getattr(modules[name], name)))
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are tiny
    notices = logging.getLogger("ethobot")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    build_app()(prog_name="ethobot")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ethobot {version('ethobot')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _with_reporting(command: Callable[..., Result]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(as_json: bool, **arguments: Any) -> None:
        try:
            result = command(**arguments)
        except InputError as error:
            _fail(str(error), 2, as_json)
        except EthobotError as error:
            _fail(str(error), 1, as_json)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1, as_json)
        except KeyboardInterrupt as stop:
            _fail(" ".join(["stopped.", *getattr(stop, "__notes__", [])]), 1, as_json)
        print(json.dumps(result.fields, default=str, allow_nan=False) if as_json else result.text)
        if result.failed:
            raise typer.Exit(1)

    signature = inspect.signature(command)
    vars(run)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), JSON_OPTION])
    run.__annotations__ = command.__annotations__ | {"as_json": JSON_OPTION.annotation}
    return run


def _fail(message: str, status: int, as_json: bool) -> NoReturn:
    print(f"ethobot: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"error": message}))
    raise typer.Exit(status)
