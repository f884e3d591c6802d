import mbench
from tables import (
    LABELS,
    assert_expected_dataset,
    format_geo_text,
    get_input_error,
    load_content,
    make_transposed_frame,
    write_file,
)


def test_characteristics_are_grouped_by_key():
    first = [f"sex: {'fm'[i // 6]}" if i % 3 else f"tissue: {LABELS[i]}" for i in range(12)]
    second = [f"tissue: {LABELS[i]}" if i % 3 else "" for i in range(12)]
    data = load_content(format_geo_text(first, second), "GSE1_series_matrix.txt")
    assert_expected_dataset(data)
    assert data.annotations["sex"][:4] == [None, "f", "f", None]


def test_several_characteristics_in_one_field():
    cells = [f"age: {i}; tissue: {label}" for i, label in enumerate(LABELS)]
    assert_expected_dataset(load_content(format_geo_text(cells), "GSE1_series_matrix.txt"))


def test_series_without_rows_names_the_counts_file_and_provides_labels():
    message = get_input_error(format_geo_text(has_rows=False), "GSE1_series_matrix.txt.gz").message
    assert "no rows" in message
    assert "supplementary files on its GEO page: GSE1_counts.csv.gz" in message
    counts = write_file("counts.csv", make_transposed_frame())
    assert_expected_dataset(mbench.load(counts, labels="GSE1_series_matrix.txt.gz"))


def test_truncated_file_is_rejected():
    error = get_input_error(format_geo_text().rsplit("ALB", 1)[0], "GSE1_series_matrix.txt")
    assert "truncated" in error.message
