"""Names for the array types in signatures, and a type check for data frames."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]


def is_data_frame(value: object) -> bool:
    """Return whether `value` is a pandas data frame, without importing pandas, which is slow."""
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))
