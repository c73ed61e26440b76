"""What a real server does with bodies that are unwanted, too large, slow or cut."""

import http.client
import json
import os
import socket
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from servers import CHUNK_HEADERS, Server, wait_until

MB = 2**20
JSON, FILES = {"Content-Type": "application/json"}, {"Content-Type": "multipart/form-data; boundary=b"}
LARGE, CHUNKED = {"Content-Length": 590 * MB}, {"Transfer-Encoding": "chunked"}
EXPECTING = {"Expect": "100-continue"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("data"))
    paths = [str(Path(__file__).with_name("small_disk")), *filter(None, [os.environ.get("PYTHONPATH")])]
    server.environment["PYTHONPATH"] = os.pathsep.join(paths)
    server.log_in()
    viewer = server.command("adduser", "viewer", "--team", "Lab", "--role", "viewer", "--print-token").stdout.strip()
    server.owner, server.viewer = ({"Authorization": f"Bearer {token}"} for token in (server.token, viewer))
    server.start()
    server.draft = server.api("POST", "sequences/", json={"name": "take", "dataset": "Lab"}).json()["id"]
    yield server
    server.kill()


@contextmanager
def begun(server, method, path, headers):
    """A connection that has sent a request's headers, and no more."""
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        connection.putrequest(method, path)
        for name, value in headers.items():
            connection.putheader(name, value)
        connection.endheaders()
        yield connection


@contextmanager
def free_space(server, count):
    (server.data / "free").write_text(str(count))
    yield
    (server.data / "free").unlink()


def is_healthy(server):
    with begun(server, "GET", "/healthz", {}) as connection:
        return connection.getresponse().status == 200


def test_an_unwanted_body_is_refused_before_any_of_it_is_sent(server):
    for path, headers, status, words in [
        ("/api/v1/runs/import/", FILES | LARGE, 401, "Log in"),
        ("/api/v1/runs/import/", FILES | CHUNKED, 401, "Log in"),
        ("/api/v1/runs/import/", FILES | LARGE | server.viewer, 403, "takes an editor"),
        ("/api/v1/runs/import/", FILES | {"Content-Length": 601 * MB} | server.owner, 413, "600 MB"),
        ("/api/v1/datasets/", JSON | {"Content-Length": 5 * MB} | server.owner, 413, "2.5 MB"),
        ("/api/v1/tokens/", FILES | LARGE | server.viewer, 413, "64 kB"),
        ("/api/v1/nothing/", FILES | LARGE | server.owner, 404, '"detail"'),
        (f"/sequences/{server.draft}/", FILES | LARGE, 302, ""),
        ("/static/posefold/review.js", FILES | LARGE, 405, ""),
        *((path, FILES | LARGE, 413, "64 kB") for path in ("/login/", "/join/x/", "/password/x/y/", "/healthz")),
    ]:
        with begun(server, "POST", path, headers) as connection:
            response = connection.getresponse()
            assert (response.status, words in response.read().decode(), response.will_close) == (status, True, True)
    with begun(server, "GET", "/api/v1/runs/", FILES | LARGE | server.owner) as connection:
        assert connection.getresponse().status == 413


def test_only_a_wanted_body_is_asked_for(server):
    for headers, status in ((LARGE, b"401"), (LARGE | server.viewer, b"403"), (LARGE | server.owner, b"100")):
        with begun(server, "POST", "/api/v1/runs/import/", FILES | EXPECTING | headers) as connection:
            assert connection.sock.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 " + status


@pytest.mark.parametrize(("path", "headers"), [("/api/v1/runs/import/", LARGE), ("/login/", CHUNKED)])
def test_a_stranger_who_goes_on_sending_is_cut_off(server, path, headers):
    def send(connection, megabytes):
        for _ in range(megabytes):
            connection.send(b"%x\r\n%s\r\n" % (MB, bytes(MB)))

    with begun(server, "POST", path, FILES | headers) as connection:
        send(connection, 8)
        assert is_healthy(server)
        with pytest.raises(ConnectionError):
            send(connection, 90)  # far more than the system's buffers hold


def test_a_client_that_sends_its_whole_chunk_before_it_reads_gets_its_refusal(server):
    def answer(headers, offset=0):
        headers = CHUNK_HEADERS | {"Content-Length": 8 * MB, "Upload-Offset": offset} | headers
        with begun(server, "PATCH", f"/api/v1/uploads/{upload}/", headers) as connection:
            connection.send(bytes(8 * MB))
            response = connection.getresponse()
            assert (response.headers["Tus-Resumable"], "detail" in json.load(response)) == ("1.0.0", True)
            return response.status

    upload = server.begin_upload(server.draft, "refused.mp4", 20 * MB)
    assert [answer({}), answer(server.viewer), answer(server.owner, 5)] == [401, 403, 409]
    assert answer(server.owner | JSON) == 413
    with free_space(server, 100 * MB):
        assert answer(server.owner) == 507


