"""Parsing of tables, sample sheets and score tables."""
