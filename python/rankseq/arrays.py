"""Short names for the types of arrays. A module that must start without NumPy imports them under TYPE_CHECKING."""

from typing import TypeAlias

import numpy
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[numpy.float64]
Floats32: TypeAlias = NDArray[numpy.float32]
#: Of either precision.
Reals: TypeAlias = NDArray[numpy.floating]
#: Positions in another array, and counts.
Indices: TypeAlias = NDArray[numpy.int64]
#: Of any width.
Integers: TypeAlias = NDArray[numpy.integer]
#: Integers or floats.
Numbers: TypeAlias = NDArray[numpy.integer | numpy.floating]
Booleans: TypeAlias = NDArray[numpy.bool_]
Bytes: TypeAlias = NDArray[numpy.uint8]
SignedBytes: TypeAlias = NDArray[numpy.int8]
#: Names, labels and other Python objects.
Objects: TypeAlias = NDArray[numpy.object_]
#: Of any type, for code that only stores or reorders it.
Values: TypeAlias = NDArray[numpy.generic]