def test_a_cut_request_is_lost_whole_and_large_or_chunked_ones_arrive(server):
    content = os.urandom(24 * MB)
    upload = server.begin_upload(server.draft, "whole.mp4", len(content))
    headers = CHUNK_HEADERS | server.owner | {"Content-Length": 24 * MB, "Upload-Offset": 0}
    with begun(server, "PATCH", f"/api/v1/uploads/{upload}/", headers) as connection:
        connection.send(content[: 20 * MB])
    assert server.send_chunk(upload, 0, content[: 12 * MB]).headers["Upload-Offset"] == str(12 * MB)
    assert server.send_chunk(upload, 12 * MB, iter([content[12 * MB : -5], content[-5:]])).status_code == 204
    assert (server.data / "sequences" / server.draft / "input" / "whole.mp4").read_bytes() == content


def test_a_large_body_waits_in_the_data_folder_and_leaves_its_reserve(server):
    headers = FILES | server.owner
    with free_space(server, 1000 * MB), begun(server, "POST", "/api/v1/actions/", headers | LARGE) as connection:
        assert connection.getresponse().status == 507
    with free_space(server, 200 * MB), begun(server, "POST", "/api/v1/actions/", headers | CHUNKED) as connection:
        connection.send(b"%x\r\n%s" % (10 * MB, bytes(10 * MB)))
        assert "disk is full" in json.load(connection.getresponse())["detail"]
    if not (descriptors := Path(f"/proc/{server.processes[0].pid}/fd")).is_dir():
        pytest.skip("needs /proc")
    with begun(server, "POST", "/api/v1/actions/", headers | LARGE) as connection:
        connection.send(bytes(60 * MB))
        assert server.data / "incoming" in {Path(os.path.realpath(each)).parent for each in descriptors.iterdir()}


def test_stalled_and_idle_clients_keep_nobody_waiting(server):
    content = os.urandom(20 * MB)
    trained = server.api("POST", "actions/", data={"name": "large"}, files={"motions": ("a.trc", content)}).json()
    assert (server.data / "actions" / trained["id"] / "input" / "a.trc").read_bytes() == content
    wait_until(lambda: not list((server.data / "incoming").iterdir()))
    (server.data / "actions" / trained["id"] / "action.npz").write_bytes(content)
    with ExitStack() as stack:
        for _ in range(12):  # more than the server has threads
            for path, headers in (("/login/", {}), ("/api/v1/datasets/", server.owner)):
                stack.enter_context(begun(server, "POST", path, JSON | {"Content-Length": 99} | headers)).send(b"{")
            reader = stack.enter_context(begun(server, "GET", f"/api/v1/actions/{trained['id']}/file/", server.owner))
            download = stack.enter_context(reader.getresponse())
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30)) for _ in range(520)]
        assert is_healthy(server)
        assert download.read() == content
        assert idle[0].recv(1) == b""  # it has made way


def test_every_refusal_under_the_api_is_json_that_names_its_cause(server):
    fields = {f"field{number}": "" for number in range(1001)}
    for method, path, options, status, words in [
        ("POST", "datasets/", {"json": {"name": "x" * 5 * MB}}, 413, "2.5 MB"),
        ("POST", "datasets/", {"headers": JSON, "content": iter([bytes(5 * MB)])}, 413, "2.5 MB"),
        ("POST", "datasets/", {"data": {"name": "x" * 5 * MB}, "files": {"a": b""}}, 413, "2.5 MB"),
        ("POST", "datasets/", {"data": fields}, 400, "1,000 fields"),
        ("GET", "datasets/", {"params": fields}, 400, "1,000 fields"),
        ("GET", "datasets/", {"headers": {"Host": "other.example"}}, 400, "POSEFOLD_ALLOWED_HOSTS"),
        ("GET", "nothing/", {}, 404, "Not Found"),
        ("POST", "../docs/", {}, 403, "Forbidden"),
        ("PUT", "../schema/", {}, 405, "Method Not Allowed"),
    ]:
        response = server.api(method, path, **options)
        assert (response.status_code, words in response.json()["detail"]) == (status, True), (path, response.text)


def test_a_stopping_server_cuts_a_request_that_goes_on_so_that_it_is_sent_again(server):
    with begun(server, "POST", "/api/v1/actions/", FILES | LARGE | EXPECTING | server.owner) as connection:
        assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
        server.processes[0].terminate()
        with pytest.raises(ConnectionError):
            connection.getresponse()
    assert server.processes[0].wait(60) == 0
    server.kill()
    server.start()
