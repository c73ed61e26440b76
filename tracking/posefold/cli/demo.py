from pathlib import Path
from typing import Annotated

import typer

from posefold.cli.display import announcing_compiles, progress_bar
from posefold.demo.kinds import Kind, make_demo
from posefold.errors import InputError


def demo(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    kind: Annotated[Kind, typer.Option(help="`real` downloads Pose2Sim's sample, 51 MB, from PyPI.")] = "walk",
) -> None:
    """Make a sequence to try the other commands on."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Give a new folder.")
    with announcing_compiles(), progress_bar("Making it") as progress:
        fps = make_demo(kind, folder, progress)
    if kind == "real":
        from posefold.demo.sample import CREDIT

        print(CREDIT)
    print(f"Track it with: posefold track {folder} --out result" + (f" --fps {fps}" if fps else ""))
