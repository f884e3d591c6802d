"""The cancer data sets, and reproductions of the two papers that use them."""

from collections.abc import Mapping
from pathlib import Path

import mbench

PACKAGE_DIRECTORY = Path(__file__).parent


@mbench.hookimpl
def mbench_datasets() -> Mapping[str, object]:
    # A wheel has the catalog inside this package; an editable install, at the checkout's root.
    catalog = PACKAGE_DIRECTORY / "datasets.toml"
    if not catalog.is_file():
        catalog = PACKAGE_DIRECTORY.parents[1] / "datasets.toml"
    return mbench.read_catalog(catalog, directory=PACKAGE_DIRECTORY / "demo", curated=True)


@mbench.hookimpl
def mbench_commands() -> Mapping[str, str]:
    return {"reproduce": "mbench_cancer.reproduce:reproduce"}
