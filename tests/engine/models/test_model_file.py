import json
import os
import pickle
import pkgutil
import re
import zipfile

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

import mbench
from mbench.storage import model_file
from mbench.storage.model_codec import TYPES
from mbench.storage.model_signature import MANIFEST
from saved_models import DIRECTORY, make_frame, write_models

CURRENT = DIRECTORY / f"format{model_file.FORMAT}"
SAVED = sorted(DIRECTORY.glob("*/*.mbench"))


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def get_load_error(path, **options):
    with pytest.raises(mbench.InputError) as error:
        mbench.load_model(path, **options)
    assert error.value.source == str(path)
    return error.value


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_saved_model_keeps_its_predictions(path):
    predicted, probabilities = json.loads((path.parent / "expected.json").read_text())[path.stem]
    model, samples = mbench.load_model(path), path.parent / "samples.csv"
    assert model.predict(samples).tolist() == predicted
    np.testing.assert_allclose(model.predict_proba(samples), probabilities, atol=1e-8)
    assert "Expected performance" in model.render()


def test_schema_covers_the_built_in_estimators_and_the_saved_models_cover_the_schema():
    registry = mbench.Registry()
    builtin = {
        entry.load()
        for kind in ("classifiers", "preprocessors")
        for [entry] in registry.entries[kind].values()
        if entry.package == "microarray-bench"
    }
    assert builtin <= {pkgutil.resolve_name(stored.path) for stored in TYPES.values()}
    text = b"".join(read_members(path)[MANIFEST] for path in SAVED).decode()
    assert set(re.findall(r'"type": "([\w-]+)"', text)) == set(TYPES)


def test_current_code_writes_every_type_as_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_models(tmp_path / "models")
    for path in (tmp_path / "models").glob("*.mbench"):
        assert not [name for name in read_members(path) if name.endswith(".skops")]
        assert mbench.load_model(path).predict(tmp_path / "models/samples.csv").shape == (6,)


def test_renamed_attribute_keeps_its_stored_name(monkeypatch):
    attributes = TYPES["dlda"].attributes | {"centroids_": "means_"}
    monkeypatch.setitem(TYPES, "dlda", TYPES["dlda"]._replace(attributes=attributes))
    [estimator] = mbench.load_model(CURRENT / "dlda.mbench").predictor_.list_estimators()
    assert estimator.means_.shape == (3, 12)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("svm", False), ("ridge", False), ("ensemble", False), ("knn", True), ("libsvm", True)],
)
def test_card_says_whether_the_file_holds_samples(fit, tmp_path, method, expected):
    model = fit(make_frame(40, 500), method=method)
    model.save(tmp_path / "m")
    largest = max(len(content) for content in list(read_members(tmp_path / "m").values())[1:])
    assert model.card_.holds_samples is expected
    assert (largest >= 20 * 500 * 8) is expected


def test_truncated_file(tmp_path):
    content = (CURRENT / "svm.mbench").read_bytes()
    for length in (0, 10, 100, len(content) // 2, len(content) - 1):
        (tmp_path / "m").write_bytes(content[:length])
        error = get_load_error(tmp_path / "m")
        assert ("truncated" if length > 50 else "not an mbench model") in error.message


def test_flipped_byte_is_an_error_or_harmless(tmp_path):
    content, samples = (CURRENT / "c45.mbench").read_bytes(), CURRENT / "samples.csv"
    expected, error_count = mbench.load_model(CURRENT / "c45.mbench").predict_proba(samples), 0
    for index in np.random.default_rng(0).integers(len(content), size=40):
        damaged = bytearray(content)
        damaged[index] ^= 0x55
        (tmp_path / "m").write_bytes(damaged)
        try:
            model = mbench.load_model(tmp_path / "m")
        except mbench.InputError:
            error_count += 1
        else:
            assert (model.predict_proba(samples) == expected).all()
    assert error_count > 10


def test_files_of_other_formats(tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps(LogisticRegression()))
    write_members(tmp_path / "zip", {"data.csv": "a,b"})
    for name in ("pickle", "zip", "absent", "."):
        assert get_load_error(tmp_path / name).parameter == "model"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"format": 1', '"format": 99', "Upgrade"),
        ('"type": "c45"', '"type": "collections:Counter"', "damaged"),
        ('"confidence"', '"classify"', "damaged"),
        ('"<f8"', '"|O8"', "damaged"),
        ('"n_features_in_": 12', '"n_features_in_": 0', "damaged"),
    ],
)
def test_edited_manifest(tmp_path, old, new, expected):
    members = read_members(DIRECTORY / "format1/c45.mbench")
    members[MANIFEST] = members[MANIFEST].decode().replace(old, new)
    write_members(tmp_path / "m", members)
    assert expected in str(get_load_error(tmp_path / "m"))


def test_size_limit(monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTES", 1000)
    assert get_load_error(CURRENT / "svm.mbench").value > 1000


def test_existing_file_survives_without_force_and_after_a_failed_write(fit, tmp_path, monkeypatch):
    (path := tmp_path / "m.mbench").write_bytes(b"old")
    with pytest.raises(mbench.InputError) as error:
        fit().save(path)
    assert error.value.parameter == "force"

    def fail_write(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", fail_write)
    with pytest.raises(OSError, match="No space"):
        fit().save(path, force=True)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_third_party_types_need_consent_and_the_card_does_not(fit_directly, tmp_path):
    model, new = fit_directly(LogisticRegression(), SelectKBest(k=5)), make_frame(9, 40)
    model.save(path := tmp_path / "m")
    assert model_file.read_card(path).holds_samples is None
    error = get_load_error(path)
    assert error.parameter == "trust"
    assert [name.rpartition(".")[2] for name in error.value] == ["f_classif"]
    loaded = mbench.load_model(path, trust=error.value)
    assert (loaded.predict_proba(new) == model.predict_proba(new)).all()


def test_estimator_that_cannot_be_loaded_is_not_saved(fit_directly, tmp_path):
    model = fit_directly("dlda", FunctionTransformer(lambda X: X + 1))
    with pytest.raises(mbench.InputError):
        model.save(tmp_path / "m")
    assert not list(tmp_path.iterdir())
