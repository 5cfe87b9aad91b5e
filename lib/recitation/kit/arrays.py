"""Names for arrays that say how many axes a signature expects."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Vector: TypeAlias = NDArray[Any]
Matrix: TypeAlias = NDArray[Any]
Array: TypeAlias = NDArray[Any]
