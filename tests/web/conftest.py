import json

import pytest
from django.test import Client

from helpers import begin_upload
from posefold_web.datasets.models import Sequence
from posefold_web.jobs import claim
from posefold_web.runs.models import Run
from posefold_web.teams.accounts import add_user


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture
def log_in():
    def log_in(name, team=None, role=None):
        client = Client()
        client.membership = add_user(name, team or f"Team of {name}", role)
        client.force_login(client.membership.user)
        return client

    return log_in


@pytest.fixture
def member(log_in):
    return log_in("member")


@pytest.fixture
def api(member):
    """Calls as the member, in JSON."""

    def api(method, path, body=None, *, client=member):
        return client.generic(method, f"/api/v1/{path}", json.dumps(body or {}), "application/json")

    return api


@pytest.fixture
def draft(api, member, work):
    def draft(files, name="take", **fields):
        sequence = api("POST", "sequences/", {"name": name, "dataset": "Lab", **fields}).json()["id"]
        for path, content in files.items():
            assert begin_upload(member, sequence, path, len(content), content).status_code == 201
        if api("POST", f"sequences/{sequence}/unpack/").json()["job"]:
            work()
        return sequence

    return draft


@pytest.fixture
def upload(api, draft):
    def upload(contents, name="take", subject=None, **options):
        return api("POST", f"sequences/{draft(contents, name, subject=subject)}/save/", options)

    return upload


@pytest.fixture
def walk_files(walk):
    return {path.relative_to(walk).as_posix(): path.read_bytes() for path in walk.rglob("*.*")}


@pytest.fixture
def sequence(upload, walk_files):
    return Sequence.objects.get(pk=upload(walk_files).json()["id"])


@pytest.fixture
def work():
    def work():
        while claim.run_next_job():
            pass

    return work


@pytest.fixture
def start(member, sequence):
    def start(**fields):
        form = {
            "method": "hms",
            "action": "walk",
            "start_source": "reference",
            "cameras": sequence.calibration.camera_names,
            **fields,
        }
        return member.post(sequence.get_absolute_url(), form)

    return start


@pytest.fixture
def run(start):
    start()
    return Run.objects.get()
