"""Scores, intervals, tests and rankings. The entry point is `analysis.Analysis`."""
