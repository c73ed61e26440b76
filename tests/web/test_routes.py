"""Every route, with every method, as people who should not get far."""

import uuid

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from helpers import TUS, begin_upload
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.models import Dataset, Upload
from posefold_web.runs.models import Experiment
from posefold_web.teams.models import ApiToken, Invitation, TeamData

READING, CHANGING = ("GET", "HEAD", "OPTIONS"), ("POST", "PUT", "PATCH", "DELETE")
MARK = "confidential"
PUBLIC = {"health", "login", "logout", "join", "set-password", "schema", "api-docs"}
# Routes without an object of their own.
LISTS = {
    "account", "team", "home", "library", "upload", "runs", "compare", "experiments", "actions", "bin", "api-bin",
    "api-account-list", "api-account-password", "api-account-switch", "api-team-list", "api-member-list",
    "api-invitation-list", "api-token-list", "api-dataset-list", "api-subject-list", "api-calibration-list",
    "api-sequence-list", "api-upload-list", "api-action-list", "api-method-list", "api-run-list", "api-run-import",
    "api-run-table", "demo", "api-sample", "api-experiment-list",
}  # fmt: skip
VIEWERS_CHANGE = {
    "account",
    "api-account-list",
    "api-account-password",
    "api-account-switch",
    "api-token-list",
    "api-token-detail",
}
VIEWERS_CANNOT_READ = {"upload", "api-invitation-list", "api-invitation-detail"}


