"""Measures phasecheck beside herd7, in one run on one machine. `run --help` says how."""
