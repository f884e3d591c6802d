"""Plugin hooks and plugin discovery."""
