"""A subcommand. Typer makes its arguments and help from the signature and the docstring."""

import mbench


def classes(data: str) -> None:
    """Count the samples of each class."""
    dataset = mbench.load(data)
    for code, name in enumerate(dataset.classes):
        print(f"{name}: {(dataset.y == code).sum()}")
