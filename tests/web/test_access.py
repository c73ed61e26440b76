import uuid

import pytest
from django.test import Client

from posefold_web.teams.models import Invitation, Team

ACCOUNT = {"username": "first", "password1": "a long phrase", "password2": "a long phrase"}


def test_the_link_creates_one_account_and_no_more(client, django_user_model):
    link = f"/join/{Invitation.issue(Team.first())}/"
    assert client.post(link, {**ACCOUNT, "password2": "a slip"}).status_code == 200
    assert client.post(link, ACCOUNT).url == "/"
    assert client.get("/").status_code == 200
    assert Client().post(link, {**ACCOUNT, "username": "second"}).status_code == 404
    assert list(Team.first().members.all()) == list(django_user_model.objects.all())


def test_health_needs_no_login(client):
    assert client.get("/healthz").json() == {"status": "ok"}


def test_only_the_team_sees_its_data(member, log_in, client, run, work):
    work()
    stranger, sequence = log_in("stranger"), run.sequence
    pages = [f"/sequences/{sequence.pk}/{rest}" for rest in ("", "proxies/0.mp4")]
    pages += [f"/runs/{run.pk}/{rest}" for rest in ("", "files/joints.trc")]
    api = [f"/api/v1/sequences/{sequence.pk}/", f"/api/v1/runs/{run.pk}/"]
    for url in pages + api:
        assert [who.get(url).status_code for who in (member, stranger, client)] == [
            200,
            404,
            403 if url in api else 302,
        ]
    assert stranger.post(f"/runs/{run.pk}/cancel/").status_code == 404
    assert stranger.put(f"/api/v1/sequences/{sequence.pk}/files/a/", b"").status_code == 404
    assert stranger.get("/api/v1/runs/").json()["results"] == []
    assert b"take" not in stranger.get("/").content


@pytest.mark.parametrize("url", ["/runs/x/", f"/runs/{uuid.uuid4()}/", "/api/v1/runs/x/"])
def test_bad_ids_are_not_found(member, url):
    assert member.get(url).status_code == 404


def test_a_name_stays_text(member, upload, walk_files):
    upload(walk_files, name="<script>x</script>")
    assert b"&lt;script&gt;x" in member.get("/").content
