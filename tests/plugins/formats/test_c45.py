from tables import format_rows, get_input_error, write_file


def test_missing_names_file_is_reported():
    assert get_input_error(format_rows(), "x.data").value == "x.names"


def test_invalid_declaration_is_attributed_to_the_names_file():
    write_file("x.names", "normal, tumour.\nTP53 continuous.\n")
    error = get_input_error(format_rows(), "x.data")
    assert (error.source, error.value) == ("x.names", "TP53 continuous")
    assert "line 2" in error.message
