import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from posefold_web.actions.models import TrainedAction
from posefold_web.runs.models import Run
from posefold_web.runs.publishing import actions_of


@pytest.fixture
def train(member, walk_files):
    def train(name="stroll", content=walk_files["truth.trc"], **fields):
        motions = [SimpleUploadedFile(file, content) for file in ("a.trc", "b.trc")]
        return member.post("/api/v1/actions/", {"name": name, "kind": "auto", "motions": motions, **fields})

    return train


def test_a_trained_action_can_be_tracked_with(train, start, work):
    train(labels=SimpleUploadedFile("l.csv", b"file,start_frame,end_frame,action\nday1/a.trc,0,71,stroll\n"))
    work()
    assert TrainedAction.objects.get().cyclic
    start(method="hms-ma", actions=["stroll", "kick_left"])
    work()
    assert (Run.objects.get().result_folder / "frames.csv").read_text().count("stroll") == 72


def test_another_team_neither_sees_nor_uses_it(train, work, log_in, member):
    train()
    work()
    stranger, url = log_in("stranger"), f"/api/v1/actions/{TrainedAction.objects.get().pk}/file/"
    assert (member.get(url).status_code, stranger.get(url).status_code) == (200, 404)
    assert b"stroll" not in stranger.get("/actions/").content
    assert not TrainedAction.ready(stranger.membership.team)


def test_a_failure_says_why_and_frees_the_name(train, work, member):
    train(content=b"nonsense")
    work()
    assert b" a.trc: not a valid TRC" in member.get("/actions/").content
    assert train().status_code == 201


@pytest.mark.parametrize("name", ["walk", "Other", "=cmd", "../x"])
def test_names_that_are_taken_or_unsafe_are_refused(train, name):
    assert "name" in train(name).json()
    assert not TrainedAction.objects.exists()


def test_too_many_files_are_refused_with_the_limit(train, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 1
    answer = train()
    assert (answer.status_code, answer.json()["detail"]) == (400, "One request takes up to 1 files. Choose fewer.")


def test_a_teams_action_from_before_a_built_in_one_of_its_name_stays_theirs(train, start, work):
    train()
    work()
    TrainedAction.objects.update(name="squat")
    start(method="hms", action="squat")
    assert actions_of(Run.objects.get())[0].cyclic
    TrainedAction.objects.get().move_to_bin()
    start(method="hms", action="squat")
    assert not actions_of(Run.objects.latest("created"))[0].cyclic