def route_names(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from route_names(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name]


@pytest.fixture
def objects(api, member, upload, draft, walk_files, work):
    """For each route that has an object, its arguments for one of the member's. All their names hold the MARK."""
    team = member.membership.team
    sequence = upload(walk_files, MARK, subject=MARK).json()
    Dataset.objects.update(name=MARK)
    dataset, unsaved = Dataset.objects.get(), draft({}, MARK)
    begin_upload(member, unsaved, f"{MARK}.mp4", 9)
    run = api("POST", "runs/", {"sequence": sequence["id"], "method": "torus"}).json()["id"]
    api("PATCH", f"runs/{run}/", {"notes": MARK, "tags": [MARK]})
    member.post("/api/v1/actions/", {"name": MARK, "motions": SimpleUploadedFile("a.trc", walk_files["truth.trc"])})
    comment = {"key": "a", "kind": "comment", "data": {"frame": 0, "text": MARK}}
    assert api("POST", f"sequences/{sequence['id']}/annotations/", comment).status_code == 200
    api("GET", f"sequences/{sequence['id']}/layers/0/")
    work()
    experiment = Experiment.objects.create(dataset=dataset, name=MARK, methods=[], sweep={})
    binned = Dataset.objects.create(team=team, name=f"{MARK} too")
    binned.move_to_bin()
    groups = {
        "dataset api-dataset-detail": [dataset.pk],
        "sequence thumbnail api-sequence-detail api-sequence-prepare": [sequence["id"]],
        "api-annotations api-history api-annotations-file": [sequence["id"]],
        "rig api-rig inputs api-reference api-sequence-replace": [sequence["id"]],
        "api-run-export": [run, "csv"],
        "proxy api-sequence-layers": [sequence["id"], 0],
        "clip": [sequence["id"], 0, 0],
        "draft api-sequence-uploads api-sequence-unpack api-sequence-pairing api-sequence-save": [unsaved],
        "api-upload-detail": [Upload.objects.get().pk],
        "api-subject-detail api-subject-forget-body": [dataset.sequences.get(pk=sequence["id"]).subject_id],
        "api-calibration-detail api-calibration-file api-calibration-forget-ground": [sequence["calibration"]],
        "api-action-detail api-action-file": [TrainedAction.objects.get().pk],
        "run api-run-detail api-run-clone api-run-cancel api-run-keep-body": [run],
        "report api-run-overlay api-run-reference api-run-retrack api-run-train": [run],
        "api-run-curves api-run-regroup": [run],
        "api-run-file": [run, "joints.trc"],
        "experiment api-experiment-detail api-experiment-cancel api-experiment-summary": [experiment.pk],
        "api-bin-restore": ["dataset", binned.pk],
        "api-team-detail": [team.pk],
        "api-member-detail api-member-password-link": [member.membership.pk],
        "api-invitation-detail": [Invitation.issue(team=team)[0].pk],
        "api-token-detail": [ApiToken.issue(membership=member.membership, name=MARK)[0].pk],
    }
    return {name: arguments for names, arguments in groups.items() for name in names.split()}


def stored(team):
    models = [model for model in apps.get_models() if issubclass(model, TeamData)]
    return {model: list(model.with_binned(team).order_by("pk").values()) for model in models}


def test_every_route_keeps_out_whom_it_should(objects, member, log_in):
    assert sorted(route_names()) == sorted([*PUBLIC, *LISTS, *objects]), "each route must be listed here, once"
    team = member.membership.team
    viewer, stranger, by_token = log_in("viewer", team.name, "viewer"), log_in("stranger"), log_in("script")
    by_token = Client(headers={"Authorization": f"Bearer {ApiToken.issue(membership=by_token.membership)[1]}"})
    before = stored(team)
    for name in sorted([*LISTS, *objects]):
        url = reverse(name, args=objects.get(name, [])) + f"?run={objects['run'][0]}"
        is_api = url.startswith("/api/")
        offered = member.get(url, headers=TUS).status_code
        assert offered in (200, 405) or (name, offered) == ("demo", 302), name

        def ask(client, method, url=url):
            return client.generic(method, url, "{}", "application/json", headers=TUS)

        for method in READING + CHANGING:
            where = f"{method} {name}"
            assert ask(Client(), method).status_code == (401 if is_api else 302), where
            for outsider in (stranger, by_token) if is_api else (stranger,):
                answer = ask(outsider, method)
                assert MARK.encode() not in answer.getvalue(), where
                assert answer.status_code in (404, 405) or name in LISTS, where
            expected = {403}
            if method in READING and name not in VIEWERS_CANNOT_READ:
                expected = {offered} if method == "GET" else {200, 204, 405, offered}
            elif name in VIEWERS_CHANGE:
                expected = {400, 404, 405}
            assert ask(viewer, method).status_code in expected, where
    assert stored(team) == before


def test_another_teams_ids_are_refused_in_a_request_too(objects, api, log_in):
    stranger, sequence = log_in("stranger"), objects["sequence"][0]
    own = api("POST", "sequences/", {"name": "own", "dataset": "Own"}, client=stranger).json()["id"]
    answers = [
        api("POST", "runs/", {"sequence": sequence}, client=stranger),
        stranger.post("/api/v1/runs/import/", {"sequence": sequence, "file": SimpleUploadedFile("a.trc", b"x")}),
        api(
            "POST", "experiments/", {"name": "a", "methods": ["mp"], "dataset": objects["dataset"][0]}, client=stranger
        ),
        api("POST", f"sequences/{own}/save/", {"calibration": objects["api-calibration-file"][0]}, client=stranger),
        begin_upload(stranger, objects["draft"][0], "a.mp4", 1),
    ]
    for answer in answers:
        assert (answer.status_code, b"does not exist" in answer.content) == (400, True)


@pytest.mark.parametrize(
    "url", ["/runs/x/", f"/runs/{uuid.UUID(int=1)}/", "/api/v1/runs/x/", "/runs/compare/?run=x", f"/datasets/{2**70}/"]
)
def test_bad_ids_are_not_found(member, url):
    assert member.get(url).status_code == 404


def test_a_session_needs_the_csrf_token_and_a_bad_token_falls_back_on_nothing(member):
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = member.cookies
    assert strict.post("/api/v1/datasets/", {"name": "a"}).status_code == 403
    assert strict.post("/api/v1/datasets/", {"name": "a"}, headers={"Authorization": "Bearer x"}).status_code == 401


def test_health_and_the_schema_need_no_login(client, tmp_path):
    assert client.get("/healthz").json() == {"status": "ok"}
    assert "/api/v1/runs/" in client.get("/api/schema/?format=json").json()["paths"]
    assert "default-src 'self'" in client.get("/login/").headers["Content-Security-Policy"]
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")


def test_a_name_stays_text(member, upload, walk_files):
    upload(walk_files, name="<script>x</script>")
    assert b"&lt;script&gt;x" in member.get("/").content
