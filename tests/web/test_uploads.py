import io
import shutil
import zipfile
from base64 import b64encode
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.test import RequestFactory

from helpers import CHUNK, TUS, begin_upload
from posefold_web.datasets.models import Sequence
from posefold_web.media import serve_file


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
        lambda files: zipped(
            {
                "__MACOSX/._Icon\r": b"",
                "a/9.41\u202fAM.png": b"",
                **{f"a/take/{path}": data for path, data in files.items()},
            }
        ),
        lambda files: {path.removeprefix("videos/"): data for path, data in files.items() if "background" not in path},
    ],
    ids=["folder", "zip", "loose files"],
)
def test_every_packing_gives_the_same_sequence(upload, walk_files, pack):
    sequence = Sequence.objects.get(pk=upload(pack(walk_files)).json()["id"])
    assert (sequence.frame_count, sequence.fps, sequence.has_reference) == (72, 60, True)
    assert sequence.calibration.camera_names == ["cam1", "cam2", "cam3", "cam4"]


def test_a_mistake_is_named_without_server_paths_and_can_be_mended(api, member, upload, walk_files):
    refused = upload({**walk_files, "videos/cam2.mp4": b"not a video"})
    assert refused.status_code == 400
    assert refused.json()["detail"].startswith("videos/cam2.mp4: cannot be read as a video")
    sequence, video = Sequence.objects.get().pk, walk_files["videos/cam2.mp4"]
    begin_upload(member, sequence, "videos/cam2.mp4", len(video), video)
    assert api("POST", f"sequences/{sequence}/save/").status_code == 200


def test_a_broken_video_is_left_out_and_spoils_nothing_else(api, draft, walk_files):
    sequence = draft({**walk_files, "videos/cam2.mp4": b"not a video"})
    proposals = api("GET", f"sequences/{sequence}/pairing/").json()
    assert [(each["path"], each["camera"]) for each in proposals if each["problem"]] == [("videos/cam2.mp4", "")]
    saved = api("POST", f"sequences/{sequence}/save/", {"files": proposals}).json()
    assert saved["camera_names"] == ["cam1", "cam3", "cam4"]


@pytest.mark.parametrize("names", [["GX010", "GX009", "GX011", "GX012"], ["b_02", "z_01", "a_03", "c_04"]])
def test_other_names_are_guessed_and_shown(api, draft, walk_files, names):
    videos = {f"{name}.MP4": walk_files[f"videos/cam{n}.mp4"] for name, n in zip(names, (2, 1, 3, 4), strict=True)}
    sequence = draft({"rig.toml": walk_files["calibration.toml"], **videos})
    if names[0].startswith("GX"):  # their numbers are not the cameras'
        assert "has no camera of this name" in api("POST", f"sequences/{sequence}/save/").json()["detail"]
    proposals = api("GET", f"sequences/{sequence}/pairing/").json()
    assert all(each["guessed"] for each in proposals)
    api("POST", f"sequences/{sequence}/save/", {"files": proposals})
    assert [view.video.path.stem for view in Sequence.objects.get().open().views] == [names[n] for n in (1, 0, 2, 3)]


def test_a_calibration_is_kept_and_reused(api, upload, sequence, walk_files):
    videos = {path: data for path, data in walk_files.items() if path.startswith("videos")}
    second = Sequence.objects.get(pk=upload(videos, calibration=sequence.calibration_id).json()["id"])
    assert second.open().cameras[2].centre == pytest.approx(sequence.open().cameras[2].centre)
    assert upload(walk_files).json()["calibration"] == sequence.calibration_id
    assert "has this calibration" in api("DELETE", f"calibrations/{sequence.calibration_id}/").json()["detail"]


def test_a_pairing_cannot_name_a_file_outside_the_upload(upload, sequence, walk_files):
    elsewhere = f"../../{sequence.pk}/input/"
    files = [{"path": f"{elsewhere}videos/cam1.mp4", "kind": "videos", "camera": "cam1"}]
    assert upload(walk_files, files=files).status_code == 400
    assert upload(walk_files, calibration_file=f"{elsewhere}calibration.toml").status_code == 400


def test_an_upload_goes_on_from_where_it_stopped(api, member, draft):
    sequence = draft({})
    url = begin_upload(member, sequence, "videos/a.mp4", 10, b"0123").headers["Location"]

    def send(offset, content, content_type=CHUNK):
        return member.patch(url, content, content_type, headers=TUS | {"Upload-Offset": str(offset)})

    assert "has not arrived whole" in api("POST", f"sequences/{sequence}/save/").json()["detail"]
    assert (member.head(url, headers=TUS).headers["Upload-Offset"], member.head(url).status_code) == ("4", 412)
    refused = [send(2, b"23"), send(4, b"4567890"), send(4, b"45", "text/plain")]
    assert [each.status_code for each in refused] == [409, 400, 415]
    assert send(4, b"456789").headers["Upload-Offset"] == "10"
    assert (Sequence.objects.get().input_folder / "videos" / "a.mp4").read_bytes() == b"0123456789"
    assert member.delete(url, headers=TUS).status_code == 204
    assert api("GET", f"sequences/{sequence}/uploads/").json() == []


def test_limits_and_a_full_disk_are_refused_at_once(member, draft, monkeypatch):
    sequence = draft({})
    assert begin_upload(member, sequence, "a.mp4", 65 * 2**30).status_code == 413
    for path in ("../a", "/a", "a/" * 9 + "b", "a\0"):
        assert begin_upload(member, sequence, path, 1).status_code == 400
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**30))
    refused = begin_upload(member, sequence, "a.mp4", 2**30)
    assert (refused.status_code, "disk is full" in refused.json()["detail"]) == (507, True)


