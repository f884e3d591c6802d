"""For each paper, a study file and a module that compares its results with the paper."""
