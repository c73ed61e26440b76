"""Changes that are stale, and requests that come twice."""

import pytest
from django.test import Client

from posefold_web.datasets.models import Dataset
from posefold_web.runs.models import Experiment, Run
from posefold_web.teams.models import ApiToken, Receipt, Team


def test_a_stale_edit_of_a_run_keeps_the_colleagues(api, run):
    url = f"runs/{run.pk}/"
    api("PATCH", url, {"notes": "theirs\r\nall", "tags": ["old", "theirs"]})
    mine = api("PATCH", url, {"tags": ["mine"], "base": {"tags": ["old"]}}).json()
    assert (mine["notes"], mine["tags"]) == ("theirs\r\nall", ["mine", "theirs"])
    refused = api("PATCH", url, {"notes": "mine", "tags": [], "base": {"notes": ""}})
    assert (refused.status_code, refused.json()["current"]) == (409, {"notes": "theirs\r\nall"})
    assert api("PATCH", url, {"notes": "mine", "base": {"notes": "theirs\nall"}}).json()["tags"] == ["mine", "theirs"]


def test_every_other_edit_can_name_its_base(api, member, log_in, sequence):
    api("PATCH", f"sequences/{sequence.pk}/", {"subject": "S"})
    sequence.refresh_from_db()
    edits = [
        (f"sequences/{sequence.pk}/", "dataset", "Lab", "A", "B"),
        (f"datasets/{sequence.dataset_id}/", "name", "Lab", "C", "D"),
        (f"subjects/{sequence.subject_id}/", "height_mm", None, 1700, 1800),
        (f"calibrations/{sequence.calibration_id}/", "name", "Calibration of take", "A", "B"),
        (f"teams/{member.membership.team_id}/", "name", "Team of member", "A", "B"),
        (f"members/{log_in('other', 'Team of member').membership.pk}/", "role", "editor", "viewer", "owner"),
    ]
    for url, field, seen, theirs, mine in edits:
        answers = [api("PATCH", url, {field: value, "base": {field: seen}}) for value in (theirs, theirs, mine)]
        assert [answer.status_code for answer in answers] == [200, 200, 409], url
        assert api("PATCH", url).json()[field] == theirs
    assert not Dataset.objects.filter(name="B").exists()


@pytest.fixture
def twice(member):
    def twice(path, body):
        headers = {"Idempotency-Key": "one"}
        return [member.post(f"/api/v1/{path}", body, "application/json", headers=headers) for _ in range(2)]

    return twice


def test_a_creation_that_is_sent_twice_is_made_once(twice, sequence, start):
    requests = {
        "runs/": {"sequence": str(sequence.pk)},
        "experiments/": {"name": "e", "dataset": sequence.dataset_id, "methods": ["auto"]},
        "teams/": {"name": "Second"},
        "datasets/": {"name": "New"},
    }
    for path, body in requests.items():
        first, second = twice(path, body)
        assert (first.status_code, second.status_code, first.json()) == (201, 201, second.json()), path
    pages = [start(idempotency_key="a", seed=seed)["Location"] for seed in (0, 0, 1)]
    assert pages[0] == pages[1] != pages[2]
    assert (Run.objects.count(), Experiment.objects.count(), Team.objects.count()) == (4, 1, 2)


def test_a_refusal_is_not_remembered_and_a_secret_is_not_stored(twice, api):
    api("POST", "datasets/", {"name": "Taken"})
    assert [answer.status_code for answer in twice("datasets/", {"name": "Taken"})] == [400, 400]
    assert not Receipt.objects.exists()
    first, second = twice("tokens/", {"name": "script"})
    assert (second.status_code, ApiToken.objects.count()) == (409, 1)
    assert first.json()["token"] not in Receipt.objects.get().body


def test_an_account_that_is_created_twice_is_logged_in(api):
    link = api("POST", "invitations/").json()["link"]
    account = {"username": "new", "password1": "a long phrase", "password2": "a long phrase"}
    Client().post(link, account)  # its answer, with the cookie, is dropped by the second click
    assert Client().post(link, account | {"password1": "a guess"}).status_code == 404
    assert Client().post(link, account, follow=True).context["request"].user.username == "new"


def test_a_link_into_ones_other_team_offers_to_switch(api, log_in, member, run):
    both, stranger = log_in("both"), log_in("stranger")
    log_in("both", member.membership.team.name)
    assert "This is in Team of member" in both.get(run.get_absolute_url()).text
    assert "Team of member" not in stranger.get(run.get_absolute_url()).text
    api("DELETE", f"runs/{run.pk}/")
    assert "This is in the bin" in member.get(run.get_absolute_url()).text
