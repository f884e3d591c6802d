"""The opening sentences of a report: what leads, and how sure that is."""

from collections.abc import Iterator, Sequence

from mbench.core.records import BASELINES, BATCH_BASELINE
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import get_metric
from mbench.report import formatting as fmt
from mbench.report.comparisons import format_test_name, select_tested
from mbench.report.evidence import describe_evidence
from mbench.report.formatting import format_metric, format_score
from mbench.report.standings import describe_no_test, describe_partial, format_gap, join_others
from mbench.stats.analysis import Analysis
from mbench.stats.ranking import Pipeline
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.stats.standing import Standing


def summarize_run(analysis: ScoreAnalysis) -> list[str]:
    """Summarize a run in a few sentences."""
    partial = [s for s in analysis.partial_standings if s.pipeline.method not in BASELINES]
    closing = [describe_partial(analysis, each) for each in partial[:1] if each.contrasts]
    if (leader := analysis.leader) is None:
        metric = format_metric(get_metric(analysis.metric))
        reasons = (text for each in analysis.ranking.unranked.values() for text in each.values())
        reason = next(reasons, next(iter(analysis.unavailable.values()), "nothing was run"))
        return [
            f"Nothing is ranked, since every pipeline lacks its {metric} somewhere.",
            f"The first reason: {reason.rstrip('.')}.",
            *closing,
        ]
    sentences = [
        _describe_leader(analysis, leader),
        *_describe_correction(analysis),
        *_describe_tests(analysis, leader),
        *closing,
    ]
    for sentence, is_threat in _describe_batch_baseline(analysis):
        sentences.insert(0 if is_threat else len(sentences), sentence)
    return sentences


def _describe_batch_baseline(analysis: ScoreAnalysis) -> Iterator[tuple[str, bool]]:
    """Yield the sentence, if the baseline ran, and whether the batch may explain the scores."""
    baseline, metric = Pipeline(fmt.NO_STEPS, BATCH_BASELINE), get_metric(analysis.metric)
    ranking = analysis.ranking
    others = [each.pipeline for each in ranking.entries if each.pipeline.method not in BASELINES]
    missing = ranking.unranked.get(baseline, ())
    if (
        baseline not in analysis.pipeline_keys
        or not others
        or len(missing) == len(ranking.datasets)
    ):
        return
    standing = analysis.compute_standing(baseline, others)
    contrast = next(each for each in standing.contrasts if each.other == others[0])
    score = format_score(metric, standing.score - contrast.difference, "%")
    subject = f"The best pipeline, {fmt.format_pipeline(contrast.other, fmt.has_steps(analysis))},"
    columns = join_names(
        filter(None, (analysis.datasets[n].batch_column for n in standing.datasets))
    )
    batch = f"the batch, {columns}," if columns.lower() not in ("", "batch") else "the batch"
    target = (
        f"a baseline that sees only {batch} and no gene ({score} against "
        f"{format_score(metric, standing.score, '%')} {format_metric(metric)}"
        + (f" on {join_names(standing.datasets, 3)})" if missing else ")")
    )
    keys = (analysis.pipeline_keys[baseline][name] for name in standing.datasets)
    is_informative = any(fmt.is_above_chance(metric, analysis.scores[key]) for key in keys)
    is_ahead = metric.sign * contrast.difference < 0
    if not is_informative and not _is_confounded(analysis, standing.datasets):
        score = format_score(metric, standing.score, "%")
        text = f"A baseline that sees only {batch} is not clearly above chance"
        yield f"{text} ({score} {format_metric(metric)}).", False
    elif contrast.outcome < 0:
        yield f"{subject} is significantly better than {target}.", True
    elif is_informative:
        verb = "is not clearly better" if is_ahead else "is no better"
        text = f"{subject} {verb} than {target}"
        yield f"{text}, so its score may reflect the batch, not biology.", True
    else:
        verb = "is ahead of" if is_ahead else "is no better than"
        yield f"{subject} {verb} {target}; that baseline is not clearly above chance.", True


def _is_confounded(analysis: ScoreAnalysis, names: Sequence[str]) -> bool:
    # Deferred: it imports the file readers, which a report without batches does not need.
    from mbench.datasets.batches import MIN_BASELINE_V, compute_cramers_v
    from mbench.datasets.design import encode_levels

    if not isinstance(analysis, Analysis):
        return False
    infos = (analysis.results.datasets[name] for name in names)
    return any(
        compute_cramers_v(encode_levels(info.batches), info.y) >= MIN_BASELINE_V
        for info in infos
        if info.batches is not None
    )


