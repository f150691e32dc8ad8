"""Install MicroPython and mosquitto from conda-forge into .tools/, for the tests."""

import asyncio
import os
from pathlib import Path

import rattler

FOLDER = Path(__file__).resolve().parent.parent / ".tools" / "programs"
PACKAGES = ["micropython==1.29.0", "mosquitto==2.0.20"]


async def install() -> None:
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, FOLDER, show_progress=False)


def main() -> None:
    stamp, wanted = FOLDER / "installed.txt", "\n".join(PACKAGES)
    if not (stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing {' and '.join(PACKAGES)} into {FOLDER}", flush=True)
        asyncio.run(install())
        stamp.write_text(wanted)
        os._exit(0)  # rattler's threads can crash an interpreter that is shutting down


if __name__ == "__main__":
    main()
