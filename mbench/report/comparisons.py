"""Tables of pairwise tests, across data sets and within one."""

from collections.abc import Callable, Iterator, Sequence

from mbench import document as doc
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.run_record import DatasetInfo
from mbench.report import formatting as fmt
from mbench.stats.comparison import ALPHA, TEST_TITLES, Comparison, Pair

ALTERNATIVES = {
    "two-sided": "two-sided",
    "greater": "one-sided, for A being better",
    "less": "one-sided, for A being worse",
}


def select_tested(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.pairs]


def format_test_name(comparison: Comparison) -> str:
    """Format the name of the deciding test for use inside a sentence."""
    name = TEST_TITLES[comparison.test or ""].replace("Corrected", "corrected")
    prefix = "" if comparison.alternative == "two-sided" else "one-sided "
    return f"{prefix}{name.replace('Weighted', 'class-weighted')} test"


def _format_varied_factor(comparison: Comparison) -> str:
    return "Method" if comparison.varies == "method" else "Preprocessing"


def format_title(comparison: Comparison) -> str:
    return f"{_format_varied_factor(comparison)}s{fmt.format_fixed_factor(comparison)}"


def format_p_value(p: float) -> str:
    return f"p = {doc.p_value(p)}".replace("= <", "< ")


def describe_insufficient_power(comparison: Comparison) -> str:
    pairs, dataset_count = comparison.pairs, len(comparison.units)
    return (
        f"testing {format_count(len(pairs), 'pair') if pairs[1:] else 'a pair'} of "
        f"{_format_varied_factor(comparison).lower()}s takes at least {comparison.needed} "
        f"unrelated data sets, and there {'is' if dataset_count == 1 else 'are'} {dataset_count}"
    )


def build_multi_dataset_section(comparisons: Sequence[Comparison]) -> list[doc.Block]:
    """Build the section of tests across data sets, for a run or a score table."""
    groups = [[each] for each in comparisons if each.varies == "method"]
    if steps := [each for each in comparisons if each.varies != "method"]:
        groups.append(steps)
    blocks: list[doc.Block] = []
    if len(groups) > 1 and (tested := select_tested(comparisons)):
        blocks.append(doc.Paragraph(_format_legend(tested, "data sets")))
    for group in groups:
        if len(groups) > 1:
            title = format_title(group[0]) if len(group) == 1 else "Preprocessings, for each method"
            blocks.append(doc.Heading(title, 3))
        blocks += _build_remarks(group, _iter_remarks)
        blocks += _build_rank_table(group[0]) if len(group) == 1 else []
        blocks += _build_pair_table(group, "data sets", with_legend=len(groups) == 1)
    return blocks


def build_single_dataset_section(tests: Sequence[Comparison], info: DatasetInfo) -> list[doc.Block]:
    # Folds share training samples, so only a holdout has independent wins and losses.
    units = "test samples" if info.groups is None else "test groups"
    table = _build_pair_table(tests, units if info.protocol.is_holdout else None)
    return [*_build_remarks(tests, _iter_omissions), *table]


def _build_remarks(
    comparisons: Sequence[Comparison], iter_texts: Callable[[Comparison], Iterator[str]]
) -> list[doc.Block]:
    """List each distinct remark once, with its scope unless it applies to all comparisons."""
    scopes: dict[str, list[str]] = {}
    for each in comparisons:
        for text in iter_texts(each):
            scopes.setdefault(text, []).append(fmt.format_fixed_factor(each, comparisons).strip())
    items = [
        f"{text}." if len(scope) == len(comparisons) else f"{text} ({join_names(scope)})."
        for text, scope in scopes.items()
    ]
    return [doc.Bullets(items)] if items else []


def _iter_omissions(comparison: Comparison) -> Iterator[str]:
    if comparison.untested:
        yield f"Not tested: {comparison.untested}"
    for name, reason in comparison.left_out.items():
        yield f"{name} is left out: {reason.rstrip('.')}"


