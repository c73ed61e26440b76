"""A real server with real workers, on SQLite and on PostgreSQL with Redis."""

import filecmp
import io
import os
import shutil
import sqlite3
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from subprocess import PIPE, Popen

import psycopg
import pytest

from posefold import api
from posefold.data.track import Track
from posefold.demo.scene import render_demo
from posefold.progress import ignore_progress
from posefold_web import client
from servers import CHUNK_HEADERS, wait_until

# For what does not depend on the database.
on_sqlite_alone = pytest.mark.parametrize("new_server", ["sqlite"], indirect=True, scope="module")


@pytest.fixture(scope="session")
def short_walk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered") / "short"
    render_demo(folder, frames=16)
    return folder


@pytest.fixture(scope="session")
def long_walk(tmp_path_factory):
    """Long enough to be caught in the middle of each job."""
    folder = tmp_path_factory.mktemp("rendered") / "long"
    render_demo(folder, frames=240)
    return folder


def submit(server, *words):
    return server.command(*server.submitting(*words)).stdout.split()[1]


def upload(server, folder, dataset="Recordings"):
    """As `submit` does, without the time that a process takes to start. Returns the sequence's id."""
    options = {"dataset": dataset, "subject": "", "fps": None, "offsets_s": {}, "progress": ignore_progress}
    return client.Client(server.url, server.token).upload(folder, **options)["id"]


def start(server, folder, **fields):
    return server.api("POST", "runs/", json={"sequence": upload(server, folder), **fields}).json()["id"]


def end_leases(server):
    """Rather than wait for them to run out."""
    statement = "UPDATE jobs_job SET due = '2000-01-01 00:00:00' WHERE status = 'running' AND due IS NOT NULL"
    address = server.environment.get("POSEFOLD_DATABASE_URL")
    database = psycopg.connect(address) if address else sqlite3.connect(server.data / "posefold.sqlite3", timeout=30)
    with closing(database):
        assert database.execute(statement).rowcount
        database.commit()


def job_of(server, run):
    return server.api("GET", f"runs/{run}/").json()["job"]


def wait_for_stage(server, run, stage):
    wait_until(lambda: (job := job_of(server, run))["stage"] == stage and 0 < job["progress"] < 1)


@on_sqlite_alone
def test_a_download_opens_whole_and_replaces_the_folders_result(server, short_walk, tmp_path, monkeypatch):
    run = submit(server, short_walk, "--frames", ":10", "--out", tmp_path / "out")
    stored = server.data / "runs" / run / "result"
    monkeypatch.setattr(client, "_DOWNLOAD_CHUNK", 5000)
    (tmp_path / "in parts").mkdir()
    listed = server.api("GET", f"runs/{run}/").json()
    client.Client(server.url, server.token).download(listed, tmp_path / "in parts")
    for folder in (tmp_path / "out", tmp_path / "in parts"):
        assert filecmp.cmpfiles(stored, folder, listed["files"], shallow=False)[0] == listed["files"]
        assert len(Track.load(folder).jointed.observations.of([5])) > 100
    submit(server, short_walk, "--frames", ":10", "--method", "hms", "--out", tmp_path / "out")
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"frames.csv", "joints.trc", "run.json"}


@on_sqlite_alone
def test_submit_gives_what_track_gives(server, short_walk, tmp_path):
    options = ["--method", "hms", "--start-pose", short_walk / "truth.trc", "--frames", "5:15", "--threshold", "0.9"]
    submit(server, short_walk, "--wait", "--out", tmp_path, "--cameras", "CAM1,cam2,cam4", *options)
    local = api.track(
        short_walk,
        method="hms",
        start_pose=short_walk / "truth.trc",
        frames=slice(5, 15),
        threshold=0.9,
        cameras=["cam1", "cam2", "cam4"],
    )
    assert Track.load(tmp_path).motion.joints == pytest.approx(local.motion.joints, abs=15)
    assert Track.load(tmp_path).record["parameters"] == local.record["parameters"]
    refused = server.command(*server.submitting(short_walk, "--cameras", "cam9"), check=False)
    assert (refused.returncode, "no camera named cam9" in refused.stderr) == (2, True)
    assert server.api("GET", "sequences/").json()["count"] == 1


