"""The posefold command, which at its end prints the seconds that it spent in the Python API's functions."""

import atexit
import os
import time

from posefold.cli.main import main

# As the command does, before it loads these libraries.
os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
spent = []


def timed(function):
    def call(*args, **options):
        started = time.perf_counter()
        result = function(*args, **options)
        spent.append(time.perf_counter() - started)
        return result

    return call


if __name__ == "__main__":
    from posefold import api

    for name in ("track", "export", "calibrate"):
        setattr(api, name, timed(getattr(api, name)))
    atexit.register(lambda: print(f"{sum(spent):.2f}"))
    main()
