"""Benchmarks: run many questions through several variants, then grade and compare the answers.

A `Plan` lists the trials of a run. A `Runner` works through them, and a `Bench` makes and grades an attempt at each.
A `RunSummary` adds up the saved results, and the reports are made from it.
"""
