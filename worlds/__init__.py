"""Worlds, robots and tasks, and their simulator."""
