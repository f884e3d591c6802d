"""Figures of gene selection."""

import numpy as np

from mbench.report.diagnostics import format_selector
from mbench.report.figures import charts
from mbench.report.figures.selection import MAX_PANELS, Plot, describe_limit
from mbench.stats.analysis import Analysis

MAX_GENES = 15


def plot_frequencies(analysis: Analysis) -> Plot:
    signatures = [each for each in analysis.signatures if each.fits > 1 and len(each.genes)]
    # If more than MAX_GENES genes are always selected, the choice of bars would be arbitrary.
    eligible = [each for each in signatures if np.sum(each.counts == each.fits) <= MAX_GENES]
    if not any(each.counts[-1] < each.fits for each in eligible):
        return None
    panels = eligible[:MAX_PANELS]
    figure = charts.draw_bars(
        [f"{each.dataset}: {format_selector(analysis, each)}" for each in panels],
        [list(zip(each.genes[:MAX_GENES], each.frequencies, strict=False)) for each in panels],
        "Training sets that kept the gene (%)",
    )
    caption = "The genes kept most often."
    if len(eligible) < len(signatures):
        caption += f" Selections that always keep more than {MAX_GENES} genes are left out."
    return figure, caption + describe_limit(eligible, MAX_PANELS, "selections")


def plot_stability(analysis: Analysis) -> Plot:
    signatures = [each for each in analysis.signatures if not np.isnan(each.stability)]
    selectors = list(dict.fromkeys(format_selector(analysis, each) for each in signatures))
    datasets = list(dict.fromkeys(each.dataset for each in signatures))
    labels, panels = selectors[: len(charts.CURVE_STYLES)], dict[str, charts.Curves]()
    for each in signatures:
        label = format_selector(analysis, each)
        if label in labels and each.dataset in datasets[:MAX_PANELS]:
            # One step per distinct frequency.
            ends = np.flatnonzero(np.diff(each.counts, append=0))
            ranks = np.array([0, *(ends + 1), ends[-1] + 1], dtype=float)
            frequencies = np.append(each.frequencies[[0, *ends]], 0)
            panels.setdefault(each.dataset, {})[labels.index(label)] = ranks, frequencies
    if not panels:
        return None
    caption = (
        f"How often each gene was kept{f' by {labels[0]}' * (len(labels) == 1)}. A stable "
        "selection is a block; an unstable one has a long tail."
    )
    caption += describe_limit(selectors, len(labels), "selections")
    figure = charts.draw_profiles(labels, list(panels), list(panels.values()))
    return figure, caption + describe_limit(datasets, MAX_PANELS, "sets")