def _describe_leader(analysis: ScoreAnalysis, leader: Standing) -> str:
    ranking, metric = analysis.ranking, get_metric(analysis.metric)
    explicit, scope = fmt.has_steps(analysis), fmt.format_scope(analysis)
    names = join_names((fmt.format_pipeline(s.pipeline, explicit) for s in ranking.leaders), 3)
    scores = [analysis.scores[analysis.pipeline_keys[leader.pipeline][n]] for n in leader.datasets]
    text = f"{format_score(metric, leader.score, '%')} {'mean ' * (len(scores) > 1)}"
    text += format_metric(metric)
    details = []
    if len(scores) == 1:
        details.append(f"95% interval {fmt.format_interval(metric, scores[0][metric.name])}")
    chance = float(ranking.weights @ [fmt.get_chance_level(metric, each) for each in scores])
    if has_chance := chance >= 0:
        details.append(f"chance is {format_score(metric, chance, '%')}")
    text += f" ({'; '.join(details)})" if details else ""
    is_tied, count = len(ranking.leaders) > 1, len(ranking.entries)
    if has_chance and not any(fmt.is_above_chance(metric, each) for each in scores):
        if count == 1:
            return f"{names} is not clearly better than chance {scope}, with {text}."
        verb = "have" if is_tied else "has"
        return (
            f"No pipeline is clearly better than chance {scope}: the best, {names}, {verb} {text}."
        )
    if count == 1:
        return f"{names} has {text} {scope}."
    if is_tied:
        tied = f"{len(ranking.leaders)} of {count} pipelines"
        if len(ranking.leaders) == count:
            tied = "Both pipelines" if count == 2 else f"All {count} pipelines"
        return f"{tied} tie for the lead {scope}, with {text}: {names}."
    return f"{names} is the best of {count} pipelines {scope}, with {text}."


def _describe_correction(analysis: ScoreAnalysis) -> Iterator[str]:
    if isinstance(analysis, Analysis) and (winner := analysis.winner):
        metric = get_metric(analysis.metric)
        score = format_score(metric, winner.corrected, "%")
        if score == format_score(metric, winner.score, "%"):
            yield "Correcting for the choice of the best does not change that score."
        else:
            yield f"Expect about {score} on new samples, once corrected for choosing the best."


def _describe_tests(analysis: ScoreAnalysis, leader: Standing) -> Iterator[str]:
    if not leader.contrasts:
        return
    if analysis.reference and isinstance(analysis, Analysis):
        tests = select_tested(analysis.multi_dataset_comparisons)
        if not (is_across := any(not each.needed for each in tests)):
            tests = [each for n in leader.datasets for each in analysis.compare_on_dataset(n)]
        yield from describe_evidence(tests, leader.pipeline, None if is_across else analysis.metric)
    elif leader.is_tested:
        yield _describe_outcomes(analysis, leader)
    else:
        yield f"The ranking is not tested: {describe_no_test(leader)}."
        if isinstance(analysis, Analysis) and len(leader.datasets) > 1:
            yield from _describe_single_datasets(analysis, leader)


def _describe_outcomes(analysis: ScoreAnalysis, leader: Standing) -> str:
    beaten, count, suffix = leader.select_contrasts(1), len(leader.contrasts), "."
    if (test := leader.comparison) and test.metric and test.metric != analysis.metric:
        suffix = f" ({format_test_name(test)} of {format_metric(get_metric(test.metric))})."
    subject = "The first" if len(analysis.ranking.leaders) > 1 else "It"
    rest = join_others(analysis, [each for each in leader.contrasts if each.outcome <= 0], "or")
    if not beaten:
        others = rest if count < 3 else f"any of the other {count}"
        return f"{subject} is not significantly better than {others}{suffix}"
    text = f"{subject} is significantly better than "
    if not rest:
        text += "every other pipeline, and ahead of " * (count > 1)
        gap = format_gap(analysis, beaten[0])
        return f"{text}{join_others(analysis, beaten[:1])} by {gap}{suffix}"
    text += join_others(analysis, beaten) if len(beaten) < 3 else f"{len(beaten)} of the others"
    return f"{text}, but cannot be distinguished from {rest}{suffix}"


def _describe_single_datasets(analysis: Analysis, leader: Standing) -> Iterator[str]:
    pipelines = [contrast.other for contrast in leader.contrasts]
    standings = [
        analysis.compute_standing(leader.pipeline, pipelines, True, name)
        for name in leader.datasets
    ]
    if counts := [
        f"{format_count(len(beaten), 'pipeline')} on {each.datasets[0]}"
        for each in standings
        if (beaten := each.select_contrasts(1))
    ]:
        yield f"On single data sets, the leader is significantly better than {join_names(counts)}."
    elif any(each.is_tested for each in standings):
        yield "On no single data set is the leader significantly better than another pipeline."
