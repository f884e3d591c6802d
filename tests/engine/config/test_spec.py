import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbench import InputError
from mbench.config.spec import Spec, format_spec, parse_chain

values = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("ab ,/+=:(", max_size=6)
    | st.tuples(st.integers(), st.integers())
)


@given(st.dictionaries(st.sampled_from(["k", "C", "max_depth"]), values))
def test_settings_come_back_from_their_spec(settings):
    text = format_spec("step", settings)
    assert [next(spec.iter_settings()) for spec in parse_chain(f"{text}+{text}")] == [settings] * 2


def test_a_grid_lists_its_settings_in_the_order_typed():
    assert list(Spec.parse("svm: C=1e+2/0.5, kernel=rbf").iter_settings()) == [
        {"C": 100.0, "kernel": "rbf"},
        {"C": 0.5, "kernel": "rbf"},
    ]
    assert parse_chain("none") == []


@pytest.mark.parametrize("text", ["", "c45,svm", "c45 svm", "svm:C", "svm:C=1/", "svm:C=1,C=2"])
def test_a_bad_spec_is_refused(text):
    with pytest.raises(InputError):
        Spec.parse(text)
