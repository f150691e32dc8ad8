"""Evolving controllers: genomes, search methods, and the run folder that keeps the result."""
