"""The web server, with a worker that lives and dies with it."""

import logging
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse

from posefold.errors import InputError
from posefold_web.backup import finish_restoring
from posefold_web.connections import Connection
from posefold_web.data_folder import keep_ballast
from posefold_web.database import migrate
from posefold_web.gateway import PATIENCE_S, Gateway
from posefold_web.jobs.worker import GRACE_S, prepare_broker
from posefold_web.runs.demo import load_demo
from posefold_web.teams.models import Invitation, Role, Team

_RESTART_AFTER_S = 2
# The system closes the worker's input when the server ends, even by kill -9.
_WORKER_COMMAND = [sys.executable, "-m", "posefold", "worker", "--until-input-ends"]
_UVICORN: dict[str, Any] = {
    "http": Connection,
    "ws": "none",
    "lifespan": "off",
    "proxy_headers": False,  # the gateway reads them
    "server_header": False,
    "access_log": False,
    "log_config": None,
    "h11_max_incomplete_event_size": 2**18,
    "timeout_keep_alive": PATIENCE_S,
    "timeout_graceful_shutdown": GRACE_S,
}
log = logging.getLogger(__name__)


def serve(host: str, port: int, *, demo: bool) -> None:
    """Until SIGINT or SIGTERM."""
    if not (settings.STATIC_ROOT / "posefold" / "review.js").is_file():
        raise InputError("The front end is not built. Run `make setup`, or install Posefold again.")
    listeners = _listen(host, port)
    migrate()
    _keep_temporary_files_with_the_data()
    keep_ballast()
    prepare_broker()
    finish_restoring()
    if demo:
        load_demo()

    server = uvicorn.Server(uvicorn.Config(Gateway(), **_UVICORN))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)  # also before and after it runs
    worker = _Worker()
    try:
        worker.start()
        _announce(host, listeners[0].getsockname()[1])
        server.run(listeners)
    finally:
        worker.stop()


def _listen(host: str, port: int) -> list[socket.socket]:
    """On each of the host's addresses, at one port."""
    listeners = []
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        for family, _, _, _, address in dict.fromkeys(found):
            listeners.append(socket.create_server((address[0], port, *address[2:]), family=family, backlog=1024))
            # asyncio sets this only on sockets that it made itself. Connections inherit it.
            listeners[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            port = listeners[-1].getsockname()[1]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port.") from error
    return listeners


def _keep_temporary_files_with_the_data() -> None:
    """Large requests wait in them, and the system's own folder may be small, or in memory."""
    folder = settings.DATA_DIR / "incoming"
    shutil.rmtree(folder, ignore_errors=True)  # what a killed server left
    with suppress(OSError):  # it must start on a full disk too, so that the bin can be emptied
        folder.mkdir(exist_ok=True)
        tempfile.tempdir = str(folder)


def _announce(host: str, port: int) -> None:
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host.strip('[]')}]" if ":" in host else host)
    address = f"http://{shown}:{port}"
    print(f"Posefold is running at {address}/ with its data in {settings.DATA_DIR}. Ctrl+C stops it.", flush=True)
    if not User.objects.exists():
        Invitation.objects.all().delete()
        path = reverse("join", args=[Invitation.issue(team=Team.first(), role=Role.OWNER)[1]])
        link = (_proxy_address() or address) + path
        print(f"Create the first account with this link, which works once:\n\n    {link}\n", flush=True)


def _proxy_address() -> str | None:
    """None if there is no proxy, or its name is not known."""
    names = [name.lstrip(".") for name in settings.PUBLIC_HOSTS if name not in ("*", "::1", *settings.LOCAL_HOSTS)]
    return f"https://{names[0]}" if settings.HTTPS_PROXY and names else None


class _Worker(threading.Thread):
    """Keeps one worker process running, in the server's process group."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._stopping = threading.Event()

    def run(self) -> None:
        while not self._stopping.is_set():
            with subprocess.Popen(_WORKER_COMMAND, stdin=subprocess.PIPE) as process:
                while process.poll() is None and not self._stopping.wait(0.2):
                    pass
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(GRACE_S)
                process.kill()
            if not self._stopping.wait(_RESTART_AFTER_S):
                log.warning("The worker ended with status %s, and is started again", process.returncode)

    def stop(self) -> None:
        self._stopping.set()
        self.join()
