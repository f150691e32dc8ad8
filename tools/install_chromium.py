"""Make sure that the tests have a Chromium: one that is there already, or else Debian's."""

import os
import shutil
import subprocess
import sys

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
ADVICE = (
    "The tests of the report need Chromium or Chrome. Install one (on Debian: sudo apt-get install chromium), "
    "and put it on PATH or set CHROMIUM to its program."
)


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, (os.environ.get("CHROMIUM", ""), *NAMES))), None)


def main() -> None:
    if not find_chromium() and shutil.which("apt-get") and os.geteuid() == 0:
        print("Installing Chromium with apt-get", flush=True)
        unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (
            ["update"],
            ["install", "--no-install-recommends", "chromium", "fonts-dejavu-core"],
        ):
            subprocess.run(["apt-get", "-qq", *arguments], env=unattended, stdout=subprocess.DEVNULL)
    if not find_chromium():
        sys.exit(ADVICE)


if __name__ == "__main__":
    main()