def _iter_remarks(comparison: Comparison) -> Iterator[str]:
    yield from _iter_omissions(comparison)
    if comparison.needed:
        text = f"No result could pass Holm's test at 5%: {describe_insufficient_power(comparison)}"
        if len(comparison.pairs) > 1 and comparison.varies == "method" and not comparison.reference:
            text += ". With --reference METHOD it takes fewer"
        yield text
    if comparison.all_tied:
        yield "Every pair ties on every data set"
    if test := comparison.friedman:
        caveat = ", but counts only if Friedman's test finds a difference"
        yield (
            f"Friedman's test: chi-squared = {test.statistic:.2f}, {test.df} degrees of freedom, "
            f"{format_p_value(test.p)}. Nemenyi's critical difference in mean rank is "
            f"{test.critical_difference:.2f}{'' if test.p <= ALPHA else caveat}"
        )


def _build_rank_table(comparison: Comparison) -> list[doc.Block]:
    rows = [
        [name, _format_value(comparison, comparison.means[name]), doc.decimal(rank)]
        for name, rank in sorted(comparison.mean_ranks.items(), key=lambda item: item[1])
    ]
    columns = [_format_varied_factor(comparison), "Mean", "Mean rank"]
    return [doc.Table(columns, rows)] if rows else []


def _format_value(comparison: Comparison, value: float, is_difference: bool = False) -> str:
    if comparison.metric:
        format_value = fmt.format_difference if is_difference else fmt.format_score
        return format_value(get_metric(comparison.metric), value)
    # The unit of a score table is unknown, so the precision follows the magnitude.
    digits = 2 if max(map(abs, comparison.means.values())) > 2 else 4
    return doc.decimal(value, digits, "+" * is_difference)


def _build_pair_table(
    comparisons: Sequence[Comparison], units: str | None, with_legend: bool = True
) -> list[doc.Block]:
    """Build one table of comparisons with the same tests. Wins and losses count `units`."""
    if not (tested := select_tested(comparisons)):
        return []
    prefixes = [f"{TEST_TITLES[test]} " for test in tested[0].pairs[0].tests]
    has_factor, has_counts = len(comparisons) > 1, units is not None
    columns = [
        *["Held fixed"] * has_factor,
        "A",
        "B",
        "A - B",
        "95% interval",
        *["W/T/L"] * has_counts,
    ]
    for prefix in prefixes if len(prefixes) > 1 else [""]:
        columns += [f"{prefix}p", f"{prefix}Holm p"]
    rows = [
        [*[each.within or ""] * has_factor, *_build_pair_row(each, pair, has_counts)]
        for each in tested
        for pair in each.pairs
    ]
    note = _format_legend(tested, units) if with_legend else ""
    return [doc.Table(columns, rows, note=note, keys=2 + has_factor)]


def _format_legend(tested: Sequence[Comparison], units: str | None) -> str:
    first, text = tested[0], ""
    if first.metric:
        metric = get_metric(first.metric)
        unit = ", in points" if metric.is_percentage else ""
        text += f"A - B is the difference in {fmt.format_metric(metric)}{unit}. "
    if units:
        text += f"W/T/L counts the {units} on which A wins, ties and loses. "
    family = " that share a preprocessing or a method" if len(tested) > 1 else ""
    return text + (
        f"Tests are {ALTERNATIVES[first.alternative]}, and Holm p is adjusted over the "
        f"pairs{family}. A star marks the better of a pair by the {format_test_name(first)}, "
        f"if Holm p is at most {ALPHA}."
    )


def _build_pair_row(comparison: Comparison, pair: Pair, has_counts: bool) -> list[doc.Text]:
    row: list[doc.Text] = [
        doc.strong(f"{name} *") if name == pair.better else name for name in (pair.a, pair.b)
    ]
    row.append(_format_value(comparison, pair.difference, is_difference=True))
    bounds = (_format_value(comparison, x, True) for x in (pair.low, pair.high) if x is not None)
    row.append(" to ".join(bounds) or doc.GAP)
    row += [f"{pair.wins}/{pair.ties}/{pair.losses}"] * has_counts
    for test in pair.tests.values():
        holm = doc.p_value(test.holm)
        row += [doc.p_value(test.p), doc.strong(holm) if test.holm <= ALPHA else holm]
    return row
