"""Copying a server's data to a folder while it runs, and back."""

import json
import math
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from posefold import __version__
from posefold.errors import InputError
from posefold_web.data_folder import check_space
from posefold_web.jobs.backup_lease import backup_running
from posefold_web.jobs.models import Job, Status
from posefold_web.reconciling import REPLACING_JOBS, reconcile

_FORMAT_VERSION = 1
_MARKER, _RESTORED = "backup.json", "restored.json"
_STORED_FOLDERS = ("sequences", "actions", "runs")
_SNAPSHOTS = {"sqlite": "posefold.sqlite3", "postgresql": "postgresql.dump"}


def back_up(target: Path) -> None:
    """The database goes first. Files are in place before it names them, and folders stay until the copy is done.

    Some files still move or are replaced meanwhile, which `finish_restoring` makes up for.
    """
    if target.resolve().is_relative_to(settings.DATA_DIR.resolve()) or (target.exists() and any(target.iterdir())):
        raise InputError(f"{target}: is not empty, or is inside the data folder. Give a new folder elsewhere.")
    if not connection.introspection.table_names():
        raise InputError(f"{settings.DATA_DIR}: holds no server's data. Check --data.")
    with _all_or_nothing(target), backup_running():
        _require_room(settings.DATA_DIR, target)
        jobs = Job.objects.filter(kind__in=REPLACING_JOBS)
        done_before = set(jobs.filter(status=Status.DONE).values_list("pk", flat=True))
        snapshot = target / _SNAPSHOTS[connection.vendor]
        if connection.vendor == "sqlite":
            _copy_sqlite(settings.DATABASE_FILE, snapshot)
        else:
            _run_postgres_tool("pg_dump", "--format=custom", f"--file={snapshot}")
        _copy_files(settings.DATA_DIR, target)
        begun = jobs.filter(status__in=[Status.RUNNING, Status.DONE]).values_list("pk", "kind", "subject")
        meanwhile = sorted({(kind, str(subject)) for pk, kind, subject in begun if pk not in done_before})
        marker = {"format_version": _FORMAT_VERSION, "version": __version__, "database": connection.vendor}
        (target / _MARKER).write_text(json.dumps(marker | {"jobs_meanwhile": meanwhile}))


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
    with _all_or_nothing(settings.DATA_DIR):
        _require_room(source, settings.DATA_DIR)
        _copy_files(source, settings.DATA_DIR)
        shutil.copyfile(source / _MARKER, settings.DATA_DIR / _RESTORED)
        snapshot = source / _SNAPSHOTS[connection.vendor]
        if connection.vendor == "sqlite":
            _copy_sqlite(snapshot, settings.DATABASE_FILE)
        else:
            _run_postgres_tool("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", str(snapshot))


def finish_restoring() -> None:
    """For the first server on a restored folder, once it has migrated the database."""
    marker = settings.DATA_DIR / _RESTORED
    if marker.is_file():
        reconcile(json.loads(marker.read_text()).get("jobs_meanwhile", []))
        marker.unlink()


@contextmanager
def _all_or_nothing(target: Path) -> Iterator[None]:
    """If the block fails, what it added to the folder is removed, and so is the folder if it is new."""

    def contents() -> set[Path]:
        return {*filter(Path.exists, [target]), *target.glob("*"), *target.glob("*/*")}

    before = contents()
    try:
        try:
            target.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except BaseException:
            for added in contents() - before:
                if added.is_dir():
                    shutil.rmtree(added, ignore_errors=True)
                else:
                    added.unlink(missing_ok=True)
            raise
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"{target}: could not be written ({error}), and is as it was. Check its disk's free space and permissions."
        ) from error


def _require_room(source: Path, target: Path) -> None:
    sizes = {}
    for path in (*(source / name for name in _SNAPSHOTS.values()), *_stored_paths(source)):
        with suppress(FileNotFoundError):
            stat = path.stat()
            sizes[stat.st_dev, stat.st_ino or path] = stat.st_size
    needed, free = sum(sizes.values()), shutil.disk_usage(target).free
    if needed > free:
        raise InputError(
            f"{target}: its disk has {free // 2**20:,} MB free, and this takes {math.ceil(needed / 2**20):,} MB. "
            "Free some space, or choose another disk."
        )
    if target.stat().st_dev == settings.DATA_DIR.stat().st_dev:
        check_space(needed)  # and leave the server its reserve


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _stored_paths(root: Path) -> Iterator[Path]:
    """Each folder, and then its files. Without the hulls, which are a cache."""
    for kind in _STORED_FOLDERS:
        for folder, subfolders, files in (root / kind).walk(on_error=_unless_gone, follow_symlinks=True):
            subfolders[:] = [name for name in subfolders if name != "hulls" or folder.parent != root / kind]
            yield folder
            yield from (folder / name for name in files)


def _copy_files(source: Path, target: Path) -> None:
    copies: dict[tuple[int, ...], Path] = {}
    for path in _stored_paths(source):
        copy = target / path.relative_to(source)
        if path.is_dir():
            copy.mkdir(parents=True, exist_ok=True)
        else:
            with suppress(FileNotFoundError):
                _copy_file(path, copy, copies)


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
