"""Base classes and utilities for authors of methods."""
