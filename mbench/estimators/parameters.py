"""Validation of estimator parameters, for use in `check_parameters`."""

import math
from numbers import Integral, Real

from mbench.core.errors import InputError


def check_number(
    name: str,
    value: object,
    *,
    whole: bool = False,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
) -> None:
    """Check that the parameter `name` is a finite number within the bounds; `whole`: an integer.

    Raises
    ------
    InputError
        If `value` is not. It is a `ValueError`.
    """
    # The built-in types come first, since the abstract ones are slow to check.
    if isinstance(value, (float, int, Real)) and not isinstance(value, bool):
        number = float(value)
        if (
            math.isfinite(number)
            and (not whole or isinstance(value, (int, Integral)))
            and (above is None or number > above)
            and (at_least is None or number >= at_least)
            and (below is None or number < below)
            and (at_most is None or number <= at_most)
        ):
            return
    bounds = {"above": above, "of at least": at_least, "below": below, "at most": at_most}
    limits = " and".join(f" {phrase} {x:g}" for phrase, x in bounds.items() if x is not None)
    expected = ("an integer" if whole else "a number") + limits
    raise InputError(f"{name} must be {expected}; got {value!r}.", parameter=name, value=value)


def check_choice(name: str, value: object, *choices: str | bool) -> None:
    """Check that the parameter `name` is one of `choices`.

    Raises
    ------
    InputError
        If `value` is not. It is a `ValueError`.
    """
    if value not in choices:
        expected = " or ".join(str(choice).lower() for choice in choices)
        raise InputError(f"{name} must be {expected}; got {value!r}.", parameter=name, value=value)
