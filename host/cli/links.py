"""The options by which every command names a robot. host.lab.connect takes them as they are."""

from typing import Annotated

import typer

LINK_HELP = "A serial port, tcp://HOST:PORT, mqtt://HOST:PORT/ROBOT-NAME, or `twin` for a virtual robot."

LinkOption = Annotated[str | None, typer.Option("--link", metavar="URL", help=LINK_HELP)]
LinksOption = Annotated[
    list[str] | None, typer.Option("--link", metavar="URL", help=f"{LINK_HELP} Repeat it for more robots.")
]
DriverOption = Annotated[
    str | None,
    typer.Option(
        "--driver",
        metavar="NAME",
        help="In place of --link, for a robot plugged in here: khepera, epuck, pioneer or module:Class.",
    ),
]
PortOption = Annotated[str | None, typer.Option("--port", metavar="DEVICE", help="That robot's serial port.")]
