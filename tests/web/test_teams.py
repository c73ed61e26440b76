from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from posefold_web.teams.models import Invitation, LoginAttempt, Membership

PASSWORD = "a long phrase"
ACCOUNT = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def with_password(member):
    member.membership.user.set_password(PASSWORD)
    member.membership.user.save()
    member.force_login(member.membership.user)


def log_in_with(password, name="member", **options):
    return Client().post("/login/", {"username": name, "password": password}, **options).status_code


def test_a_link_lets_one_person_in_with_its_role(api, client):
    link = api("POST", "invitations/", {"role": "viewer"}).json()["link"]
    assert client.post(link, {**ACCOUNT, "password2": "a slip"}).status_code == 200
    assert client.post(link, ACCOUNT).url == "/"
    assert Client().post(link, {**ACCOUNT, "username": "second"}).status_code == 404
    roles = [(each["username"], each["role"]) for each in api("GET", "members/").json()["results"]]
    assert roles == [("member", "owner"), ("new", "viewer")]


def test_a_link_ends_after_a_week_or_with_its_authors_ownership(api, log_in, member, client):
    old = api("POST", "invitations/").json()["link"]
    Invitation.objects.update(created=timezone.now() - timedelta(days=8))
    second = log_in("second", member.membership.team.name, "owner")
    theirs = api("POST", "invitations/", {"role": "owner"}, client=second).json()["link"]
    api("PATCH", f"members/{second.membership.pk}/", {"role": "viewer"})
    assert [client.get(link).status_code for link in (old, theirs)] == [404, 404]


def test_someone_in_two_teams_sees_one_at_a_time(api, log_in, member):
    other = log_in("other")
    api("POST", "datasets/", {"name": "Theirs"}, client=other)
    member.post(api("POST", "invitations/", client=other).json()["link"])
    assert api("GET", "datasets/").json()["count"] == 1
    assert api("POST", "account/switch/", {"team": member.membership.team_id}).status_code == 204
    assert api("GET", "datasets/").json()["count"] == 0
    assert api("POST", "account/switch/", {"team": log_in("third").membership.team_id}).status_code == 404


def test_an_editor_cannot_manage_the_team_or_empty_the_bin(api, log_in, member):
    editor = log_in("editor", member.membership.team.name)
    own = f"members/{editor.membership.pk}/"
    calls = [("PATCH", own), ("POST", f"{own}password-link/"), ("POST", "invitations/"), ("DELETE", "bin/")]
    assert [api(*call, {"role": "owner"}, client=editor).status_code for call in calls] == [403] * 4
    assert api("POST", "datasets/", {"name": "a"}, client=editor).status_code == 201


def test_the_last_owner_stays(api, member):
    own = f"members/{member.membership.pk}/"
    assert [api(method, own, {"role": "editor"}).status_code for method in ("PATCH", "DELETE")] == [400, 400]
    assert Membership.objects.get().is_owner


def test_a_token_follows_its_members_role_and_ends_with_them(api, log_in, member):
    editor = log_in("editor", member.membership.team.name)
    token = api("POST", "tokens/", {"name": "script"}, client=editor).json()["token"]
    script = Client(headers={"Authorization": f"Bearer {token}"}, enforce_csrf_checks=True)
    assert api("GET", "tokens/", client=editor).json()["results"][0]["token"] is None
    assert script.post("/api/v1/datasets/", {"name": "a"}).status_code == 201
    api("PATCH", f"members/{editor.membership.pk}/", {"role": "viewer"})
    assert script.post("/api/v1/datasets/", {"name": "b"}).status_code == 403
    api("DELETE", f"members/{editor.membership.pk}/")
    assert (script.get("/api/v1/runs/").status_code, editor.get("/").status_code) == (401, 403)


@pytest.mark.usefixtures("with_password")
def test_a_password_is_changed_only_with_the_old_one(api, member):
    assert api("POST", "account/password/", {"old_password": "?", "new_password": "another phrase"}).status_code == 400
    assert api("POST", "account/password/", {"old_password": PASSWORD, "new_password": "short"}).status_code == 400
    api("POST", "account/password/", {"old_password": PASSWORD, "new_password": "another phrase"})
    assert (log_in_with(PASSWORD), log_in_with("another phrase"), member.get("/").status_code) == (200, 302, 200)


def test_an_owners_link_resets_a_password_once_and_opens_no_other_team(api, log_in, member, client):
    editor = log_in("editor", member.membership.team.name)
    url = f"members/{editor.membership.pk}/password-link/"
    link = api("POST", url).json()["link"]
    client.post(client.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert log_in_with(PASSWORD, "editor") == 302
    assert b"no longer works" in Client().get(link, follow=True).content
    log_in("editor", "Another team")
    assert api("POST", url).status_code == 403


@pytest.mark.usefixtures("with_password")
def test_guessing_is_throttled_without_locking_out_other_machines():
    assert [log_in_with(guess) for guess in ("a", "b", "", "c", "d", "e", PASSWORD)] == [200] * 5 + [429] * 2
    assert log_in_with(PASSWORD, REMOTE_ADDR="192.0.2.1") == 302
    LoginAttempt.objects.update(created=timezone.now() - timedelta(minutes=11))
    assert log_in_with(PASSWORD) == 302


@pytest.mark.usefixtures("with_password")
def test_weak_new_passwords_are_not_counted_as_wrong_ones(api):
    for _ in range(7):
        refused = api("POST", "account/password/", {"old_password": PASSWORD, "new_password": "short"})
        assert "too short" in refused.json()["detail"]
    assert log_in_with(PASSWORD) == 302


def test_an_invitation_raises_a_members_role_and_is_not_wasted_on_one_who_has_it(api, log_in, member):
    viewer, link = log_in("viewer", member.membership.team.name, "viewer"), api("POST", "invitations/").json()["link"]
    assert "in this team already, as owner" in member.post(link).text
    assert "Change from viewer to editor" in viewer.get(link).text
    viewer.post(link)
    assert list(Membership.objects.values_list("role", flat=True)) == ["owner", "editor"]
