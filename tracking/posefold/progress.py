from collections.abc import Callable

# Called often with the frames done and the frames expected. Raise from it to cancel the work.
Progress = Callable[[int, int], None]


def ignore_progress(done: int, total: int) -> None:
    pass
