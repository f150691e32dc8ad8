"""Settings for a process that is ours alone. The Python API leaves a user's process as it is."""

import atexit
import gc
import os


def tune_process() -> None:
    """Call it before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are tiny
    gc.set_threshold(100_000)  # importing Numba makes many objects and no garbage
    atexit.register(gc.freeze)  # spares a last sweep over all of them
