"""What the platform adds to the posefold command. Django loads only when one of these runs."""

import os
from pathlib import Path
from typing import Annotated

import typer

from posefold.errors import InputError

DataOption = Annotated[
    Path | None, typer.Option(help="The folder for everything stored.  [default: $POSEFOLD_DATA or ~/.posefold]")
]


def serve(
    data: DataOption = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Render three synthetic sequences and track them.")] = False,
) -> None:
    """Start the web server and a worker."""
    # On every interface, people reach the server by names and addresses that it cannot know.
    os.environ.setdefault("POSEFOLD_ALLOWED_HOSTS", "*" if host in ("0.0.0.0", "::") else host)
    _set_up_django(data)
    from posefold_web import server

    server.serve(host, port, demo=demo)


def worker(
    data: DataOption = None, until_input_ends: Annotated[bool, typer.Option("--until-input-ends", hidden=True)] = False
) -> None:
    """Start one more worker for a server's data folder, here or on another machine."""
    _set_up_django(data)
    from posefold_web.jobs.worker import run_worker, stop_when_input_ends

    if until_input_ends:
        stop_when_input_ends()
    run_worker()


def adduser(
    name: str,
    team: Annotated[str, typer.Option(help="It is created if it is new.")],
    data: DataOption = None,
    role: Annotated[
        str | None, typer.Option(help="owner, editor or viewer.  [default: owner of a new team, or else editor]")
    ] = None,
    print_token: Annotated[
        bool, typer.Option("--print-token", help="Print a new API token, and nothing else.")
    ] = False,
) -> None:
    """Put a new or an existing user in a team, and print a link that sets their password."""
    _set_up_django(data)
    from posefold_web.database import migrate
    from posefold_web.teams.accounts import add_user, password_link
    from posefold_web.teams.models import ApiToken

    migrate()
    membership = add_user(name, team, role)
    if print_token:
        print(ApiToken.issue(membership=membership, name="From the command line")[1])
    else:
        print(f"{membership.user} is in {team} as {membership.role}. This path on the server sets their password:")
        print(password_link(membership.user))


def backup(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")], data: DataOption = None) -> None:
    """Copy a server's database and files. It may be running."""
    if data and not data.is_dir():
        raise InputError(f"{data}: is not a folder. Check --data.")
    _set_up_django(data)
    from posefold_web.backup import back_up

    back_up(folder)
    print(f"Backed up into {folder}")


def restore(folder: Annotated[Path, typer.Argument(help="What `backup` wrote.")], data: DataOption = None) -> None:
    """Fill an empty data folder and database from a backup."""
    _set_up_django(data)
    from posefold_web import backup

    backup.restore(folder)
    print("Restored. Start the server on this data folder.")


def _set_up_django(data: Path | None) -> None:
    if data:
        os.environ["POSEFOLD_DATA"] = str(data.absolute())
    for name in ("URL", "READ_URL", "WRITE_URL"):  # another program's, which Celery would prefer to our setting
        os.environ.pop(f"CELERY_BROKER_{name}", None)
    os.environ["DJANGO_SETTINGS_MODULE"] = "posefold_web.settings"
    import django

    django.setup()
