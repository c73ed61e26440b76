"""Real `posefold serve` and `posefold worker` processes, on ports and folders of their own."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx

POSEFOLD = [sys.executable, "-m", "posefold"]


def wait_until(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return found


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

    def api(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.request(
            method, f"{self.url}/api/v1/{path}", headers=headers, trust_env=False, timeout=30, **options
        )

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
