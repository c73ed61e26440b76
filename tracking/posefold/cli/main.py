import gc
import os
import sys
from importlib.metadata import entry_points

import typer

from posefold.cli.benchmark import benchmark
from posefold.cli.calibrate import calibrate
from posefold.cli.demo import demo
from posefold.cli.evaluate import evaluate
from posefold.cli.export import export
from posefold.cli.inspect import inspect
from posefold.cli.track import track
from posefold.cli.train import train
from posefold.errors import InputError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Markerless 3D motion capture from a few cameras.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in (track, inspect, calibrate, export, evaluate, train, demo, benchmark):
        app.command()(command)
    for entry in entry_points(group="posefold.commands"):
        app.command(entry.name)(entry.load())
    return app


def main() -> None:
    # The matrices are tiny, and the libraries' own thread pools would only spin beside the cameras' threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # Importing numba makes many objects and no garbage; the default would scan them over and over.
    gc.set_threshold(100_000)
    try:
        build_app()()
    except InputError as error:
        _stop(str(error))
    except OSError as error:
        _stop(f"{error.filename or 'posefold'}: {error.strerror}. Check the path, its permissions and the free space.")
    finally:
        gc.freeze()  # spares a last scan of those objects at exit


def _stop(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
