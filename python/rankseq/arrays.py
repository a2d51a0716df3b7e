"""Short names for the types of arrays."""

from typing import Any, TypeAlias

import numpy
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[numpy.float64]
Indices: TypeAlias = NDArray[numpy.int64]
