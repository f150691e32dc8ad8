"""A world from a ROS map_server map or from a plain drawing."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import yaml
from PIL import Image, ImageOps
from pydantic import Field

from host.files import check_output, write_atomically
from host.starting.hints import OPENINGS
from host.starting.outlines import solid_polygons
from host.toml_text import setting
from protocol.errors import InputError
from worlds.descriptions import Table, blaming, one_of, plain_keys, read_limited
from worlds.world import MAX_SIDE, World

MAX_PIXELS = 64_000_000
MAX_YAML_BYTES = 100_000
UNKNOWN_GRAY = 205  # what ROS's map savers write for a cell never seen
INK_BELOW = 200  # of 255; thin lines come out light gray
DETAILS_ACROSS, COARSEST_DETAIL = 300, 0.15


class RosMap(Table):
    image: str = Field(min_length=1)
    resolution: float = Field(ge=1e-6, le=MAX_SIDE)
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    negate: bool = False
    free_thresh: float = Field(ge=0, le=1)
    occupied_thresh: float = Field(ge=0, le=1)
    mode: Annotated[str, one_of("mode", ("trinary", "scale", "raw"))] = "trinary"


@dataclass(frozen=True)
class Floor:
    free: np.ndarray  # the lowest row first
    pixel: float  # meters
    origin: tuple[float, float, float] | None = None  # of the lower-left corner in a ROS map's frame

    @property
    def detail(self) -> float:
        """A drawing's single pixels may be meant, as in a maze; a map's are a sensor's noise."""
        detail = min(max(self.free.shape) * self.pixel / DETAILS_ACROSS, COARSEST_DETAIL)
        return max(detail, self.pixel) if self.origin else detail


@dataclass(frozen=True)
class ImportedMap:
    world: World
    origin: tuple[float, float, float] | None  # of the world's lower-left corner in a ROS map's frame


def import_map(
    source: Path | str, out: Path | str | None = None, width: float | None = None, detail: float | None = None
) -> ImportedMap:
    """`source` is a map's YAML file, or a picture that is `width` meters wide with dark walls on white."""
    source = Path(source)
    check_output(out)
    if not source.is_file():
        raise InputError(f"{source}: no such file")
    for option, meters in (("width", width), ("detail", detail)):
        if meters is not None and not 0.001 <= meters <= MAX_SIDE:
            raise InputError(f"--{option} {meters}: give 0.001 to {MAX_SIDE:g} meters")
    is_ros = source.suffix.lower() in (".yaml", ".yml")
    floor = _ros_floor(source, width) if is_ros else _drawn_floor(source, width)
    size = [round(pixels * floor.pixel, 6) for pixels in floor.free.shape[::-1]]
    with blaming(source):
        if max(size) > MAX_SIDE:
            raise InputError(f"it is {size[0]:g} by {size[1]:g} m, and a side is limited to {MAX_SIDE:g} m")
        polygons = solid_polygons(floor.free, floor.pixel, min(detail or floor.detail, min(size) / 10))
    fields = {"about": f"Imported from {source.name}", "size": size, "polygons": polygons}
    world = World.checked(fields | {"name": Path(out or source).stem}, source)
    if out is not None:
        lines = [f"# {OPENINGS['world']}"]
        if floor.origin:
            lines.append(f"# In the map's frame that corner is at {list(floor.origin)} (x, y, radians).")
        write_atomically(Path(out), "\n".join([*lines, *(setting(*pair) for pair in fields.items()), ""]))
    return ImportedMap(world, floor.origin)


def _drawn_floor(path: Path, width: float | None) -> Floor:
    if width is None:
        raise InputError(
            f"{path}: say how many meters wide the picture is with --width, or name a ROS map's YAML"
        )
    picture = _open(path)
    on_paper = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return Floor(np.asarray(on_paper.convert("L"))[::-1] >= INK_BELOW, width / picture.width)


def _ros_floor(path: Path, width: float | None) -> Floor:
    """Cut down to its free cells, since most of a saved map was never seen."""
    if width is not None:
        raise InputError(f"{path}: a ROS map states its own `resolution`; leave out --width")
    ros = _read_yaml(path)
    free = _free_cells(ros, np.asarray(_open(path.parent / ros.image))[::-1])
    rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
    if not len(rows):
        raise InputError(f"{path}: no cell is free; check `negate`, `mode` and `free_thresh`")
    (x, y, yaw), shift = ros.origin, complex(columns[0], rows[0]) * ros.resolution
    corner = complex(x, y) + shift * complex(math.cos(yaw), math.sin(yaw))
    kept = free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Floor(kept, ros.resolution, (round(corner.real, 6), round(corner.imag, 6), yaw))


def _free_cells(ros: RosMap, pixels: np.ndarray) -> np.ndarray:
    """What is unknown or partly occupied counts as solid. A table by the sum of the colors spares memory."""
    gray = np.arange(3 * 255 + 1) / 3
    if ros.mode == "raw":
        free = gray / 100 < ros.free_thresh
    else:
        occupancy = (gray if ros.negate else 255 - gray) / 255
        free = (occupancy < ros.free_thresh) & (occupancy <= ros.occupied_thresh)
    if ros.mode == "trinary":
        free &= gray != UNKNOWN_GRAY
    return free[pixels[..., :3].sum(axis=2, dtype=np.uint16)] & (pixels[..., 3] == 255)


def _read_yaml(path: Path) -> RosMap:
    with blaming(path):
        try:
            fields = yaml.safe_load(read_limited(path, MAX_YAML_BYTES))
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise InputError(f"not a map's YAML file: {error}") from None
        if not isinstance(fields, dict):
            raise InputError(
                "a map's YAML file needs the keys image, resolution, free_thresh and occupied_thresh"
            )
        known = {key: value for key, value in plain_keys(fields).items() if key in RosMap.model_fields}
    return RosMap.checked(known, path)


def _open(path: Path) -> Image.Image:
    too_large = InputError(
        f"{path}: more than the limit of {MAX_PIXELS // 1_000_000} million pixels; shrink it"
    )
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise too_large
            upright = ImageOps.exif_transpose(picture)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path}: {getattr(error, 'strerror', None) or 'not a whole picture'}; use PNG or PGM"
        ) from None
    if upright.mode.startswith("I"):  # 16 bits, which convert() would clip
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    return upright.convert("RGBA")
