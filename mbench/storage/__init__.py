"""The output directory and the journal of a run."""
