"""Dispatch to readers."""

from types import SimpleNamespace

import pytest

from mbench import InputError, Reading
from mbench.io.readers import read_file


@pytest.mark.parametrize("template", ["{}: invalid archive.", "invalid archive."])
def test_reader_error_names_the_file_once(tmp_path, template):
    def read_archive(path, reading):
        raise InputError(template.format(path))

    entry = SimpleNamespace(load=lambda: read_archive)
    registry = SimpleNamespace(list_names=lambda kind: [".npz"], get=lambda kind, name: entry)
    path = tmp_path / "x.npz"
    path.write_text("x")
    with pytest.raises(InputError) as caught:
        read_file(path, Reading(), registry)
    assert (caught.value.source, caught.value.message) == (str(path), "invalid archive.")
