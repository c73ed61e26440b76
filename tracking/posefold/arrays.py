"""Array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile to cached machine code that lets other threads run. Kernels must not be given NaN."""
    from numba import njit  # slow to import, and most modules that want Array need no kernel

    return cast(Function, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))
