"""Measure how behaviors fare on MuJoCo twins with hidden faults.

Usage: python tools/transfer.py learning|identity|swapped|few-trials [FIRST_SEED] [SEEDS]

Prints a line for each fault seed, then the totals. Seeds below 100 were used in development.
"""

import importlib
import logging
import os
import sys
import tempfile
from pathlib import Path

SECTIONS = ("learning", "identity", "swapped", "few-trials")


def main(section: str = "", first: str = "100", count: str = "10") -> None:
    if section not in SECTIONS:
        sys.exit(__doc__)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    logging.getLogger("ethobot").setLevel(logging.ERROR)
    module = importlib.import_module(f"transfers.{section.replace('-', '_')}")
    rows = []
    for seed in range(int(first), int(first) + int(count)):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(module.measure(seed, Path(scratch)))
        print(seed, module.summary(rows[-1:]), flush=True)
    print("all", module.summary(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
