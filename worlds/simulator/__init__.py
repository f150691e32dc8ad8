"""The simulator: blocks of episodes that step together, one episode to a vector lane."""
