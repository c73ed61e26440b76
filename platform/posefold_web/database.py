"""Keeping the database's tables up to date."""

from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from posefold.errors import InputError


def is_migrated() -> bool:
    try:
        executor = MigrationExecutor(connection)
    except OperationalError as error:
        raise InputError(f"The database cannot be opened ({error}). Check POSEFOLD_DATABASE_URL and --data.") from error
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def migrate() -> None:
    if not is_migrated():
        call_command("migrate", verbosity=0)
