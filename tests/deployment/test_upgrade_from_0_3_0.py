"""A data folder that release 0.3.0 stored, opened by today's server."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from servers import Server, wait_until

# Of the rendered walk, whose videos are left out. Each run has a tag that says what it is, but for an experiment's
# two. `early` is from before the cameras' offsets were corrected, and `child` follows two pins and is the reference.
STORED = Path(__file__).with_name("data_of_0.3.0")
# As that release listed them.
ERRORS_MM = {"early": 6.82, "parent": 50.14, "child": 0, "trained": 6.39, "import": 50.14}


@pytest.fixture(scope="module")
def server(walk, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("data"))
    shutil.unpack_archive(STORED / "files.tar.xz", server.data)
    with closing(sqlite3.connect(server.data / "posefold.sqlite3")) as database:
        database.executescript((STORED / "database.sql").read_text())
    (references,) = server.data.glob("sequences/*/references")
    shutil.copytree(walk, references.with_name("input"))
    references.with_name("proxies").mkdir()
    for index, video in enumerate(sorted(walk.glob("videos/*"))):  # they are small and undistorted, as proxies are
        shutil.copy(video, references.with_name("proxies") / f"{index}.mp4")
    server.log_in()
    server.start()
    yield server
    server.kill()


@pytest.fixture(scope="module")
def runs(server):
    """By their tags."""
    return {run["tags"][0]: run for run in call(server, "GET", "runs/")["results"] if run["tags"]}


def call(server, method, path, **options):
    return server.api(method, path, **options).raise_for_status().json()


def finished(server, run):
    wait_until(lambda: call(server, "GET", f"runs/{run['id']}/")["status"] not in ("queued", "running"), 300)
    run = call(server, "GET", f"runs/{run['id']}/")
    assert (run["status"], run["job"]["error"]) == ("done", "")
    return run


def test_the_api_gives_all_that_was_stored(server, runs):
    assert {tag: run["mean_error_mm"] for tag, run in runs.items()} == ERRORS_MM
    assert (runs["parent"]["tags"], runs["parent"]["notes"]) == (["parent", "shod"], "Second take, after the warm-up.")
    assert runs["child"]["source"] == runs["parent"]["id"]
    sequence = call(server, "GET", f"sequences/{runs['parent']['sequence']}/")
    assert (sequence["subject"], sequence["reference_run"]) == ("S1", runs["child"]["id"])
    (subject,) = call(server, "GET", "subjects/")["results"]
    body = call(server, "GET", f"runs/{runs['parent']['id']}/")["record"]["body"]
    assert (subject["height_mm"], subject["body"]) == (1750, body)
    annotations = call(server, "GET", f"sequences/{sequence['id']}/annotations/")
    assert [each["kind"] for each in annotations] == ["pin", "pin", "comment", "label"]
    assert annotations[2]["data"]["text"] == "The wrist lags here."
    (experiment,) = call(server, "GET", "experiments/")["results"]
    assert {run["seed"] for run in call(server, "GET", f"runs/?experiment={experiment['id']}")["results"]} == {1, 2}
    (action,) = call(server, "GET", "actions/")["results"]
    stored = server.data / "actions" / action["id"] / "action.npz"
    assert server.api("GET", f"actions/{action['id']}/file/").content == stored.read_bytes()


def test_every_page_opens_with_the_files_that_it_names(server, runs):
    with httpx.Client(base_url=server.url, trust_env=False, follow_redirects=True, timeout=60) as browser:
        form = browser.get(server.command("adduser", "tester", "--team", "Lab").stdout.split()[-1])
        fields = dict.fromkeys(["new_password1", "new_password2"], "a long phrase")
        browser.post(form.url, data=fields | {"csrfmiddlewaretoken": browser.cookies["posefold_csrf"]})
        sequence, first = f"/sequences/{runs['parent']['sequence']}/", runs["early"]["id"]
        pages = {
            "/": "unfinished",
            "/runs/": "shod",
            "/library/": "S1",
            "/actions/": "stride",
            "/bin/": call(server, "GET", "bin/")[0]["id"],
            "/experiments/": "Seeds",
            call(server, "GET", "experiments/")["results"][0]["page"]: "Seeds",
            call(server, "GET", "sequences/?search=unfinished")["results"][0]["page"]: "calibration.toml",
            sequence: "Start run",
            f"{sequence}cameras/": "cam4",
            f"{sequence}?clone={first}": "Start run",
            "/runs/compare/?" + "&".join(f"run={run['id']}" for run in runs.values()): "other",
            f"{runs['parent']['page']}?with={runs['child']['id']}": f"{runs['child']['id']}/files/frames.f32",
        }
        for run in runs.values():
            pages |= {run["page"]: f"{run['id']}/files/frames.f32", f"{run['page']}report/": "walk"}
        named = set()
        for path, words in pages.items():
            page = browser.get(path).raise_for_status().text
            assert words in page, path
            if re.search(r'"clipFrames": \d', page):  # it then begins with each camera's first clip
                page = re.sub(r"(/proxies/\d)\.mp4", r"\1/0.mp4", page)
            named |= set(re.findall(r'"(/[\w/-]+(?:\d\.mp4|\.jpg|/files/\w+\.\w+/)(?:\?\w+=\d+)?)"', page))
        assert len(named) >= 4 + 2 * len(runs)  # the videos, and each run's summary and frames
        assert {path: browser.get(path).status_code for path in named} == dict.fromkeys(named, 200)


def test_every_run_downloads_as_it_was_stored_and_exports(server, runs):
    for run in runs.values():
        assert "joints.trc" in run["files"]
        for name in run["files"]:
            stored = server.data / "runs" / run["id"] / "result" / name
            assert server.api("GET", f"runs/{run['id']}/files/{name}/").content == stored.read_bytes()
        for kind in ("opensim", "c3d", "bvh", "csv"):
            assert len(server.api("GET", f"runs/{run['id']}/export/{kind}/").raise_for_status().content) > 500
    early = f"runs/{runs['early']['id']}"
    wait_until(lambda: call(server, "POST", f"{early}/overlay/")["status"] == "done")
    assert b"ftyp" in server.api("GET", f"{early}/export/video/").content[:12]


def test_its_runs_are_repeated_and_retracked(server, runs):
    pin = call(server, "GET", f"sequences/{runs['child']['sequence']}/annotations/")[0]
    data = pin["data"] | {"frame": 5}
    edit = {"key": f"pin:5:{data['joint']}:{data['camera']}", "kind": "pin", "data": data}
    call(server, "POST", f"sequences/{runs['child']['sequence']}/annotations/", json=edit)
    started = [call(server, "POST", f"runs/{runs[tag]['id']}/clone/") for tag in ("early", "child", "trained")]
    started.append(call(server, "POST", f"runs/{runs['child']['id']}/retrack/"))
    early, child, trained, grandchild = (finished(server, run) for run in started)
    assert (len(child["corrections"]), len(grandchild["corrections"]), trained["actions"]) == (2, 3, ["stride"])
    assert max(run["mean_error_mm"] for run in (early, trained, grandchild)) < 40


def test_its_bin_is_restored_and_its_upload_goes_on(server):
    (item,) = call(server, "GET", "bin/")
    server.api("POST", f"bin/run/{item['id']}/restore/").raise_for_status()
    assert server.api("GET", f"runs/{item['id']}/files/joints.trc/").is_success
    (draft,) = call(server, "GET", "sequences/?search=unfinished")["results"]
    (upload,) = call(server, "GET", f"sequences/{draft['id']}/uploads/")
    (part,) = server.data.glob("sequences/*/parts/*")
    whole = part.read_bytes().ljust(upload["length"])
    assert upload["offset"] == 100
    assert server.send_chunk(upload["id"], 100, whole[100:]).status_code == 204
    assert (server.data / "sequences" / draft["id"] / "input" / "calibration.toml").read_bytes() == whole
