"""Array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Loops that keep to single precision throughout work on eight values at a time.
single: Any = np.float32
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile to cached machine code that lets other threads run. Kernels must not be given NaN."""
    return _compiled(function)


def inner_kernel(function: Function) -> Function:
    """A kernel for other kernels' loops, which makes no arrays.

    It is inlined and counts no references to its arguments; the counting can cost more than the work.
    """
    return _compiled(function, forceinline=True, _nrt=False)


def start_numba() -> None:
    """What a process's first kernel would do, in a quarter of a second. It is start-up, and no stage's own time."""
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()


def _compiled(function: Function, **options: Any) -> Function:
    from numba import njit  # slow to import, and most modules that want Array need no kernel

    return cast(Function, njit(cache=True, nogil=True, fastmath=True, error_model="numpy", **options)(function))
