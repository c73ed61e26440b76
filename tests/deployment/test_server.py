"""A real server with real workers, on SQLite and on PostgreSQL with Redis."""

import filecmp
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from posefold import api
from posefold.data.track import Track
from posefold.demo.scene import render_demo
from posefold_web import client
from servers import wait_until


@pytest.fixture(scope="session")
def long_walk(tmp_path_factory):
    """Long enough to be caught in the middle of each job."""
    folder = tmp_path_factory.mktemp("rendered") / "long"
    render_demo(folder, frames=240)
    return folder


def submit(server, *words):
    return server.command(*server.submitting(*words)).stdout.split()[1]


def job_of(server, run):
    return server.api("GET", f"runs/{run}/").json()["job"]


def wait_for_stage(server, run, stage):
    wait_until(lambda: (job := job_of(server, run))["stage"] == stage and 0 < job["progress"] < 1)


def test_a_download_opens_whole_and_replaces_the_folders_result(server, walk, tmp_path, monkeypatch):
    run = submit(server, walk, "--frames", ":10", "--out", tmp_path / "out")
    stored = server.data / "runs" / run / "result"
    monkeypatch.setattr(client, "_DOWNLOAD_CHUNK", 5000)
    (tmp_path / "in parts").mkdir()
    listed = server.api("GET", f"runs/{run}/").json()
    client.Client(server.url, server.token).download(listed, tmp_path / "in parts")
    for folder in (tmp_path / "out", tmp_path / "in parts"):
        assert filecmp.cmpfiles(stored, folder, listed["files"], shallow=False)[0] == listed["files"]
        assert len(Track.load(folder).jointed.observations.of([5])) > 100
    submit(server, walk, "--frames", ":10", "--method", "hms", "--out", tmp_path / "out")
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"frames.csv", "joints.trc", "run.json"}


def test_submit_gives_what_track_gives(server, walk, tmp_path):
    options = ["--method", "hms", "--start-pose", walk / "truth.trc", "--frames", "5:30", "--threshold", "0.9"]
    submit(server, walk, "--wait", "--out", tmp_path, "--cameras", "CAM1,cam2,cam4", *options)
    local = api.track(
        walk,
        method="hms",
        start_pose=walk / "truth.trc",
        frames=slice(5, 30),
        threshold=0.9,
        cameras=["cam1", "cam2", "cam4"],
    )
    assert Track.load(tmp_path).motion.joints == pytest.approx(local.motion.joints, abs=15)
    assert Track.load(tmp_path).record["parameters"] == local.record["parameters"]
    refused = server.command(*server.submitting(walk, "--cameras", "cam9"), check=False)
    assert (refused.returncode, "no camera named cam9" in refused.stderr) == (2, True)
    assert server.api("GET", "sequences/").json()["count"] == 1


def test_an_upload_outlives_the_server(server, walk, tmp_path):
    folder = shutil.copytree(walk, tmp_path / "padded")
    with (folder / "videos" / "cam1.mp4").open("ab") as video:  # in a box that players skip
        video.write((2**28 + 8).to_bytes(4) + b"free" + os.urandom(2**28))
    client = server.spawn(*server.submitting(folder, "--frames", ":10", "--wait"))
    wait_until(lambda: any(file.stat().st_size > 2**24 for file in server.data.glob("sequences/*/parts/*")))
    server.kill()
    server.start()
    assert client.wait(180) == 0
    (sequence,) = server.api("GET", "sequences/?search=padded").json()["results"]
    stored = server.data / "sequences" / sequence["id"] / "input"
    assert filecmp.cmp(stored / "videos" / "cam1.mp4", folder / "videos" / "cam1.mp4", shallow=False)
    server.api("DELETE", f"sequences/{sequence['id']}/")
    server.api("DELETE", "bin/")
    assert not stored.exists()


def test_jobs_outlive_their_worker_and_their_server_and_finish_once(server, long_walk):
    run = submit(server, long_walk, "--method", "hms-ma", "--start-pose", long_walk / "truth.trc")
    wait_for_stage(server, run, "Building the hull")
    server.kill_workers()
    wait_for_stage(server, run, "Tracking")
    server.kill()
    server.start()
    wait_until(lambda: job_of(server, run)["status"] not in ("queued", "running"))
    (done,) = server.api("GET", "runs/?search=long").json()["results"]
    assert (done["status"], done["mean_error_mm"] < 15) == ("done", True)
    wait_until(lambda: not list((server.data / "scratch").iterdir()))
    assert len(list((server.data / "sequences" / done["sequence"] / "hulls").iterdir())) == 1


def test_a_cancelled_run_stops_its_worker(server, long_walk):
    run = submit(server, long_walk, "--method", "apf", "--particles", "2000")
    wait_for_stage(server, run, "Tracking")
    assert server.api("POST", f"runs/{run}/cancel/").json()["status"] == "cancelled"
    wait_until(lambda: not list((server.data / "scratch").iterdir()))
    assert not (server.data / "runs" / run / "result").exists()


def test_twenty_readers_get_no_error_during_a_sweep(server, walk):
    submit(server, walk, "--dataset", "Sweep", "--frames", ":5")
    (dataset,) = server.api("GET", "datasets/?name__icontains=Sweep").json()["results"]
    request = {"name": "e", "dataset": dataset["id"], "methods": ["mp", "hms"], "sweep": {"seed": [1, 2, 3]}}
    runs = f"runs/?experiment={server.api('POST', 'experiments/', json=request).json()['id']}"

    def read(_):
        return [server.api("GET", path).status_code for path in (runs, "sequences/", "runs/table/") * 3]

    with ThreadPoolExecutor(20) as pool:
        assert {status for statuses in pool.map(read, range(20)) for status in statuses} == {200}
    wait_until(lambda: server.api("GET", f"{runs}&status=done").json()["count"] == 6)


def test_a_backup_restored_into_an_empty_folder_opens_whole(server, new_server, walk, tmp_path):
    run = submit(server, walk, "--frames", ":10", "--wait")
    sequence = server.api("GET", f"runs/{run}/").json()["sequence"]
    swap = {"key": "s", "kind": "swap", "data": {"first": 3, "last": 5, "limbs": "arms", "run": run}}
    server.api("POST", f"sequences/{sequence}/annotations/", json=swap)
    child = server.api("POST", f"runs/{run}/retrack/").json()["id"]
    wait_until(lambda: job_of(server, child)["status"] == "done")
    paths = ["runs/?status=done", "members/", "datasets/", "calibrations/", f"runs/{run}/files/joints.trc/"]
    before = [server.api("GET", path).content for path in paths]
    server.command("backup", tmp_path / "backup")
    assert "in use" in server.command("restore", tmp_path / "backup", check=False).stderr
    server.kill()
    restored = new_server()
    restored.command("restore", tmp_path / "backup")
    observations = [restored.data / "runs" / each / "result" / "observations.bin" for each in (run, child)]
    assert observations[0].samefile(observations[1])
    assert filecmp.cmp(observations[0], server.data / "runs" / run / "result" / "observations.bin", shallow=False)
    restored.start()
    restored.token = server.token
    assert [restored.api("GET", path).content for path in paths] == before
    again = restored.api("POST", f"runs/{run}/clone/").json()["id"]
    wait_until(lambda: job_of(restored, again)["status"] == "done")
    assert restored.api("GET", f"runs/{again}/files/joints.trc/").content == before[-1]
