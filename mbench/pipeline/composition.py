"""Derives the steps that run from those that were typed: normalisation, panels and controls."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mbench.config import defaults
from mbench.config.study import Study
from mbench.core.records import NO_VARIANT, PANEL_SIZE, Variant
from mbench.core.seeds import derive_seed
from mbench.pipeline.candidates import PipelineSpec, StepSpec
from mbench.pipeline.resolution import resolve_spec
from mbench.registry.discovery import Registry

RANDOM_LIST_COUNT = 99


def get_invariance(steps: Sequence[StepSpec]) -> str | None:
    """Return the strongest invariance that a sample gains before any step selects by the labels."""
    invariances = set()
    for step in steps:
        invariances.add(step.candidates[0].invariance)
        if step.candidates[0].is_supervised or not _keeps_sample_order(step):
            break
    return next((kind for kind in ("monotone", "scale") if kind in invariances), None)


def _keeps_sample_order(step: StepSpec) -> bool:
    """Return whether a step only selects genes or maps each sample alone."""
    candidate = step.candidates[0]
    return candidate.is_stateless or hasattr(candidate.prototype, "get_support")


def add_normalization(
    chain: PipelineSpec, normalization: PipelineSpec, always: bool
) -> PipelineSpec:
    """Put `normalization` first, unless the chain normalises each sample and not `always`.

    A leading step of the chain with the name of a normalisation step takes its position, so that
    no step runs twice.
    """
    if get_invariance(chain.steps) and not always:
        return chain
    remaining = list(chain.steps)
    leading = [
        remaining.pop(0) if remaining and remaining[0].name == step.name else step
        for step in normalization.steps
    ]
    return replace(chain, steps=(*leading, *remaining))


def iter_step_variants(
    chain: PipelineSpec, study: Study, registry: Registry
) -> Iterator[tuple[Variant, PipelineSpec]]:
    """Yield the steps of the pipeline itself, and then those of its variants."""
    if study.panel_sizes:
        yield from _iter_panel_variants(chain, study.panel_sizes, registry)
        return
    yield NO_VARIANT, chain
    for index, step in enumerate(chain.steps):
        if getattr(step.candidates[0].prototype, "needs_gene_names", False):
            for draw in range(1, RANDOM_LIST_COUNT + 1):
                # One list for all splits: a list that is redrawn averages out, and is easy to beat.
                seed = derive_seed(study.seed, "random-list", draw)
                candidates = tuple(
                    each.with_parameters({}, draw=draw, random_state=seed)
                    for each in step.candidates
                )
                random_list = replace(step, candidates=candidates)
                yield Variant("random-list", draw), _replace_step(chain, index, random_list)
            return


def _iter_panel_variants(
    chain: PipelineSpec, sizes: Sequence[int], registry: Registry
) -> Iterator[tuple[Variant, PipelineSpec]]:
    """Set `k` of the chain's last supervised selector, which is appended if there is none."""
    default, random = resolve_spec("", defaults.PANEL_STEPS, "preprocessors", registry).steps
    indices = [index for index, step in enumerate(chain.steps) if _is_panel_selector(step)]
    index = max(indices, default=len(chain.steps))
    selector = chain.steps[index] if indices else default

    def set_sizes(step: StepSpec, sizes: Sequence[int]) -> PipelineSpec:
        candidates = tuple(
            candidate.with_parameters({PANEL_SIZE: size}, k=size)
            for size, candidate in itertools.product(sizes, step.candidates)
        )
        return _replace_step(chain, index, replace(step, candidates=candidates))

    yield NO_VARIANT, set_sizes(selector, sizes)
    for size in sizes:
        yield Variant("panel", size), set_sizes(selector, [size])
        yield Variant("random", size), set_sizes(random, [size])
    yield Variant("all-genes"), _replace_step(chain, index)


def _is_panel_selector(step: StepSpec) -> bool:
    candidate = step.candidates[0]
    has_size = hasattr(candidate.prototype, "get_support") and hasattr(candidate.prototype, "k")
    return has_size and candidate.is_supervised


def _replace_step(chain: PipelineSpec, index: int, *steps: StepSpec) -> PipelineSpec:
    return replace(chain, steps=(*chain.steps[:index], *steps, *chain.steps[index + 1 :]))
