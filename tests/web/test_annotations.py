import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

PIN = {"frame": 5, "camera": "cam1", "joint": "head", "points": [[30.0, 40.0]]}


@pytest.fixture
def edit(api, sequence, member):
    def edit(data, *, key="pin:5:head:cam1", kind="pin", query="", client=member, **fields):
        body = {"key": key, "kind": kind, "data": data, **fields}
        return api("POST", f"sequences/{sequence.pk}/annotations/{query}", body, client=client)

    return edit


def test_an_edit_is_made_once_and_never_over_an_unseen_one(api, edit, sequence, log_in, member):
    first = edit(PIN, mark="a").json()
    assert edit(PIN, mark="a").json() == first
    colleague = log_in("colleague", member.membership.team.name)
    refused = edit(PIN | {"points": [[1, 1]]}, client=colleague)
    assert (refused.status_code, refused.json()["author"]) == (409, "member")
    assert edit(None, base=first["id"], client=colleague).status_code == 200
    assert edit(PIN, base=first["id"]).status_code == 409
    history = api("GET", f"sequences/{sequence.pk}/annotations/history/").json()
    assert [(each["author"], each["data"]) for each in history] == [("colleague", None), ("member", PIN)]


@pytest.mark.parametrize(("point", "status"), [("left_toe", 200), ("nose", 200), ("sacrum", 400)])
def test_the_landmarks_that_are_drawn_can_be_pinned(edit, point, status):
    assert edit(PIN | {"joint": point}, key=f"pin:5:{point}:cam1").status_code == status


def test_points_are_stored_in_the_footages_pixels(api, edit, sequence):
    assert edit(PIN, query="?pixels=proxy").json()["data"]["points"][0] == pytest.approx([30, 40], abs=0.1)
    (stored,) = api("GET", f"sequences/{sequence.pk}/annotations/").json()
    assert stored["data"]["points"][0] != pytest.approx([30, 40], abs=1)


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("pin", PIN | {"frame": 72}),
        ("pin", PIN | {"camera": "cam9"}),
        ("pin", PIN | {"joint": "left_knee"}),
        ("pin", PIN | {"points": [["nan", 1]]}),
        ("pin", []),
        ("label", {"first": 9, "last": 3, "action": "a"}),
        ("label", {"first": 1, "last": 3, "action": "=cmd"}),
        ("ignore", {"first": 1, "last": 3, "camera": "cam1", "points": [[0, 0], [9, 9], [9, 0], [0, 9]]}),
    ],
)
def test_what_does_not_fit_is_refused(edit, kind, data):
    assert edit(data, kind=kind).status_code == 400


def test_an_import_is_whole_or_nothing_and_keeps_what_is_there(api, edit, member, sequence):
    url = f"/api/v1/sequences/{sequence.pk}/annotations/file/"
    edit(PIN)
    exported = member.get(url).json()

    def send(*more, text=None):
        content = text or json.dumps(exported | {"annotations": more}).encode("utf-8-sig")
        return member.post(url, {"file": SimpleUploadedFile("a.json", content)}).json()

    label = {"key": "k", "kind": "label", "data": {"first": 0, "last": 9, "action": "walk"}}
    moved = exported["annotations"][0] | {"data": PIN | {"points": [[1, 1]]}}
    assert "annotation 2 does not fit" in send(label, label | {"data": {}})["detail"]
    assert "is not a file of annotations" in send(text=b"[" * 100_000)["detail"]
    assert member.get(url).json() == exported
    assert send(label, moved) == {"added": 1, "differing": 1}
    assert member.get(url).json()["annotations"] == [*exported["annotations"], label]


def test_a_child_keeps_its_corrections_and_needs_new_ones_to_go_on(api, edit, run, work):
    work()
    assert "no new correction" in api("POST", f"runs/{run.pk}/retrack/").json()["detail"]
    swap = {"first": 10, "last": 12, "limbs": "arms", "run": str(run.pk)}
    edit(swap, key="s", kind="swap")
    child = api("POST", f"runs/{run.pk}/retrack/").json()["id"]
    work()
    done = api("GET", f"runs/{child}/").json()
    assert (done["status"], done["source"], done["corrections"]) == ("done", str(run.pk), [swap | {"kind": "swap"}])
    assert api("POST", f"runs/{child}/retrack/").status_code == 400
    assert api("POST", f"runs/{child}/clone/").json()["corrections"] == done["corrections"]


def test_silhouettes_and_the_hull_are_made_when_they_are_asked_for(api, sequence, work):
    url = f"sequences/{sequence.pk}/layers/4/"
    assert [api("GET", url).status_code for _ in range(2)] == [202, 202]
    work()
    frames = json.loads(api("GET", url).getvalue())
    assert (len(frames), len(frames[0]["outlines"])) == (72 - 4 * 16, 4)
    assert len(frames[0]["colours"]) == 2 * len(frames[0]["points"]) > 3000


def test_annotations_stay_on_their_pictures_when_an_offset_changes(api, edit, sequence, run, work, member):
    work()
    edit(PIN)
    for frame in (5, 11, 70):
        edit(PIN | {"camera": "cam2", "frame": frame, "points": [[frame, 1]]}, key=f"pin:{frame}:head:cam2")
    edit(label := {"first": 3, "last": 9, "action": "hop"}, key="a", kind="label")
    api("PATCH", f"sequences/{sequence.pk}/rig/", {"offsets": [{"camera": "cam2", "seconds": 0.1}]})
    work()
    now = {each["key"]: each["data"] for each in api("GET", f"sequences/{sequence.pk}/annotations/").json()}
    assert (now.pop("pin:5:head:cam1"), now.pop("a")) == (PIN, label)
    assert {key: data["points"][0][0] for key, data in now.items() if data} == {
        "pin:11:head:cam2": 5,
        "pin:17:head:cam2": 11,
    }
    # The earlier run shows them on its own frames, and takes no more.
    review = member.get(run.get_absolute_url()).context["review"]
    as_then = api("GET", f"sequences/{sequence.pk}/annotations/?version=0").json()
    assert {each["data"]["frame"] for each in as_then if each["kind"] == "pin" and each["data"]} == {5, 11}
    assert (review["canEdit"], edit(PIN, query="?version=0").status_code) == (False, 400)
