import pytest

import mbench


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        (2.5, {"whole": True, "at_least": 1}, "an integer of at least 1; got 2.5"),
        (0, {"above": 0, "at_most": 1}, "a number above 0 and at most 1; got 0"),
    ],
)
def test_check_number_names_parameter_bounds_and_value(value, options, expected):
    with pytest.raises(mbench.InputError) as raised:
        mbench.check_number("k", value, **options)
    assert str(raised.value) == f"k must be {expected}."


def test_check_choice_lists_choices_in_spec_syntax():
    with pytest.raises(mbench.InputError, match="true or false; got 'yes'"):
        mbench.check_choice("per_level", "yes", True, False)
