"""What host and robot share. Runs on CPython and MicroPython."""
