from pathlib import Path
from typing import Annotated, Literal

import typer

from posefold.cli.display import announcing_compiles


def train(
    motion_files: Annotated[list[Path], typer.Argument(help="TRC, C3D, BVH or AMC files, of any subjects and rates.")],
    name: Annotated[str, typer.Option(help="The action's name.")],
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    labels: Annotated[Path | None, typer.Option(help="A CSV of ranges; only those with the name are used.")] = None,
    mirror: Annotated[bool, typer.Option("--mirror", help="Also learn from the mirror image.")] = False,
    kind: Annotated[Literal["auto", "cyclic", "one-off"], typer.Option(help="Whether the action repeats.")] = "auto",
) -> None:
    """Learn an action's manifolds from motion capture."""
    from posefold.formats.labels import read_labels
    from posefold.manifolds import training

    with announcing_compiles():
        action = training.train(
            motion_files, name, labels=read_labels(labels) if labels else None, mirror=mirror, kind=kind
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    action.save(out)
    print(f"Learned {name}, {'a cycle' if action.cyclic else 'a one-off action'} of {action.seconds:.2f} s, into {out}")
