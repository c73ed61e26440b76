import pytest
from django.test import Client

from posefold_web.datasets.models import Sequence
from posefold_web.jobs import claim, queue
from posefold_web.runs.models import Run
from posefold_web.teams.models import Team


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture
def log_in(django_user_model):
    def log_in(name):
        user = django_user_model.objects.create_user(name)
        Team.objects.create(name=name).members.add(user)
        client = Client()
        client.force_login(user)
        return client

    return log_in


@pytest.fixture
def member(log_in):
    return log_in("member")


@pytest.fixture
def upload(member):
    def upload(files, name="take", **options):
        created = member.post("/api/v1/sequences/", {"name": name, "dataset": "Lab"}, "application/json").json()
        for path, content in files.items():
            assert member.put(f"/api/v1/sequences/{created['id']}/files/{path}/", content).status_code == 204
        return member.post(f"/api/v1/sequences/{created['id']}/finish/", options, "application/json")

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
        while job := queue.startable().order_by("pk").first():
            claim.run_job(job.pk)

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
