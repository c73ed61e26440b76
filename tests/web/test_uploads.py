import io
import zipfile

import pytest
from django.conf import settings

from posefold_web.datasets.models import Sequence


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return {"take.zip": content.getvalue()}


@pytest.mark.parametrize(
    "pack",
    [
        lambda files: {f"take/{path}": data for path, data in files.items()},
        lambda files: zipped({"__MACOSX/a": b"", **{f"a/take/{path}": data for path, data in files.items()}}),
        lambda files: {path.removeprefix("videos/"): data for path, data in files.items() if "background" not in path},
    ],
    ids=["folder", "zip", "loose files"],
)
def test_every_packing_gives_the_same_sequence(upload, walk_files, pack):
    sequence = Sequence.objects.get(pk=upload(pack(walk_files)).json()["id"])
    assert (sequence.frame_count, sequence.fps, sequence.has_reference) == (72, 60, True)
    assert sequence.calibration.camera_names == ["cam1", "cam2", "cam3", "cam4"]


def test_a_mistake_is_named_without_server_paths_and_can_be_mended(member, upload, walk_files):
    refused = upload({**walk_files, "videos/cam2.mp4": b"not a video"})
    assert refused.status_code == 400
    assert refused.json()["detail"].startswith("videos/cam2.mp4: cannot be read as a video")
    url = f"/api/v1/sequences/{Sequence.objects.get().pk}"
    member.put(f"{url}/files/videos/cam2.mp4/", walk_files["videos/cam2.mp4"])
    assert member.post(f"{url}/finish/").status_code == 200


def test_an_empty_upload_says_what_is_missing(upload):
    assert upload({}).json()["detail"].startswith("The sequence: has no footage")


def test_a_broken_reference_spoils_nothing_else(upload, walk_files):
    sequence = upload({**walk_files, "truth.trc": b"?"}).json()
    assert not sequence["has_reference"]
    assert sequence["warnings"][0].startswith("The reference is left out. truth.trc: not a valid TRC")


@pytest.mark.parametrize("path", ["../../escaped", "/escaped", "a\\..\\..\\..\\escaped"])
def test_a_zip_cannot_write_outside_its_sequence(upload, path):
    assert upload(zipped({path: b"x"})).status_code == 400
    assert not list(settings.DATA_DIR.rglob("escaped"))


def test_a_finished_sequence_cannot_be_changed(member, sequence):
    assert member.put(f"/api/v1/sequences/{sequence.pk}/files/calibration.toml/", b"").status_code == 400
    assert member.delete(f"/api/v1/sequences/{sequence.pk}/").status_code == 400


def test_proxies_are_served_in_ranges(member, sequence, work):
    work()
    url, content = f"/sequences/{sequence.pk}/proxies/0.mp4", sequence.proxy_file(0).read_bytes()
    part = member.get(url, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, content[10:20])
    assert part.headers["Content-Range"] == f"bytes 10-19/{len(content)}"
    assert member.get(url, headers={"Range": "bytes=-5"}).content == content[-5:]
    assert member.get(url, headers={"Range": f"bytes={len(content)}-"}).status_code == 416
