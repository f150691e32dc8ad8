"""Trying a repertoire on a robot: which behaviors transfer, and which is best there."""
