"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from posefold.errors import InputError
from posefold.trackers.method import FLAGS, installed_methods, parameter_text

SequenceArgument = Annotated[Path, typer.Argument(help="A sequence folder, or one video.")]
MethodOption = Annotated[str, typer.Option(help=f"One of {', '.join(installed_methods())}.")]
ActionOption = Annotated[
    list[str] | None, typer.Option(help="A built-in action, or a file from `train`. Repeat it to offer several.")
]
StartPoseOption = Annotated[Path | None, typer.Option(help="A motion file with the first pose.  [default: found]")]
CamerasOption = Annotated[str, typer.Option(help="Use only these, as in cam1,cam3.", show_default=False)]
FramesOption = Annotated[
    str, typer.Option(metavar="A:B", help="From frame A up to, but not including, B.", show_default=False)
]
FpsOption = Annotated[float | None, typer.Option(min=1, max=10_000, help="The frame rate; needed for images.")]
HeightOption = Annotated[float | None, typer.Option(help="The person's height, as in 1750.")]
OffsetOption = Annotated[
    str, typer.Option(help="Seconds that cameras start late, as in cam2=0.25,cam3=-1.", show_default=False)
]
MomentOption = Annotated[
    str, typer.Option(help="One moment's time in every video, as in cam1=2.4,cam2=0.9.", show_default=False)
]
SeedOption = Annotated[int, typer.Option(min=0, help="For methods that draw random numbers.")]


def camera_names(option: str) -> list[str]:
    return [name.strip() for name in option.split(",") if name.strip()]


def offsets_from(offset: str, moment: str) -> dict[str, float]:
    """With a moment, the clock is that of the first camera named."""
    if offset and moment:
        raise InputError("--offset and --moment say the same thing. Give one of them.")
    try:
        seconds = {
            name.strip(): float(value)
            for name, value in (part.rsplit("=", 1) for part in camera_names(offset or moment))
        }
    except ValueError as error:
        raise InputError(
            f"{offset or moment}: is not a time for each camera. Write it as cam1=2.4,cam2=0.9."
        ) from error
    return {name: next(iter(seconds.values())) - own for name, own in seconds.items()} if moment else seconds


def with_method_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each parameter of each installed method. It gets those that are given."""
    fixed = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    names = {parameter.name for parameter in fixed}
    options = [*fixed, *(option for option in _method_options() if option.name not in names)]

    @wraps(command)
    def extended(**arguments: Any) -> None:
        command(**{name: value for name, value in arguments.items() if name in names or value is not None})

    extended.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    extended.__annotations__ = {option.name: option.annotation for option in options}
    return extended


def _method_options() -> list[inspect.Parameter]:
    methods = installed_methods().values()
    options = []
    for name in dict.fromkeys(name for method in methods for name in method.model_fields):
        owners = [method for method in methods if name in method.model_fields]
        field = owners[0].model_fields[name]
        only = "" if len(owners) == len(methods) else f" For {', '.join(method.name for method in owners)}."
        default = parameter_text(field.default)
        for method in owners:
            if method.model_fields[name].default != field.default:
                default += f"; {method.name}: {parameter_text(method.model_fields[name].default)}"
        text = f"{field.description or ''}{only}"
        annotation: Any = Annotated[str | None, typer.Option(metavar="VALUE", help=f"{text}  [default: {default}]")]
        if name in FLAGS:
            annotation = Annotated[bool | None, typer.Option(f"--{name.replace('_', '-')}", help=text)]
        options.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return options
