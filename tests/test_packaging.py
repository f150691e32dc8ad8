import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent
PACKAGES = ("ethobot", "host", "protocol", "robot_agent", "worlds")


def test_the_wheel_holds_every_file_of_the_packages_and_runs_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")

    def files(root):
        paths = [path for package in PACKAGES for path in (root / package).rglob("*")]
        return {
            path.relative_to(root) for path in paths if path.is_file() and "__pycache__" not in path.parts
        }

    assert files(tmp_path / "site") == files(ROOT)
    command = [sys.executable, tmp_path / "site" / "host" / "run.py", "list", "--json"]
    listed = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"DISPLAY": ""}, capture_output=True, check=True
    )
    assert "four-circles" in json.dumps(json.loads(listed.stdout))
