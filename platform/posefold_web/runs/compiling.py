"""Noticing that a run's time is not all its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


@contextmanager
def compiling_times() -> Iterator[list[float]]:
    """How long kernels were compiled or loaded for, in any thread: that holds up the whole process."""
    from numba.core import event

    starts: list[float] = []
    seconds: list[float] = []

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            starts.append(perf_counter())

        def on_end(self, _: event.Event) -> None:
            seconds.append(perf_counter() - (starts.pop() if starts else began))

    began = perf_counter()
    with event.install_listener("numba:compiler_lock", Listener()):
        yield seconds
