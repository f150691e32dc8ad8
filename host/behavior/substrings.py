"""Counting distinct substrings without listing them, for LCD."""

import numpy as np
from numba import njit

kernel = njit(cache=True)


@kernel
def count_substrings(symbols: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For strings laid end to end: each one's distinct substrings, and how many the last string has too.

    Of the substrings that end at a position, those longer than the longest one seen earlier are new, and
    those no longer than the longest match in the last string are shared.
    """
    own, shared = np.zeros(len(lengths), np.int64), np.zeros(len(lengths), np.int64)
    last = symbols[len(symbols) - lengths[-1] :]
    start = 0
    for index, length in enumerate(lengths):
        string = symbols[start : start + length]
        start += length
        repeats, matches = _longest_matches(string, string, 1), _longest_matches(string, last, 0)
        for end in range(length):
            own[index] += end + 1 - repeats[end]
            shared[index] += max(0, matches[end] - repeats[end])
    return own, shared


@kernel
def _longest_matches(string: np.ndarray, other: np.ndarray, only_earlier: int) -> np.ndarray:
    """For each position, the length of the longest substring that ends there and occurs in `other`."""
    size = len(string)
    longest = np.zeros(size, np.int32)
    before, now = np.zeros(size + 1, np.int32), np.zeros(size + 1, np.int32)
    for position, symbol in enumerate(other):
        for end in range(np.uint64(only_earlier * (position + 1)), np.uint64(size)):
            run = np.int32(before[end] + 1) if string[end] == symbol else np.int32(0)
            now[end + np.uint64(1)] = run
            longest[end] = max(longest[end], run)
        before, now = now, before
    return longest
