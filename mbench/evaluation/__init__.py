"""Metrics, protocols, and the record of a run."""