def test_a_damaged_entry_of_a_zip_spoils_nothing_else(upload, walk_files):
    archive = zipped({**walk_files, "notes.txt": b"a note"})["take.zip"].replace(b"a note", b"a nope")
    assert upload({"take.zip": archive}).json()["warnings"][0].startswith("'notes.txt' in take.zip cannot be unpacked")


def test_a_link_in_a_zip_stays_a_plain_file(draft):
    link = zipfile.ZipInfo("videos/cam1.mp4")
    link.external_attr = 0o120777 << 16
    draft(zipped({link: str(settings.DATA_DIR / "secret_key")}))
    assert [file.is_symlink() for file in Sequence.objects.get().folder.rglob("cam1.mp4")] == [False]


def test_an_empty_upload_says_what_is_missing(upload):
    assert upload({}).json()["detail"].startswith("The sequence: has no footage")


def test_a_broken_reference_spoils_nothing_else(upload, walk_files):
    sequence = upload({**walk_files, "truth.trc": b"?"}).json()
    assert not sequence["has_reference"]
    assert sequence["warnings"][0].startswith("The reference is left out. truth.trc: not a valid TRC")


@pytest.mark.parametrize("path", ["../../escaped", "/escaped", "a\\..\\..\\..\\escaped"])
def test_a_zip_cannot_write_outside_its_sequence(draft, path):
    draft(zipped({path: b"x"}))
    assert "is not a path that can be stored" in Sequence.objects.get().warnings[0]
    assert not list(settings.DATA_DIR.rglob("escaped"))


def test_files_that_have_not_begun_are_listed_and_must_be_left_out_on_purpose(api, member, draft, walk_files):
    late = {"path": "videos/cam4.mp4", "length": len(walk_files.pop("videos/cam4.mp4"))}
    sequence = draft(walk_files)
    announced = [late, {"path": "videos/cam1.mp4", "length": 1}]
    for _ in range(2):
        assert api("POST", f"sequences/{sequence}/uploads/", {"files": announced}).status_code == 204
    assert b"videos/cam4.mp4 has 0" in member.get(f"/sequences/{sequence}/upload/").content
    assert api("POST", f"sequences/{sequence}/save/").json()["detail"].startswith("videos/cam4.mp4: has not arrived")
    api("DELETE", f"sequences/{sequence}/uploads/")
    assert api("POST", f"sequences/{sequence}/save/").json()["camera_names"] == ["cam1", "cam2", "cam3"]
    assert "saved already" in api("POST", f"sequences/{sequence}/save/").json()["detail"]


def test_every_file_is_used_or_named(api, member, draft, walk_files):
    files = {"cam1.M2TS": walk_files["videos/cam1.mp4"], "consent.pdf": b"%PDF-", "cams.yml": b"[" * 100}
    sequence = draft(files)
    page = member.get(f"/sequences/{sequence}/upload/").text
    assert "<br>consent.pdf" in page
    assert "cams.yml: is nested over the limit" in page
    assert api("POST", f"sequences/{sequence}/save/").json()["camera_names"] == ["cam1"]


def test_proxies_are_served_in_ranges(member, sequence, work):
    work()
    url, content = f"/sequences/{sequence.pk}/proxies/0.mp4", sequence.proxy_file(0).read_bytes()
    part = member.get(url, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.getvalue()) == (206, content[10:20])
    assert part.headers["Content-Range"] == f"bytes 10-19/{len(content)}"
    assert member.get(url, headers={"Range": "bytes=-5"}).getvalue() == content[-5:]
    assert member.get(url, headers={"Range": f"bytes={len(content)}-"}).status_code == 416
    assert member.head(url, headers={"Range": "bytes=10-19"}).status_code == 200
    assert member.get(url, headers={"Range": "bytes=10-19", "If-Range": '"old"'}).getvalue() == content


def test_a_download_that_is_resumed_gets_all_the_rest(tmp_path):
    (tmp_path / "joints.trc").write_bytes(content := bytes(range(256)) * 10_000)
    request = RequestFactory().get("/", headers={"Range": "bytes=7-"})
    assert serve_file(request, tmp_path / "joints.trc", "text/plain", download=True).getvalue() == content[7:]


def test_tus_takes_an_overridden_method_and_gives_its_metadata_back(member, draft):
    metadata = f"filename /w==,path YS5tcDQ=,sequence {b64encode(draft({}).encode()).decode()}"
    url = member.post("/api/v1/uploads/", b"", CHUNK, headers=TUS | {"Upload-Length": "3", "Upload-Metadata": metadata})
    url, as_patch = url["Location"], TUS | {"X-HTTP-Method-Override": "PATCH", "Upload-Offset": "0"}
    assert member.post(url, b"ab", CHUNK, headers=as_patch).status_code == 204
    member.get(url, headers=TUS | {"X-HTTP-Method-Override": "DELETE"})
    state = member.head(url, headers=TUS)
    assert (state["Upload-Offset"], state["Upload-Metadata"]) == ("2", metadata)
    refused = member.patch(url, b"c", CHUNK, headers=TUS | {"Upload-Offset": "x"})
    assert (refused.status_code, refused["Tus-Resumable"]) == (400, "1.0.0")
