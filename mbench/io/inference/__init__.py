"""Heuristics that infer the layout of a table. The entry point is `dataset.infer_dataset`."""
