"""Data structures, errors and utilities that every layer uses."""
