"""Checks and scaffolding for plugin authors."""
