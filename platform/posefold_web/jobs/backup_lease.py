"""How a backup tells the server and the workers that it is running: by a file that it keeps fresh."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings

_RENEW_EVERY_S = 10
# A backup that was killed counts for this long. It also allows for machines whose clocks differ.
_LEASE_S = 300


@contextmanager
def backup_running() -> Iterator[None]:
    lease, ended = settings.DATA_DIR / f"backup-{uuid.uuid4()}.lease", threading.Event()

    def renew() -> None:
        while not ended.wait(_RENEW_EVERY_S):
            lease.touch()

    lease.touch()
    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        ended.set()
        renewing.join()
        lease.unlink(missing_ok=True)


def is_backup_running() -> bool:
    for lease in settings.DATA_DIR.glob("backup-*.lease"):
        with suppress(FileNotFoundError):
            if time.time() - lease.stat().st_mtime < _LEASE_S:
                return True
            lease.unlink()
    return False
