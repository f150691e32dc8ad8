"""Evolve several different behaviors for one robot task, and run them on the robot."""
