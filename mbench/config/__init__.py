"""Options, specs and defaults."""
