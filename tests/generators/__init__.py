"""Seeded random programs, mutants and large inputs."""
