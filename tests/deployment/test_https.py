"""The deployments that docs/deployment.md describes."""

import re
import shutil
import socket
import sqlite3
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import httpx
import pytest
import yaml

from servers import Server, free_port, wait_until

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "deployment.md").read_text()
ACCOUNT = {"username": "tester", "password1": "a long phrase", "password2": "a long phrase"}


@pytest.fixture
def behind_a_proxy(tmp_path):
    server = Server(tmp_path / "data")
    server.environment["POSEFOLD_HTTPS_PROXY"] = "127.0.0.1"
    yield server
    server.kill()


@pytest.fixture
def nginx(tmp_path):
    """Starts it with the guide's own block, on loopback, and returns what trusts its certificate."""
    program, processes = shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), []
    if not (program and shutil.which("openssl")):
        pytest.skip("needs nginx and openssl")

    def start(port, server):
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
        words = ["openssl", *request.split(), "-keyout", "mocap.key", "-out", "mocap.crt"]
        subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
        block = re.search(r"```nginx\n(.*?)```", GUIDE, re.DOTALL)[1].replace("listen 443", f"listen 127.0.0.1:{port}")
        block = block.replace("/etc/ssl", str(tmp_path)).replace("http://127.0.0.1:8000", server.url)
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        main = "daemon off; master_process off; pid nginx.pid; events {}"
        (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {block} }}")
        processes.append(subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]))
        wait_until((tmp_path / "nginx.pid").exists)
        return ssl.create_default_context(cafile=tmp_path / "mocap.crt")

    yield start
    for process in processes:
        process.terminate()
        process.wait()


def first_link(server):
    server.start()
    return next(line.strip() for line in server.processes[0].stdout if "/join/" in line)


def submit_form(browser, address, fields):
    """As a browser does, which names the page's origin."""
    browser.headers["Origin"] = re.match(r"\w+://[^/]+", address)[0]
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(address).text)[1]
    return browser.post(address, data=fields | {"csrfmiddlewaretoken": token})


def test_the_printed_link_makes_the_first_account_behind_nginx_and_an_upload_arrives(behind_a_proxy, nginx):
    server, port = behind_a_proxy, free_port()
    server.environment["POSEFOLD_ALLOWED_HOSTS"] = f"localhost:{port}"
    link = first_link(server)
    trust, server.url = nginx(port, server), f"https://localhost:{port}"
    assert link.startswith(f"{server.url}/join/")
    with httpx.Client(base_url=server.url, verify=trust, trust_env=False, timeout=60) as browser:
        assert submit_form(browser, link, ACCOUNT).status_code == 302
        assert [cookie.secure for cookie in browser.cookies.jar] == [True, True]
        browser.headers["X-CSRFToken"] = browser.cookies["posefold_csrf"]
        assert f'"{server.url}/join/' in browser.post("/api/v1/invitations/", json={"role": "editor"}).text
        draft = browser.post("/api/v1/sequences/", json={"name": "take", "dataset": "Lab"}).json()["id"]
        server.api = lambda method, path, headers, **rest: browser.request(
            method, f"/api/v1/{path}", headers=headers, **rest
        )
        content = bytes(range(256)) * 2**15
        assert server.send_chunk(server.begin_upload(draft, "a.mp4", len(content)), 0, content).status_code == 204
        assert (server.data / "sequences" / draft / "input" / "a.mp4").read_bytes() == content
    with trust.wrap_socket(socket.create_connection(("127.0.0.1", port), 30), server_hostname="localhost") as stranger:
        stranger.sendall(b"POST /api/v1/actions/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 590000000\r\n\r\n")
        assert stranger.recv(12) == b"HTTP/1.1 401"


def test_without_the_proxys_name_the_link_works_on_the_servers_machine(behind_a_proxy):
    server = behind_a_proxy
    link = first_link(server)
    with httpx.Client(trust_env=False, timeout=60) as browser:
        assert submit_form(browser, link, ACCOUNT).status_code == 302
        assert browser.get(f"{server.url}/team/").status_code == 200
        # Only the address that the proxy itself added is believed.
        token = browser.cookies["posefold_csrf"]
        headers = {"X-Forwarded-For": "192.0.2.1, 192.0.2.2:5000", "Origin": server.url.replace("http", "https")}
        guess = {"username": "tester", "password": "wrong", "csrfmiddlewaretoken": token}
        browser.post(f"{server.url}/login/", data=guess, headers=headers)
    with closing(sqlite3.connect(server.data / "posefold.sqlite3")) as database:
        assert database.execute("SELECT address FROM teams_loginattempt").fetchall() == [("192.0.2.2",)]


def test_compose_passes_on_every_documented_setting():
    documented = set(re.findall(r"^\| `(POSEFOLD_\w+)`", GUIDE, re.MULTILINE))
    read = set(re.findall(r'"(POSEFOLD_\w+)"', (ROOT / "platform" / "posefold_web" / "settings.py").read_text()))
    assert documented == read | {"POSEFOLD_DATA"}
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    for name in ("web", "worker"):
        own = {setting for setting, value in services[name]["environment"].items() if value is not None}
        assert services[name]["environment"].keys() == documented
        assert own == {"POSEFOLD_DATA", "POSEFOLD_DATABASE_URL", "POSEFOLD_BROKER_URL"}
