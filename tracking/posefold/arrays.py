"""Array types, and the one way that kernels are compiled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Size = tuple[int, int]  # width, height
# Loops that keep to single precision throughout work on eight values at a time.
single: Any = np.float32


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile to cached machine code that lets other threads run. Kernels must not be given NaN."""
    return _compiled(function)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel for other kernels' loops, which makes no arrays.

    It is inlined and counts no references to its arguments; the counting can cost more than the work.
    """
    return _compiled(function, forceinline=True, _nrt=False)


def start_numba() -> None:
    """What a process's first kernel would do, in a quarter of a second. It is start-up, and no stage's own time."""
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()


@contextmanager
def on_compiling(tell: Callable[[], None]) -> Iterator[None]:
    """Calls `tell` whenever this thread has a kernel to compile that is not in the cache."""
    from numba.core import event

    thread = threading.get_ident()

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if threading.get_ident() == thread:
                tell()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def _compiled[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    from numba import njit  # slow to import, and most modules that want Array need no kernel

    compiled = njit(nogil=True, fastmath=True, error_model="numpy", **options)(function)
    # The cache is beside the source, or else in the user's own. Where neither can be written, each process compiles.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
