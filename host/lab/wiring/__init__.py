"""Checking a newly wired robot for swapped or reversed motors and sensors."""
