import pytest

from run_builder import RunBuilder


@pytest.fixture
def run():
    return RunBuilder()