def test_an_upload_outlives_the_server(server, short_walk, tmp_path):
    folder = shutil.copytree(short_walk, tmp_path / "padded")
    with (folder / "videos" / "cam1.mp4").open("ab") as video:  # in a box that players skip
        video.write((2**27 + 8).to_bytes(4) + b"free" + os.urandom(2**27))
    options = ["--method", "hms", "--start-pose", folder / "truth.trc", "--frames", ":2", "--wait"]
    sender = server.spawn(*server.submitting(folder, *options))
    wait_until(lambda: any(file.stat().st_size > 2**24 for file in server.data.glob("sequences/*/parts/*")))
    server.kill()
    server.start()
    assert sender.wait(180) == 0
    (sequence,) = server.api("GET", "sequences/?search=padded").json()["results"]
    stored = server.data / "sequences" / sequence["id"] / "input"
    assert filecmp.cmp(stored / "videos" / "cam1.mp4", folder / "videos" / "cam1.mp4", shallow=False)
    server.api("DELETE", f"sequences/{sequence['id']}/")
    server.api("DELETE", "bin/")
    assert not stored.exists()


def test_jobs_outlive_their_worker_and_their_server_and_finish_once(server, long_walk):
    run = start(server, long_walk, method="hms-ma", start_source="reference")
    wait_for_stage(server, run, "Building the hull")
    server.kill_workers()
    end_leases(server)
    wait_for_stage(server, run, "Tracking")
    server.kill()
    end_leases(server)
    server.start()
    wait_until(lambda: job_of(server, run)["status"] not in ("queued", "running"))
    (done,) = server.api("GET", "runs/?search=long").json()["results"]
    assert (done["status"], done["mean_error_mm"] < 15) == ("done", True)
    wait_until(lambda: not list((server.data / "scratch").iterdir()))
    assert len(list((server.data / "sequences" / done["sequence"] / "hulls").iterdir())) == 1


def test_a_cancelled_run_stops_its_worker(server, long_walk):
    run = start(server, long_walk, method="apf", parameters={"particles": 2000}, start_source="reference")
    wait_for_stage(server, run, "Tracking")
    assert server.api("POST", f"runs/{run}/cancel/").json()["status"] == "cancelled"
    wait_until(lambda: not list((server.data / "scratch").iterdir()))
    assert not (server.data / "runs" / run / "result").exists()


def test_twenty_readers_get_no_error_during_a_sweep(server, short_walk):
    upload(server, short_walk, "Sweep")
    (dataset,) = server.api("GET", "datasets/?name__icontains=Sweep").json()["results"]
    request = {"name": "e", "dataset": dataset["id"], "methods": ["mp", "hms"], "sweep": {"seed": [1, 2, 3]}}
    request["start_source"] = "reference"
    runs = f"runs/?experiment={server.api('POST', 'experiments/', json=request).json()['id']}"

    def read(_):
        return [server.api("GET", path).status_code for path in (runs, "sequences/", "runs/table/") * 3]

    with ThreadPoolExecutor(20) as pool:
        assert {status for statuses in pool.map(read, range(20)) for status in statuses} == {200}
    wait_until(lambda: server.api("GET", f"{runs}&status=done").json()["count"] == 6)


def back_up_while(server, folder, interruptions):
    """Each function is called just before the backup copies the first file whose path has its key."""
    words = [sys.executable, Path(__file__).with_name("stepping_backup.py"), "backup", folder]
    with Popen(words, env=server.environment, stdin=PIPE, stdout=PIPE, text=True, bufsize=1) as backup:
        for line in backup.stdout:
            if line.startswith("Copying"):
                for key in [key for key in interruptions if key in line]:
                    interruptions.pop(key)()
                print(file=backup.stdin)
    assert (backup.returncode, interruptions) == (0, {})


