"""A server whose broker is stopped, and which is then killed."""

import shutil
import signal
import subprocess

import pytest

from servers import Server, free_port, wait_until


def processes_in(group):
    """Those that have ended do not count, whether or not the system has collected them."""
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return sum(int(its) == group and state[0] != "Z" for its, state in map(str.split, listed.splitlines()))


def test_jobs_run_without_redis_and_the_worker_ends_with_its_killed_server(walk, tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    server, port = Server(tmp_path / "data"), free_port()
    server.environment["POSEFOLD_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    words = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    redis = subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.DEVNULL)

    def train(name):
        files = {"motions": ("truth.trc", (walk / "truth.trc").read_bytes())}
        action = server.api("POST", "actions/", data={"name": name, "kind": "one-off"}, files=files).json()
        wait_until(lambda: server.api("GET", f"actions/{action['id']}/").json()["job"]["status"] == "done")

    try:
        server.log_in()
        server.start()
        train("answering")
        redis.send_signal(signal.SIGSTOP)
        train("frozen")
        redis.kill()
        train("gone")
        group = server.processes[0].pid
        assert processes_in(group) >= 2
        server.processes[0].kill()
        wait_until(lambda: not processes_in(group))
    finally:
        redis.kill()
        redis.wait()
        server.kill()
