import numpy as np

import mbench
from format_writers import write_formats
from tables import GENES, LABELS, assert_expected_dataset, make_frame, write_all_formats


def test_every_format_and_orientation_gives_the_same_data_and_predictions():
    expected = None
    for name, (source, options) in (
        write_all_formats() | write_formats(make_frame(), LABELS)
    ).items():
        data = mbench.load(source, **options)
        lacks_gene_names = name.endswith((".mat", "arrays"))
        assert_expected_dataset(data, list("123456") if lacks_gene_names else GENES)
        assert list(data.classes) == ["normal", "tumour"], name
        results = mbench.compare(
            [source],
            methods=["c45", "random-forest:n_estimators=5"],
            preprocess="none",
            protocol="cv:folds=3,repeats=1",
            jobs=1,
            **options,
        )
        predictions = results.predictions.drop(columns=["dataset", "sample"]).to_numpy()
        expected = predictions if expected is None else expected
        assert len(predictions) == 24
        np.testing.assert_array_equal(predictions, expected, err_msg=name)
