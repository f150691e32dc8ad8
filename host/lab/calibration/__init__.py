"""Fitting a robot file to one real robot."""
