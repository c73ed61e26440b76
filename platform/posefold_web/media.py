"""Storing files, and serving them with the range requests that video needs and Django's FileResponse ignores."""

import re
from collections.abc import Iterator
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from posefold_web.data_folder import check_space

# A paused stream would hold one of the browser's few connections, so a player gets this much and asks again.
_MOST_BYTES, _OPEN_ENDED_BYTES = 2**20, 2**18


def serve_file(request: HttpRequest, path: Path, content_type: str, *, download: bool = False) -> HttpResponseBase:
    if not path.is_file():
        raise Http404
    size = path.stat().st_size
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, max-age=3600"}
    wanted = re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", request.headers.get("Range", "").lower())
    # RFC 9110 has ranges only for GET. No validator is sent, so none in If-Range can match.
    if not wanted or not any(wanted.groups()) or request.method != "GET" or "If-Range" in request.headers:
        return FileResponse(path.open("rb"), content_type=content_type, as_attachment=download, headers=headers)
    if wanted[1]:
        first, last = int(wanted[1]), min(int(wanted[2] or size), size - 1)
    else:
        first, last = max(size - int(wanted[2]), 0), size - 1
    if first > last:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    if content_type.startswith("video/"):  # a program that resumes a download would take a part for all the rest
        last = min(last, first + (_MOST_BYTES if wanted[2] else _OPEN_ENDED_BYTES) - 1)
    headers |= {"Content-Range": f"bytes {first}-{last}/{size}", "Content-Length": str(last + 1 - first)}
    return StreamingHttpResponse(_blocks(path, first, last + 1), content_type=content_type, status=206, headers=headers)


def _blocks(path: Path, start: int, stop: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        while block := file.read(min(stop - file.tell(), _MOST_BYTES)):
            yield block


def store_upload(upload: UploadedFile, path: Path) -> None:
    check_space(upload.size or 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(upload.chunks())
