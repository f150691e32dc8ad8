"""A controller as C, for boards that run no Python."""
