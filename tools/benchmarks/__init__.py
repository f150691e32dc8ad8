"""The sections of tools/benchmark.py. Each has a HEADER and yields `rows`."""
