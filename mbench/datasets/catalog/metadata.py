"""What a catalog states about a data set, readable without loading it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

CHOICES = {
    "task": ("diagnosis", "subtype", "outcome", "response", "other"),
    "platform": ("array", "rnaseq", "mass-spec", "other"),
    "scale": ("counts", "linear", "log", "log-ratio", "scaled"),
}


@dataclass(frozen=True)
class Metadata:
    """The descriptive keys of a `[datasets.NAME]` table. An omitted key is None.

    Attributes
    ----------
    task, platform, scale : str or None
        One of `CHOICES` each.
    shape : tuple of int, or None
        The sample count and the gene count.
    classes : mapping of str to int, or None
        The sample count of each class.
    licence, accession : str or None
        The licence of the files' source, and the study's id in a public archive.
    """

    task: str | None
    platform: str | None
    scale: str | None
    shape: tuple[int, int] | None
    classes: Mapping[str, int] | None
    licence: str | None
    accession: str | None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        sizes = options.get("class_sizes")
        return cls(
            shape=tuple(options["shape"]) if "shape" in options else None,
            classes=dict(zip(options["classes"], sizes, strict=True)) if sizes else None,
            **{key: options.get(key) for key in (*CHOICES, "licence", "accession")},
        )

    def format_fields(self) -> dict[str, str]:
        """Return the text of each key that is set, by its title."""
        fields = {
            "Task": self.task,
            "Platform": self.platform,
            "Scale": self.scale,
            "Shape": self.shape and "{:,} samples x {:,} genes".format(*self.shape),
            "Classes": ", ".join(f"{name} {size}" for name, size in (self.classes or {}).items()),
            "Licence": self.licence,
            "Accession": self.accession,
        }
        return {title: text for title, text in fields.items() if text}
