"""Listing folders the way people see them."""

import re
from pathlib import Path

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts cam2 before cam10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", name.casefold()))]


def is_clutter(name: str) -> bool:
    """Whether this is something that a file manager leaves behind."""
    return name.startswith(".") or name.casefold() in _CLUTTER


def visible_entries(folder: Path) -> list[Path]:
    entries = [entry for entry in folder.iterdir() if not is_clutter(entry.name)]
    return sorted(entries, key=lambda entry: natural_order(entry.name))


def visible_files(folder: Path) -> list[Path]:
    """The files in a folder and in its direct subfolders."""
    nested = (visible_entries(entry) if entry.is_dir() else [entry] for entry in visible_entries(folder))
    return [file for files in nested for file in files if file.is_file()]
