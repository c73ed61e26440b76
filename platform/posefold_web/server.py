"""The web server, with a worker that lives and dies with it."""

import logging
import signal
import subprocess
import sys
import threading
from typing import Any

import waitress
from django.conf import settings
from django.contrib.auth.models import User
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from posefold.errors import InputError
from posefold_web.data_folder import keep_ballast
from posefold_web.database import migrate
from posefold_web.jobs.worker import prepare_broker
from posefold_web.runs.demo import load_demo
from posefold_web.teams.models import Invitation, Role, Team

_RESTART_AFTER_S = 2
_GRACE_S = 10
_WAITRESS: dict[str, Any] = {
    "threads": 8,
    "connection_limit": 500,
    "asyncore_use_poll": True,
    "recv_bytes": 2**18,
    # It takes in a whole request before Django sees it. An upload's chunk stays in memory, so a full disk is noticed
    # where it can be explained.
    "inbuf_overflow": 9 * 2**20,
    "max_request_body_size": settings.LARGEST_REQUEST_BYTES,
}
log = logging.getLogger(__name__)


def serve(host: str, port: int, *, demo: bool) -> None:
    """Until SIGINT or SIGTERM."""
    if not (settings.STATIC_ROOT / "posefold" / "review.js").is_file():
        raise InputError("The front end is not built. Run `make setup`, or install Posefold again.")
    try:
        server = waitress.create_server(get_wsgi_application(), host=host, port=port, **_WAITRESS, **_proxy_options())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port.") from error
    migrate()
    keep_ballast()
    prepare_broker()
    if demo:
        load_demo()

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    worker = _Worker()
    try:
        worker.start()
        _announce(host, getattr(server, "effective_port", port))
        server.run()  # returns on KeyboardInterrupt
    finally:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)
        server.close()
        worker.stop()


def _proxy_options() -> dict[str, Any]:
    if not settings.HTTPS_PROXY:
        return {}
    return {"trusted_proxy": settings.HTTPS_PROXY, "trusted_proxy_headers": "x-forwarded-for", "url_scheme": "https"}


def _announce(host: str, port: int) -> None:
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = f"http://{shown}:{port}"
    print(f"Posefold is running at {address}/ with its data in {settings.DATA_DIR}. Ctrl+C stops it.", flush=True)
    if not User.objects.exists():
        Invitation.objects.all().delete()
        link = address + reverse("join", args=[Invitation.issue(team=Team.first(), role=Role.OWNER)[1]])
        print(f"Create the first account with this link, which works once:\n\n    {link}\n", flush=True)


class _Worker(threading.Thread):
    """Keeps one worker process running, in the server's process group."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._stopping = threading.Event()

    def run(self) -> None:
        while not self._stopping.is_set():
            process = subprocess.Popen([sys.executable, "-m", "posefold", "worker"], stdin=subprocess.DEVNULL)
            while process.poll() is None and not self._stopping.wait(0.2):
                pass
            if not self._stopping.wait(_RESTART_AFTER_S):
                log.warning("The worker ended with status %s, and is started again", process.returncode)
        process.terminate()
        try:
            process.wait(_GRACE_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def stop(self) -> None:
        self._stopping.set()
        self.join()
