"""Preprocessing steps: gene selection, discretisation and normalisation."""

import mbench


@mbench.hookimpl
def mbench_preprocessors() -> dict[str, str]:
    return {
        "gain-ratio": "mbench_genes.entropy:GainRatio",
        "info-gain": "mbench_genes.entropy:InfoGain",
        "mdl": "mbench_genes.entropy:MDL",
        "drop-uncut": "mbench_genes.entropy:DropUncut",
        "f-test": "mbench_genes.selection:FTest",
        "svm-rfe": "mbench_genes.selection:SvmRfe",
        "random-genes": "mbench_genes.selection:RandomGenes",
        "genes": "mbench_genes.gene_list:GeneList",
        "variance": "mbench_genes.selection:Variance",
        "min-count": "mbench_genes.selection:MinCount",
        "log2": "mbench_genes.normalisation:Log2",
        "log-cpm": "mbench_genes.normalisation:LogCpm",
        "quantile": "mbench_genes.normalisation:Quantile",
        "rank": "mbench_genes.normalisation:Rank",
        "standardize": "mbench_genes.normalisation:Standardize",
        "impute": "mbench_genes.normalisation:Impute",
    }
