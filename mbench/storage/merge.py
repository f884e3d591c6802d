"""Merges runs that have the same data and splits."""

from dataclasses import replace

from mbench.core.records import BASELINES, Key
from mbench.evaluation.run_record import DatasetInfo, RunRecord
from mbench.storage.compatibility import check_same_design, iter_changed_components


def merge_runs(first: RunRecord, second: RunRecord) -> RunRecord:
    """Return one run with the pipelines of both. Where both have a fit, the first's counts."""
    check_same_design(first, second)
    check_same_design(second, first)
    for _, error in iter_changed_components(first, second):
        raise error
    # A pipeline that two versions of mbench ran comes whole from one of them.
    upgraded = {key for key, code in first.code.items() if second.code.get(key, code) != code}
    replaced = {key for key in upgraded if first.pipeline_predictions[key].failure}
    fits = {fit.id: fit for fit in second.fits if fit.key not in upgraded - replaced}
    fits |= {
        fit.id: fit
        for fit in first.fits
        if fit.key not in replaced and (not fit.error or fit.id not in fits)
    }
    combined, studies = combine_plans(first, second), (first.study, second.study)
    datasets = {
        name: replace(info, positive=first.datasets.get(name, info).positive or info.positive)
        for name, info in combined.datasets.items()
    }
    study = replace(
        first.study,
        methods=combined.study.methods,
        preprocess=combined.study.preprocess,
        learning_curve=any(each.learning_curve for each in studies),
        show_leak=any(each.show_leak for each in studies),
        permutations=min((each.permutations for each in studies if each.permutations), default=0),
        plugin=tuple(dict.fromkeys(file for each in studies for file in each.plugin)),
    )
    code = {**second.code, **{k: v for k, v in first.code.items() if k not in replaced}}
    kept = [fit for fit in fits.values() if fit.permutation <= study.permutations]
    return replace(combined, study=study, datasets=datasets, fits=kept, code=code)


def combine_plans(old: RunRecord, new: RunRecord) -> RunRecord:
    """Return both runs' pipelines under the newer study, ordered as in one run, without fits."""
    keys = list(dict.fromkeys((*old.keys, *new.keys)))
    names = [*new.datasets] if old.unavailable else []
    names = list(dict.fromkeys((*names, *old.datasets, *new.datasets)))
    dataset_order = {name: index for index, name in enumerate(names)}
    chains = list(dict.fromkeys(key.preprocess for key in keys if key.method not in BASELINES))

    def get_position(key: Key) -> tuple[int, int, bool]:
        chain = len(chains) if key.method in BASELINES else chains.index(key.preprocess)
        return dataset_order[key.dataset], chain, key.leaky

    datasets = {
        name: _combine_infos([run.datasets[name] for run in (old, new) if name in run.datasets])
        for name in names
    }
    unavailable = {k: v for k, v in new.unavailable.items() if k not in datasets}
    study = replace(
        new.study,
        methods={**old.study.methods, **new.study.methods},
        preprocess={**old.study.preprocess, **new.study.preprocess},
    )
    versions = dict(old.versions)
    for name, version in new.versions.items():
        both = f"{versions.get(name, version)} and {version}".split(" and ")
        versions[name] = " and ".join(dict.fromkeys(both))
    tuned, citations = {**old.tuned, **new.tuned}, {**old.citations, **new.citations}
    return RunRecord(
        study,
        datasets,
        sorted(keys, key=get_position),
        [],
        tuned,
        versions,
        {},
        citations,
        unavailable,
    )


def _combine_infos(infos: list[DatasetInfo]) -> DatasetInfo:
    preprocess = list(dict.fromkeys(label for info in infos for label in info.preprocess))
    variants = list(dict.fromkeys(variant for info in infos for variant in info.variants))
    return replace(infos[-1], preprocess=preprocess, variants=variants)
