from typing import Annotated

import typer

from host.cli.common import Result
from host.cli.links import DriverOption, LinkOption, PortOption


def switch(
    behavior: Annotated[str, typer.Argument(help="A stored behavior's name or number, or `auto`.")],
    link: LinkOption = None,
    driver: DriverOption = None,
    port: PortOption = None,
) -> Result:
    """Have an armed robot go on with another of its stored behaviors."""
    from host.lab.field import switch

    switch(behavior, link, driver, port)
    return Result({"behavior": behavior}, f"Switched to {behavior}.")
