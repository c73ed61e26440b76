import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import UUID

from servers import Server, wait_until

# What that release stored for an upload of the rendered walk, an action, a finished run and a queued one.
STORED = Path(__file__).with_name("data_of_0.1.0")
WARNINGS = ["The footage differs in length or in frames a second.", "cam2.mp4 is cut short."]


def test_a_data_folder_of_0_1_0_opens_whole_and_its_queue_goes_on(walk, tmp_path):
    server, script = Server(shutil.copytree(STORED, tmp_path / "data")), (STORED / "database.sql").read_text()
    with closing(sqlite3.connect(server.data / "posefold.sqlite3")) as database:
        database.executescript(script)
        database.execute("UPDATE datasets_sequence SET warnings = ?", [json.dumps(WARNINGS)])
        database.commit()
        (sequence,) = database.execute("SELECT id FROM datasets_sequence").fetchone()
    shutil.copytree(walk, server.data / "sequences" / str(UUID(sequence)) / "input")
    server.log_in()
    server.start()
    try:
        assert server.api("GET", "account/").json()[0]["role"] == "owner"
        (listed,) = server.api("GET", "sequences/").json()["results"]
        assert (listed["camera_names"], listed["warnings"]) == (["cam1", "cam2", "cam3", "cam4"], WARNINGS)
        assert [notice["code"] for notice in listed["notices"]] == ["unequal_footage", "other"]
        _, old = server.api("GET", "runs/").json()["results"]
        assert (old["status"], old["author"], old["seconds"] > 0) == ("done", "tester", True)
        (joints,) = STORED.glob("runs/*/result/joints.trc")
        assert server.api("GET", f"runs/{old['id']}/files/joints.trc/").content == joints.read_bytes()
        server.api("POST", f"runs/{old['id']}/clone/")
        wait_until(lambda: server.api("GET", "runs/?status=done").json()["count"] == 3)
        errors = [run["mean_error_mm"] for run in server.api("GET", "runs/").json()["results"]]
        wait_until(lambda: server.api("GET", f"runs/{old['id']}/files/summary.json/").is_success)
        assert max(errors) - min(errors) < 1
    finally:
        server.kill()
