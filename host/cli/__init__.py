"""The `ethobot` command."""
