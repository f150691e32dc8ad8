import numba
import numpy as np

from ethobot.worlds.compiling import kernel


def lower(nearest, distances):
    for lane in range(len(nearest)):
        nearest[lane] = min(nearest[lane], distances[lane])


def test_a_kernel_keeps_the_nearer_of_two_distances_with_no_masked_store(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))  # cached code cannot be inspected
    nearest, distances = np.random.default_rng(0).random((2, 101), np.float32)
    expected, compiled = np.minimum(nearest, distances), kernel(lower)
    compiled(nearest, distances)
    assert nearest.tolist() == expected.tolist()
    assert "vmaskmov" not in compiled.inspect_asm(compiled.signatures[0])
