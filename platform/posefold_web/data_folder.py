"""The one folder that holds everything a server stores."""

import os
import secrets
from pathlib import Path


def data_folder() -> Path:
    """Created on first use, and readable by its owner alone."""
    folder = Path(os.environ.get("POSEFOLD_DATA") or Path.home() / ".posefold").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key() -> str:
    path = data_folder() / "secret_key"
    path.touch(mode=0o600)
    if not path.read_text():
        path.write_text(secrets.token_urlsafe(50))
    return path.read_text()
