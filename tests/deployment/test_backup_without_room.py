"""A limit on a file's size stands in for a disk that fills up halfway."""

import os
import shutil
import subprocess

import pytest

from servers import POSEFOLD, Server

resource = pytest.importorskip("resource", reason="needs POSIX's limits")


def refusal(server, *words, most_bytes=2**30):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    environment = server.environment | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([*POSEFOLD, *words], env=environment, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def test_backup_and_restore_say_that_there_is_no_room_and_leave_nothing(tmp_path):
    server, restored, backup = Server(tmp_path / "data"), Server(tmp_path / "restored"), tmp_path / "backup"
    server.log_in()
    video = server.data / "sequences" / "take" / "video.mp4"
    video.parent.mkdir(parents=True)
    video.touch()
    os.truncate(video, 2 * shutil.disk_usage(tmp_path).total)  # it takes no space
    assert "MB free, and this takes" in refusal(server, "backup", backup)
    assert not backup.exists()
    video.write_bytes(b"frames")
    assert "could not be written" in refusal(server, "backup", backup, most_bytes=2**16)  # within the database
    assert not backup.exists()
    server.command("backup", backup)
    assert "could not be written" in refusal(restored, "restore", backup, most_bytes=2**16)
    assert not (restored.data / "sequences").exists()
    restored.command("restore", backup)
    assert (restored.data / "sequences" / "take" / "video.mp4").read_bytes() == b"frames"
