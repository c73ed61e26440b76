"""SHA-256 of what a run reads."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from posefold.formats.folders import visible_files
from posefold_web.datasets.models import Inputs


def hash_of(path: Path, still_working: Callable[[], None] = lambda: None) -> str:
    """Of a file, as sha256sum gives it; of a folder, that of its files' contents end to end, in natural order."""
    digest = hashlib.sha256()
    for each in visible_files(path) if path.is_dir() else [path]:
        with each.open("rb") as file:
            while block := file.read(2**22):
                digest.update(block)
                still_working()
    return digest.hexdigest()


def sequence_hashes(sequence: Inputs, still_working: Callable[[], None]) -> dict[str, str]:
    """Worked out once, since a saved sequence's files never change."""
    own = type(sequence)._default_manager.filter(pk=sequence.pk, rig_version=sequence.rig_version)
    sequence.hashes = own.values_list("hashes", flat=True).first()
    if sequence.hashes is None:
        hashes = {f"{entry.kind}/{entry.camera}": hash_of(entry.path, still_working) for entry in sequence.entries}
        if sequence.toml:
            hashes["calibration"] = hashlib.sha256(sequence.toml.encode()).hexdigest()
        sequence.hashes = hashes
        own.update(hashes=hashes)
    return dict(sequence.hashes)
