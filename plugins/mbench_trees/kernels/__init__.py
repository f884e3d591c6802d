"""The compiled tree grower. No kernel allocates or recurses.

`growing` calls `split_selection`, `partitioning` and `pruning`. `split_selection` compares
`split_candidates`, whose `cuts` are computed by one of the `scans` on `simd` vectors.
`near_ties` and `sparse` prepare the sorted keys of those kinds of genes.
"""
