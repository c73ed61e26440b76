import os
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest


def test_a_busy_port_is_named(server, tmp_path):
    words = ["serve", "--port", server.url.rsplit(":", 1)[1], "--data", tmp_path]
    second = subprocess.run([sys.executable, "-m", "posefold", *words], capture_output=True, text=True, check=False)
    assert second.returncode == 2
    assert "Cannot listen" in second.stderr


def test_it_serves_on_loopback_and_stops_with_its_worker(server):
    assert server.url.startswith("http://127.0.0.1:")
    assert build_opener(ProxyHandler({})).open(f"{server.url}/healthz").status == 200
    server.processes[0].terminate()
    assert server.processes[0].wait(30) == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(server.processes[0].pid, 0)
