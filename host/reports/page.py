"""One HTML page that holds everything it needs."""

import base64
from importlib.metadata import version

import jinja2

from host.reports.exhibits import Contents
from host.reports.figures import render
from host.reports.network import network_picture
from host.reports.output import MAKER
from host.reports.replay import Replay
from host.reports.scenes import world_picture
from host.reports.svg import Canvas


def page(contents: Contents) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("host.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["shown"] = shown
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    charts = {
        title: base64.b64encode(render(chart, "svg")).decode() for title, chart in contents.charts.items()
    }
    return templates.get_template("page.html").render(
        vars(contents) | _drawings(contents), charts=charts, maker=MAKER, version=version("ethobot")
    )


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and abs(value) >= 1000):
        return f"{value:,.0f}"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else str(value)


def _drawings(contents: Contents) -> dict[str, object]:
    if not contents.exhibits:
        return {}
    setup = contents.exhibits[0].controller.setup
    canvas = Canvas(world_picture(setup.world, cells=True))
    networks = [Canvas(network_picture(exhibit.controller)) for exhibit in contents.exhibits]
    return {"world": setup.world, "canvas": canvas, "replay": Replay(setup, canvas), "networks": networks}
