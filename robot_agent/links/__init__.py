"""Carrying packets between host and agent. The host uses the CPython ones too."""
