"""The options that say how to read a user's data."""

from dataclasses import dataclass

from mbench.config.options import collect_options, declare_option, to_name_list, to_string


@dataclass(frozen=True)
class Reading:
    """The reading options, named as on the command line, in study files and in catalogs.

    `help(mbench.load)` describes each field.
    """

    label: str | None = declare_option(
        None, to_string, "COLUMN", "The column, row or characteristic that holds the classes."
    )
    labels: str | None = declare_option(
        None, to_string, "FILE", "A sample sheet or CLS file with the classes.", is_path=True
    )
    genes_in: str | None = declare_option(
        None, to_string, "rows|columns", "Where the genes are, if the file does not make it clear."
    )
    sheet: str | None = declare_option(None, to_string, "NAME", "The sheet of a workbook.")
    object: str | None = declare_option(None, to_string, "NAME", "The object in an R file.")
    layer: str | None = declare_option(
        None, to_string, "NAME", "An AnnData layer or raw, an R assay, or a measure such as FPKM."
    )
    classes: tuple[str, ...] = declare_option(
        (), to_name_list, "A,B", "Keep only these classes, in this order."
    )
    positive: str | None = declare_option(
        None, to_string, "CLASS", "The positive class, for sensitivity, specificity, PPV and F1."
    )
    group: str | None = declare_option(
        None, to_string, "COLUMN", "Keep each patient's samples in one fold; 'none' says not to."
    )
    batch: str | None = declare_option(
        None, to_string, "COLUMN", "Each sample's batch, for a baseline; 'none' says not to."
    )
    test: str | None = declare_option(
        None, to_string, "FILE", "An independent cohort to test on.", is_path=True
    )
    test_labels: str | None = declare_option(
        None, to_string, "FILE", "That cohort's sample sheet, if it has its own.", is_path=True
    )
    ignore: tuple[str, ...] = declare_option((), to_name_list, "A,B", "Columns, or rows, to omit.")
    keep: tuple[str, ...] = declare_option(
        (),
        to_name_list,
        "A,B",
        "Columns, or rows, to keep as genes although they look unlike them.",
    )
    covariates: tuple[str, ...] = declare_option(
        (), to_name_list, "A,B", "Clinical columns to combine with the genes, and to compare with."
    )


READING_OPTIONS = collect_options(Reading)
