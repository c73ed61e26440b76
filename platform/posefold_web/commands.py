"""What the platform adds to the posefold command. Django loads only when one of these runs."""

import os
from pathlib import Path
from typing import Annotated

import typer

DataOption = Annotated[
    Path | None, typer.Option(help="The folder for everything stored.  [default: $POSEFOLD_DATA or ~/.posefold]")
]


def serve(
    data: DataOption = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Render a synthetic sequence and track it.")] = False,
) -> None:
    """Start the web server and a worker."""
    # On every interface, people reach the server by names and addresses that it cannot know.
    os.environ.setdefault("POSEFOLD_ALLOWED_HOSTS", "*" if host in ("0.0.0.0", "::") else host)
    _set_up_django(data)
    from posefold_web import server

    server.serve(host, port, demo=demo)


def worker(data: DataOption = None) -> None:
    """Start one more worker for a server's data folder."""
    _set_up_django(data)
    from posefold_web.jobs.worker import run_worker

    run_worker()


def _set_up_django(data: Path | None) -> None:
    if data:
        os.environ["POSEFOLD_DATA"] = str(data.absolute())
    os.environ["DJANGO_SETTINGS_MODULE"] = "posefold_web.settings"
    import django

    django.setup()