def test_a_backup_of_a_busy_server_restored_into_an_empty_folder_opens_whole(server, new_server, short_walk, tmp_path):
    def post(path, server=server, **fields):
        return server.api("POST", path, json=fields).raise_for_status().json()

    def wait_for(path, server=server):
        wait_until(lambda: server.api("GET", path).json()["job"]["status"] == "done")

    def error_mm(server, run):
        return server.api("GET", f"runs/{run}/").json()["mean_error_mm"]

    run = start(server, short_walk, stop_frame=10)
    wait_for(f"runs/{run}/")
    sequence = server.api("GET", f"runs/{run}/").json()["sequence"]
    swap = {"first": 3, "last": 5, "limbs": "arms", "run": run}
    post(f"sequences/{sequence}/annotations/", key="s", kind="swap", data=swap)
    child = post(f"runs/{run}/retrack/")["id"]
    doomed = start(server, short_walk, method="hms", start_source="reference", stop_frame=2)
    for each in (child, doomed):
        wait_for(f"runs/{each}/")

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.txt", "unpacked")
    contents = {"finished.mp4": b"0123456789", "removed.mp4": b"abcdefghij", "packed.zip": packed.getvalue()}
    drafts = {path: post("sequences/", name=path, dataset="Recordings")["id"] for path in contents}
    uploads = {path: server.begin_upload(drafts[path], path, len(content)) for path, content in contents.items()}
    for path, content in contents.items():
        server.send_chunk(uploads[path], 0, content[:5] if path == "finished.mp4" else content).raise_for_status()

    def empty_the_bin():
        server.api("DELETE", f"runs/{doomed}/").raise_for_status()
        server.api("DELETE", "bin/").raise_for_status()

    def unpack():
        post(f"sequences/{drafts['packed.zip']}/unpack/")
        wait_for(f"sequences/{drafts['packed.zip']}/")

    def score_again():
        server.api("POST", f"runs/{run}/reference/").raise_for_status()
        wait_until(lambda: error_mm(server, run) == 0)

    paths = ["members/", "datasets/", "calibrations/", *(f"runs/{each}/files/joints.trc/" for each in (doomed, run))]
    paths.append("runs/?status=done")
    uploaded_mm = pytest.approx(error_mm(server, run), abs=0.02)  # against the uploaded reference
    before = {path: server.api("GET", path).content for path in paths}
    interruptions = {
        "": empty_the_bin,
        uploads["finished.mp4"]: lambda: server.send_chunk(uploads["finished.mp4"], 5, b"56789").raise_for_status(),
        "removed.mp4": lambda: server.api("DELETE", f"uploads/{uploads['removed.mp4']}/", CHUNK_HEADERS),
        "packed.zip": unpack,
        str(Path(run, "review")): score_again,
    }
    back_up_while(server, tmp_path / "backup", interruptions)
    wait_until(lambda: not (server.data / "runs" / doomed).exists())
    assert "in use" in server.command("restore", tmp_path / "backup", check=False).stderr
    server.kill()

    restored = new_server()
    restored.command("restore", tmp_path / "backup")
    observations = [restored.data / "runs" / each / "result" / "observations.bin" for each in (run, child)]
    assert observations[0].samefile(observations[1])
    assert filecmp.cmp(observations[0], server.data / "runs" / run / "result" / "observations.bin", shallow=False)
    restored.start()
    restored.token = server.token
    evaluation = f"runs/{run}/files/evaluation.json/"
    wait_until(lambda: restored.api("GET", evaluation).json().get("mean_mm") == uploaded_mm)
    assert {path: restored.api("GET", path).content for path in paths} == before
    for path, content in contents.items():
        (listed,) = restored.api("GET", f"sequences/{drafts[path]}/uploads/").json()
        restored.send_chunk(listed["id"], listed["offset"], content[listed["offset"] :]).raise_for_status()
        assert (restored.data / "sequences" / drafts[path] / "input" / path).read_bytes() == content
    again = post(f"runs/{run}/clone/", restored)["id"]
    wait_for(f"runs/{again}/", restored)
    assert restored.api("GET", f"runs/{again}/files/joints.trc/").content == before[f"runs/{run}/files/joints.trc/"]
