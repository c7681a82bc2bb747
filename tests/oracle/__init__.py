"""A slow, obvious enumerator and a generator of programs, against which the checker is tested.

It shares nothing with the checker: it has no parser, no .cat files and no pruning. It builds every
candidate execution of a syntax tree and asks each model's axioms, written with sets of pairs.
"""
