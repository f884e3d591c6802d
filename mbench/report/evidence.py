"""Sentences about families of pairwise tests."""

from collections.abc import Iterator, Sequence

from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import get_metric
from mbench.report import formatting as fmt
from mbench.report.comparisons import describe_insufficient_power, format_test_name, select_tested
from mbench.report.formatting import format_metric, format_preprocessing
from mbench.stats.comparison import Comparison, Pair
from mbench.stats.ranking import Pipeline


def describe_evidence(
    comparisons: Sequence[Comparison], leader: Pipeline | None = None, ranked_by: str | None = None
) -> list[str]:
    """Describe in one or two sentences which pairs differ significantly."""
    tested = sorted(select_tested(comparisons), key=lambda each: not _find_name(each, leader))
    if not tested:
        reason = next((each.untested for each in comparisons), "no two pipelines share a part")
        return [f"No difference was tested: {reason}."]
    pairs = [pair for comparison in tested for pair in comparison.pairs]
    significant_count = sum(pair.better is not None for pair in pairs)
    tests = join_names((_format_test(each, ranked_by) for each in tested), conjunction="or")
    procedure = f"({tests} at 5%{', Holm-adjusted' * (len(pairs) > len(tested))})"
    if not significant_count:
        return [f"No difference is significant {procedure}.", _explain_no_significance(tested)]
    claims = list(_describe_significant(tested, leader))
    text = f"{'; '.join(claims[:2])}{', among others' * (len(claims) > 2)} {procedure}."
    if significant_count == len(pairs):
        return [text]
    return [text, f"The tests cannot distinguish {_describe_nonsignificant(tested, leader)}."]


def _format_test(comparison: Comparison, ranked_by: str | None) -> str:
    """Format the test's name, with its metric if that differs from `ranked_by`."""
    if ranked_by and comparison.metric and comparison.metric != ranked_by:
        return f"{format_test_name(comparison)} of {format_metric(get_metric(comparison.metric))}"
    return format_test_name(comparison)


def _find_name(comparison: Comparison, pipeline: Pipeline | None) -> str | None:
    """Return the name of `pipeline` in the comparison, or None if it is not included."""
    if pipeline is None:
        return None
    fixed, name = pipeline if comparison.varies == "method" else pipeline[::-1]
    return name if comparison.within in (fixed, None) and name in comparison.names else None


def _get_other_name(pair: Pair, name: str) -> str:
    return pair.b if pair.a == name else pair.a


def _format_scope(comparison: Comparison, tested: Sequence[Comparison]) -> str:
    """Format the fixed preprocessing, and the data set if `tested` covers several."""
    has_dataset = len({tuple(each.units) for each in tested}) > 1 and len(comparison.units) == 1
    steps = fmt.format_fixed_factor(comparison, tested) if comparison.varies == "method" else ""
    return steps + (f" on {comparison.units[0]}" if has_dataset else "")


def _describe_significant(tested: Sequence[Comparison], leader: Pipeline | None) -> Iterator[str]:
    for each in tested:
        losers: dict[str, list[str]] = {}
        for pair in each.pairs:
            if pair.better:
                losers.setdefault(pair.better, []).append(_get_other_name(pair, pair.better))
        first, scope = _find_name(each, leader), _format_scope(each, tested) if losers else ""
        for name in sorted(losers, key=lambda name: (name != first, -len(losers[name]))):
            if each.varies == "method":
                yield f"{name} beats {join_names(losers[name])}{scope}"
            else:
                others = join_names(map(format_preprocessing, losers[name]), conjunction="or")
                yield f"{each.within} does better {format_preprocessing(name)} than {others}{scope}"


def _describe_nonsignificant(tested: Sequence[Comparison], leader: Pipeline | None) -> str:
    """Name the leader's closest nonsignificant pairs, or else the first and a count of the rest."""
    for each in tested:
        if name := _find_name(each, leader):
            pairs = [pair for pair in each.pairs if not pair.better and name in (pair.a, pair.b)]
            pairs.sort(key=lambda pair: abs(pair.difference))
            if others := [_get_other_name(pair, name) for pair in pairs]:
                reason = f": {describe_insufficient_power(each)}" if each.needed else ""
                return _format_contrast(each, name, others, tested) + reason
    (comparison, pair), *rest = [(each, p) for each in tested for p in each.pairs if not p.better]
    suffix = f", nor {format_count(len(rest), 'other pair')}" if rest else ""
    return _format_contrast(comparison, pair.a, [pair.b], tested) + suffix


def _format_contrast(
    comparison: Comparison, name: str, others: Sequence[str], tested: Sequence[Comparison]
) -> str:
    scope, method = _format_scope(comparison, tested), comparison.within
    if comparison.varies == "method":
        return f"{name} from {join_names(others, conjunction='or')}{scope}"
    steps = join_names(map(format_preprocessing, others), conjunction="or")
    return f"{method} {format_preprocessing(name)} from {method} {steps}{scope}"


def _explain_no_significance(tested: Sequence[Comparison]) -> str:
    if all(comparison.all_tied for comparison in tested):
        return "Every pair ties everywhere."
    if underpowered := [comparison for comparison in tested if comparison.needed]:
        subject = "No test" if len(underpowered) == len(tested) else "Not every test"
        return (
            f"{subject} could reach significance: {describe_insufficient_power(underpowered[0])}."
        )
    return "The order may be chance, though that does not show them to be equal."
