"""The sections of tools/transfer.py. Each has `measure(seed, scratch)` and `summary(measures)`."""
