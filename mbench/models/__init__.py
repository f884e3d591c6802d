"""Models: training one from a study, and applying it to new samples."""
