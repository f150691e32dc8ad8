"""The agent that runs controllers on a robot, under CPython or MicroPython."""

import gc

if hasattr(gc, "threshold"):
    # Collecting often while a board loads its code packs that code together, and leaves the rest in one piece.
    gc.threshold(2048)
