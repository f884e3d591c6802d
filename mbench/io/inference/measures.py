"""Selection of one measure where each sample has several, such as S1_count and S1_FPKM."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.errors import InputError, format_option, suggest_name
from mbench.core.text import quote_name, quote_names
from mbench.io.inference.column_roles import find_name, normalize_name
from mbench.io.inference.partial_ids import find_tokens
from mbench.io.inference.sample_sheet import SampleSheet
from mbench.io.table import SAMPLE, Table, drop_nan, make_unique
from mbench.io.values import is_unique

type Measures = dict[str, dict[str, int]]
"""The row of each sample id, for each affix that names a measure."""

PLAIN = "plain"  # The name of the measure that has no affix.
MAX_MEASURES, MAX_CANDIDATES, MAX_AFFIX_TOKENS = 20, 6, 5
MIN_GENES, MAX_GENES, MAX_COMPARED_SAMPLES = 20, 1000, 12
_QUALIFIER = r"((avg|mean|median|raw|log2?|norm|normali[sz]ed|deseq2?|edger|tmm|scaled)_?)?"
# The known measures, best first. Counts come before the values that are derived from them.
_QUANTITIES = (
    r"(raw|read|expected|est|gene)?_?counts?|(num_?)?reads|raw|unstranded",
    r"lfq(_intensity)?",
    rf"{_QUALIFIER}(signal|intensity|abundance|expression|expr|value|beta)|ibaq",
    PLAIN,
    rf"{_QUALIFIER}(tpm|[fr]pkm(_uq)?|cpm|rpm|tmm|vst|rlog|rma|log2?|norm|normali[sz]ed|scaled)"
    r"(_?(counts?|values?))?",
)
_QUALITY = (
    r"(\w+_)?(p_?val(ue)?|detection|call|flags?|std_?err|st_?dev|n_?beads|n_?arrays|peptides"
    r"|coverage|ms_ms_count|length)(_\w*)?"
)
_REPLICATE = re.compile(r"rep|dup|tech|run|again|redo|copy", re.IGNORECASE)
_PATTERNS = [re.compile(pattern) for pattern in (*_QUANTITIES, _QUALITY)]


def select_measure(
    table: Table, sample_sheet: SampleSheet | None, layer: str | None, is_optional: bool
) -> Table:
    """Keep the measure that `layer` names, or that the sample sheet lists, or else the best one.

    Unless `is_optional`, a `layer` for a table with a single measure raises `InputError`.
    """
    samples = table.samples or [name or "" for name in table.annotations.get(SAMPLE, ())]
    candidates = _iter_candidates(make_unique(samples)) if len(table.genes) >= MIN_GENES else ()
    if (measures := next((m for m in candidates if _are_measures(table, m)), None)) is None:
        if layer is None or is_optional:
            return table
        message = f"{format_option('layer')} applies only to AnnData, R objects, and tables with "
        message += "several measures for each sample."
        raise InputError(message, parameter="layer", value=layer, hint="Omit it.")
    names = {affix: [samples[row] for row in rows.values()] for affix, rows in measures.items()}
    listed = dict.fromkeys(measures, 0)
    if sample_sheet and sample_sheet.has_ids:
        listed = {affix: sample_sheet.count_matches(names[affix]) for affix in measures}
    if layer is None:
        kinds = {affix: _get_value_kind(table, measures[affix]) for affix in measures}
        choice = min(measures, key=lambda affix: (-listed[affix], _rank(affix), kinds[affix]))
    elif (match := find_name(layer, measures)) is None:
        message = f"{format_option('layer')}: there is no measure {quote_name(layer)}."
        raise InputError(
            message, parameter="layer", value=layer, hint=suggest_name(layer, measures)
        )
    else:
        choice = match
    others = quote_names(affix for affix in measures if affix != choice)
    note = f"Each sample has several measures. Read {quote_name(choice)}; --layer selects {others}."
    ids = names[choice] if listed[choice] else list(measures[choice])
    # A header that repeats once per measure was taken for classes or repeated ids.
    annotations = {k: v for k, v in table.annotations.items() if list(v) != list(samples)}
    table = replace(table, annotations=annotations).take_samples(
        np.array(list(measures[choice].values()))
    )
    return replace(table, samples=ids).add_notes(note)


def _iter_candidates(names: Sequence[str]) -> Iterator[Measures]:
    """Yield the sets of affixes that the same ids have, those that explain the most names first."""
    rows = {name: row for row, name in enumerate(names)}
    splits: dict[tuple[str, str], dict[str, int]] = {}
    for name, row in rows.items():
        for side, affix, id_ in _iter_splits(name):
            splits.setdefault((side, id_), {PLAIN: rows[id_]} if id_ in rows else {})[affix] = row
    groups: dict[tuple[str, frozenset[str]], int] = {}
    for (side, _), affixes in splits.items():
        if 2 <= len(affixes) <= MAX_MEASURES:
            key = (side, frozenset(affixes))
            groups[key] = groups.get(key, 0) + len(affixes)
    ranked = sorted(groups, key=lambda key: (-groups[key], len(key[1])))
    for key in (key for key in ranked[:MAX_CANDIDATES] if 2 * groups[key] > len(names)):
        measures: Measures = {}
        for (side, id_), affixes in splits.items():
            is_member = side == key[0] and (PLAIN in affixes or PLAIN not in key[1])
            for affix in (affix for affix in affixes if is_member and affix in key[1]):
                measures.setdefault(affix, {})[id_] = affixes[affix]
        if PLAIN in measures:  # Includes the samples that lack the other measures.
            affixed = {row for a in measures if a != PLAIN for row in measures[a].values()}
            measures[PLAIN] = {name: row for name, row in rows.items() if row not in affixed}
        yield {
            a: dict(sorted(ids.items(), key=lambda item: item[1])) for a, ids in measures.items()
        }


def _iter_splits(name: str) -> Iterator[tuple[str, str, str]]:
    """Yield the position and text of each affix, and the id that remains without it."""
    tokens = find_tokens(name)
    for index in range(1, len(tokens)):
        head, tail = name[: tokens[index - 1][1]], name[tokens[index][0] :]
        if index <= MAX_AFFIX_TOKENS:
            yield "prefix", head, tail
        if len(tokens) - index <= MAX_AFFIX_TOKENS:
            yield "suffix", tail.removesuffix(")") if "(" not in tail else tail, head
        if index + 1 < len(tokens) and (word := name[slice(*tokens[index])]).isalpha():
            yield "infix", word, head + name[tokens[index][1] :]


def _are_measures(table: Table, measures: Measures) -> bool:
    """Tell measures from classes, time points and replicates, whose names have affixes too."""
    known = [affix for affix in measures if _rank(affix) < len(_PATTERNS)]
    # P1 and P1_norm may be a tumour and its normal tissue.
    if len(known) >= 2 and {affix.lower() for affix in known} != {PLAIN, "norm"}:
        return True
    first, second, *_ = measures.values()
    ids = [id_ for id_ in first if id_ in second][:MAX_COMPARED_SAMPLES]
    # In tumour_1 and normal_1, the number counts the samples of a class.
    if len(ids) < max(3, len(measures) // 2) or all(id_.isdecimal() for id_ in ids):
        return False
    kinds = [{_get_value_kind(table, {i: m[i]}) for i in ids if i in m} for m in measures.values()]
    if any(kind and kind.isdisjoint(kinds[0]) for kind in kinds):
        return True
    stems = [re.sub(r"\d+|^\w$", "", affix) for affix in measures]
    if not all(stems) or not is_unique(stems) or any(map(_REPLICATE.search, stems)):
        return False
    # One measure is an increasing function of the other if they rank the genes alike.
    blocks = (_take_block(table, [measure[id_] for id_ in ids]) for measure in (first, second))
    left, right = (block.argsort(kind="stable").argsort() for block in blocks)
    paired, unpaired = (np.square(left - other).mean() for other in (right, np.roll(right, 1, 0)))
    return bool(paired < (0.1 if set(known) - {PLAIN} else 0.01) * unpaired)


def _rank(affix: str) -> int:
    name = normalize_name(affix)
    if _PATTERNS[-1].fullmatch(name):
        return len(_PATTERNS) - 1
    return next(
        (i for i, pattern in enumerate(_PATTERNS) if pattern.fullmatch(name)), len(_PATTERNS)
    )


def _get_value_kind(table: Table, rows: dict[str, int]) -> int:
    """Classify values as counts (0), linear (1), logarithms (2) or probabilities (3)."""
    values = drop_nan(_take_block(table, list(rows.values())[:MAX_COMPARED_SAMPLES]))
    if not len(values := values[values != 0]) or 0 <= values.min() <= values.max() <= 1:
        return 3
    return 0 if np.mean(values == np.rint(values)) > 0.5 else 1 if values.max() > 30 else 2


def _take_block(table: Table, rows: Sequence[int]) -> Floats:
    return table.values[:, :: len(table.genes) // MAX_GENES + 1][list(rows)]
