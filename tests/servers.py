"""Real `posefold serve` and `posefold worker` processes, on ports and folders of their own."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import suppress

import httpx

POSEFOLD = [sys.executable, "-m", "posefold"]
CHUNK_HEADERS = {"Tus-Resumable": "1.0.0", "Content-Type": "application/offset+octet-stream"}


def wait_until(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """With `settings` for PostgreSQL and Redis, it has a second worker beside its own."""

    def __init__(self, data, settings=None):
        self.data, self.port, self.processes, self._has_second_worker = data, 0, [], bool(settings)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("POSEFOLD_")}
        self.environment = inherited | {"POSEFOLD_DATA": str(data), "NO_PROXY": "127.0.0.1"} | (settings or {})

    def command(self, *words, check=True):
        words = [*POSEFOLD, *map(str, words)]
        done = subprocess.run(words, env=self.environment, capture_output=True, text=True, check=False)
        assert not (check and done.returncode), done.stderr
        return done

    def spawn(self, *words):
        words = [*POSEFOLD, *map(str, words)]
        return subprocess.Popen(words, env=self.environment, stdout=subprocess.PIPE, text=True, start_new_session=True)

    def start(self):
        self.processes = [self.spawn("serve", "--port", self.port)]
        self.url, self.port = re.search(r"(http://\S+:(\d+))", self.processes[0].stdout.readline()).groups()
        if self._has_second_worker:
            self.processes.append(self.spawn("worker"))

    def log_in(self, team="Lab"):
        self.token = self.command("adduser", "tester", "--team", team, "--print-token").stdout.strip()

    def api(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        # Without `verify`, each request would load the system's certificates, which takes longer than the rest.
        options = {"trust_env": False, "verify": False, "timeout": 30} | options
        return httpx.request(method, f"{self.url}/api/v1/{path}", headers=headers, **options)

    def begin_upload(self, sequence, path, length):
        """Returns its id."""
        metadata = f"sequence {b64encode(sequence.encode()).decode()},path {b64encode(path.encode()).decode()}"
        headers = {"Tus-Resumable": "1.0.0", "Upload-Length": str(length), "Upload-Metadata": metadata}
        return self.api("POST", "uploads/", headers).raise_for_status().headers["Location"].split("/")[-2]

    def send_chunk(self, upload, offset, content, headers=None):
        headers = CHUNK_HEADERS | {"Upload-Offset": str(offset)} | (headers or {})
        return self.api("PATCH", f"uploads/{upload}/", headers, content=content)

    def submitting(self, *words):
        return ["submit", *words, "--server", self.url, "--token", self.token]

    def kill_workers(self):
        for process in self.processes:
            subprocess.run(["pkill", "-KILL", "-g", str(process.pid), "-f", "posefold worker"], check=False)

    def kill(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
        self.processes = []
