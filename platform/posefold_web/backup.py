"""Copying a server's data to a folder while it runs, and back."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from posefold import __version__
from posefold.errors import InputError

_FORMAT_VERSION = 1
_MARKER = "backup.json"
_STORED_FOLDERS = ("sequences", "actions", "runs")
_SNAPSHOTS = {"sqlite": "posefold.sqlite3", "postgresql": "postgresql.dump"}


def back_up(target: Path) -> None:
    """The database goes first. Files are in place before it names them, so the copy has all that it names."""
    if target.resolve().is_relative_to(settings.DATA_DIR.resolve()) or (target.exists() and any(target.iterdir())):
        raise InputError(f"{target}: is not empty, or is inside the data folder. Give a new folder elsewhere.")
    if not connection.introspection.table_names():
        raise InputError(f"{settings.DATA_DIR}: holds no server's data. Check --data.")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    snapshot = target / _SNAPSHOTS[connection.vendor]
    if connection.vendor == "sqlite":
        _copy_sqlite(settings.DATABASE_FILE, snapshot)
    else:
        _run_postgres_tool("pg_dump", "--format=custom", f"--file={snapshot}")
    _copy_files(settings.DATA_DIR, target)
    marker = {"format_version": _FORMAT_VERSION, "version": __version__, "database": connection.vendor}
    (target / _MARKER).write_text(json.dumps(marker))


def restore(source: Path) -> None:
    if not (source / _MARKER).is_file():
        raise InputError(f"{source}: is not a whole backup, since it lacks {_MARKER}. Give a folder from `backup`.")
    marker = json.loads((source / _MARKER).read_text())
    if marker["format_version"] > _FORMAT_VERSION:
        raise InputError(f"{source}: was written by a newer Posefold. Upgrade to read it.")
    if marker["database"] != connection.vendor:
        raise InputError(f"{source}: is of a server on {marker['database']}. Set POSEFOLD_DATABASE_URL to match.")
    if connection.introspection.table_names():
        raise InputError(f"{settings.DATA_DIR}: its database is in use. Restore into an empty folder and database.")
    _copy_files(source, settings.DATA_DIR)
    snapshot = source / _SNAPSHOTS[connection.vendor]
    if connection.vendor == "sqlite":
        _copy_sqlite(snapshot, settings.DATABASE_FILE)
    else:
        _run_postgres_tool("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", str(snapshot))


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _copy_files(source: Path, target: Path) -> None:
    """Without the hulls, which are a cache."""
    copies: dict[tuple[int, ...], Path] = {}
    for kind in _STORED_FOLDERS:
        for folder, subfolders, files in os.walk(source / kind, onerror=_unless_gone):
            relative = Path(folder).relative_to(source)
            subfolders[:] = [name for name in subfolders if name != "hulls" or len(relative.parts) != 2]
            (target / relative).mkdir(parents=True, exist_ok=True)
            for name in files:
                with suppress(FileNotFoundError):
                    _copy_file(Path(folder, name), target / relative / name, copies)


def _copy_file(source: Path, target: Path, copies: dict[tuple[int, ...], Path]) -> None:
    """A file that runs share by hard links is shared in the copy too, if its file system has them."""
    stat = source.stat()
    identity = (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns)
    if stat.st_nlink > 1 and (first := copies.setdefault(identity, target)) != target:
        with suppress(OSError):
            target.hardlink_to(first)
            return
    shutil.copy2(source, target)


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _run_postgres_tool(tool: str, *words: str) -> None:
    database = connection.settings_dict
    given = {f"PG{key}": str(database[key]) for key in ("HOST", "PORT", "USER", "PASSWORD") if database[key]}
    if shutil.which(tool) is None:
        raise InputError(f"{tool} is not installed. Install PostgreSQL's client programs.")
    command = [tool, f"--dbname={database['NAME']}", *words]
    done = subprocess.run(command, env=os.environ | given, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"{tool} failed: {done.stderr.strip()}")
