"""Storing files, and serving them with the range requests that video needs and Django's FileResponse ignores."""

import re
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase

from posefold_web.data_folder import check_space

# Each stalled stream would hold one of the server's threads, so a player gets this much and asks again.
_MOST_BYTES, _OPEN_ENDED_BYTES = 2**20, 2**18


def serve_file(request: HttpRequest, path: Path, content_type: str, *, download: bool = False) -> HttpResponseBase:
    if not path.is_file():
        raise Http404
    size = path.stat().st_size
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, max-age=3600"}
    wanted = re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", request.headers.get("Range", ""))
    if not wanted or not any(wanted.groups()):
        return FileResponse(path.open("rb"), content_type=content_type, as_attachment=download, headers=headers)
    if wanted[1]:
        first, last = int(wanted[1]), min(int(wanted[2] or size), size - 1)
    else:
        first, last = max(size - int(wanted[2]), 0), size - 1
    if first > last:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    with path.open("rb") as file:
        file.seek(first)
        content = file.read(min(last + 1 - first, _MOST_BYTES if wanted[2] else _OPEN_ENDED_BYTES))
    headers["Content-Range"] = f"bytes {first}-{first + len(content) - 1}/{size}"
    return HttpResponse(content, content_type=content_type, status=206, headers=headers)


def store_upload(upload: UploadedFile, path: Path) -> None:
    check_space(upload.size or 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(upload.chunks())
