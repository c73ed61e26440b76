"""Files that claim gigabytes are refused with their limit, on every way into the server."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

import oversized
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.models import Sequence
from posefold_web.runs.models import Run

TOO_DEEP = "is nested over the limit of 20 levels"
TOO_MANY_POSITIONS = "has 1,000,000 frames of 999 joints or markers, over the limit of 30,000,000 positions"


def assert_refused(answer, message):
    assert answer.status_code == 400
    assert message in answer.text


@pytest.mark.parametrize(
    ("name", "content"),
    [("calibration.yml", oversized.NESTED_YAML), ("calibration.toml", oversized.DOTTED_TOML)],
    ids=["yaml", "toml"],
)
def test_a_calibration(api, member, draft, walk_files, name, content):
    sequence, message = draft({name: content, "cam1.mp4": walk_files["videos/cam1.mp4"]}), f"{name}: {TOO_DEEP}"
    assert message in member.get(f"/sequences/{sequence}/upload/").text
    assert_refused(api("GET", f"sequences/{sequence}/pairing/"), message)
    assert_refused(api("POST", f"sequences/{sequence}/save/"), message)
    assert member.get(f"/sequences/{sequence}/thumbnail.jpg?path=cam1.mp4").status_code == 200


@pytest.mark.parametrize("kind", ["video", "images"])
def test_footage(api, member, draft, kind):
    if kind == "video":
        path, files = "cam1.avi", {"cam1.avi": oversized.endless_avi()}
        message = "claims 2,000,000,000 frames, over the limit of 1,000,000"
    else:
        path, files = "cam1", dict.fromkeys(["cam1/0.png", "cam1/1.png"], oversized.png(32_000))
        message = "the pictures are over the limit of 8192 px a side"
    sequence = draft(files)
    assert message in member.get(f"/sequences/{sequence}/upload/").text
    assert message in api("GET", f"sequences/{sequence}/pairing/").json()[0]["problem"]
    assert_refused(member.get(f"/sequences/{sequence}/thumbnail.jpg?path={path}"), message)
    assert_refused(api("POST", f"sequences/{sequence}/save/", {"fps": 30}), message)


def test_a_clock_of_millions_of_frames_and_then_a_reference(api, draft, walk_files):
    files = {path: content for path, content in walk_files.items() if path != "truth.trc"}
    sequence = draft(files | {"truth.bvh": oversized.bvh()})
    clock = {"fps": 10_000, "offsets_s": dict.fromkeys(["cam2", "cam3", "cam4"], 3600)}
    assert_refused(api("POST", f"sequences/{sequence}/save/", clock), "over the limit of 1,000,000 frames")
    assert TOO_MANY_POSITIONS in str(api("POST", f"sequences/{sequence}/save/").json()["warnings"])
    assert not Sequence.objects.get().has_reference


def test_motion_to_start_from_to_import_and_to_train_on(member, sequence, work):
    def wide():
        return SimpleUploadedFile("wide.bvh", oversized.bvh())

    def mapped():
        markers = SimpleUploadedFile("markers.toml", oversized.DOTTED_TOML)
        return SimpleUploadedFile("take.trc", oversized.trc([[1, 0, 1, 1, 1]])), markers

    def post(path, **fields):
        return member.post(f"/api/v1/{path}", {"sequence": sequence.pk, **fields})

    assert_refused(post("runs/", start_source="file", start_file=wide()), f"wide.bvh: {TOO_MANY_POSITIONS}")
    action = SimpleUploadedFile("huge.npz", oversized.npz((10**10,)))
    assert_refused(post("runs/", action_files=[action]), "its arrays claim over 32 MB")

    take, markers = mapped()
    runs = [post("runs/import/", file=wide()), post("runs/import/", file=take, markers=markers)]
    actions = [post("actions/", name="wide", motions=[wide()]), post("actions/", name="mapped", motions=mapped())]
    work()
    for model, answers in ((Run, runs), (TrainedAction, actions)):
        errors = [model.objects.get(pk=answer.json()["id"]).job.error for answer in answers]
        assert f"wide.bvh: {TOO_MANY_POSITIONS}" in errors[0]
        assert f"markers.toml: {TOO_DEEP}" in errors[1]
