"""The REST API, as `posefold submit` uses it. It needs no Django."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from itertools import batched
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx

from posefold.errors import InputError
from posefold.formats.folders import is_clutter
from posefold.formats.humaneva import Take
from posefold.formats.layout import KINDS, entries_named
from posefold.formats.run_folder import PEOPLE_FOLDER, remove_jointed_files, remove_people
from posefold.progress import Progress

_LARGEST_CHUNK, _SMALLEST_CHUNK = 8 * 2**20, 64 * 2**10
# A server that has answered once is given this long to come back, as from a restart.
_PATIENCE_S = 120
_POLL_S = 0.2
_FILES_AT_ONCE = 1000
_DOWNLOAD_CHUNK = 2**24
_TUS = {"Tus-Resumable": "1.0.0"}


class Client:
    def __init__(self, address: str, token: str) -> None:
        self.address, self._chunk, self._patience_s = address.rstrip("/"), _LARGEST_CHUNK, 0
        if not (self.address.startswith(("http://", "https://")) and token.isascii() and token.isprintable()):
            raise InputError(f"{address}: needs http:// or https://, and a token as it was printed. Check the two.")
        headers = {"Authorization": f"Bearer {token.strip() or '-'}"}
        self._http = httpx.Client(base_url=f"{self.address}/api/v1/", headers=headers, timeout=120)

    def call(self, method: str, path: str, *, allowed: tuple[int, ...] = (), **options: Any) -> httpx.Response:
        """Statuses other than success and the `allowed` ones raise."""
        deadline = time.monotonic() + self._patience_s
        options.setdefault("headers", {"Idempotency-Key": uuid4().hex})  # it may arrive, and yet be sent again
        while True:
            try:
                response = self._http.request(method, path, **options)
                if response.status_code not in (502, 503, 504):
                    break
                problem = f"its proxy answers {response.status_code}"
            except httpx.TransportError as error:
                problem = str(error) or type(error).__name__
                if "CERTIFICATE_VERIFY_FAILED" in problem:
                    raise InputError(
                        f"{self.address}: its certificate is not trusted. Set SSL_CERT_FILE to it."
                    ) from error
            if time.monotonic() >= deadline:
                raise InputError(f"{self.address}: cannot be reached ({problem}). Run this again to go on.")
            time.sleep(1)
        self._patience_s = _PATIENCE_S
        if not (response.is_success or response.status_code in allowed):
            raise InputError(f"{self.address}: {_complaint(response)}")
        return response

    def upload(
        self,
        path: Path,
        *,
        dataset: str,
        subject: str,
        fps: float | None,
        offsets_s: dict[str, float],
        progress: Progress,
    ) -> Any:
        """The sequence, ready to track. One that is there already, whole or in part, is not sent again."""
        files, name = _files_of(path), path.resolve().name[:100]
        stats = {relative: file.stat() for relative, file in files.items()}
        identity = [name, dataset, subject, fps, offsets_s, *((r, s.st_size, s.st_mtime_ns) for r, s in stats.items())]
        key = hashlib.sha256(repr(identity).encode()).hexdigest()
        known = self.call("GET", "sequences/", params={"upload_key": key}).json()["results"]
        fields = {"name": name, "dataset": dataset, "subject": subject or None, "upload_key": key}
        sequence = known[0] if known else self.call("POST", "sequences/", json=fields).json()
        if sequence["saved"]:
            return sequence
        own = f"sequences/{sequence['id']}/"
        for batch in batched(stats.items(), _FILES_AT_ONCE, strict=False):
            self.call("POST", f"{own}uploads/", json={"files": [{"path": r, "length": s.st_size} for r, s in batch]})
        begun = {upload["path"]: upload for upload in self.call("GET", f"{own}uploads/").json()}
        sent, total = 0, sum(stat.st_size for stat in stats.values())
        for relative, file in files.items():
            upload = begun[relative.replace("\\", "/")]
            offset = upload["offset"]
            while offset < upload["length"]:
                offset = self._send_chunk(upload["id"], file, offset)
                progress(sent + offset, total)
            sent += offset
        if self.call("POST", f"{own}unpack/").json()["job"]:
            self.wait_for(own, progress)
        return self.call("POST", f"{own}save/", json={"fps": fps, "offsets_s": offsets_s}).json()

    def wait_for(self, path: str, progress: Progress) -> Any:
        """A run or a sequence, once its job is done."""
        warned = False
        while (job := (state := self.call("GET", path).json())["job"])["status"] in ("queued", "running"):
            if job["no_worker"] and not warned:
                warned = True
                print("No worker is running yet. Waiting for one.", file=sys.stderr)
            progress(round(100 * job["progress"]), 100)
            time.sleep(_POLL_S)
        if job["status"] != "done":
            raise InputError(job["error"] or "The run was cancelled.")
        return state

    def download(self, run: Any, folder: Path) -> None:
        """It replaces any result that the folder holds, once every file has arrived."""
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            people = {Path(PEOPLE_FOLDER, str(n)): each for n, each in enumerate(run.get("people", []), 1)}
            wanted = {
                within / Path(name).name: f"runs/{each['id']}/files/{name}/"
                for within, each in ({Path(): run} | people).items()
                for name in each["files"]
            }
            arrived = {address: Path(scratch, str(n)) for n, address in enumerate(set(wanted.values()))}
            for address, file in arrived.items():
                self._fetch(address, file)
            remove_people(folder)
            remove_jointed_files(folder)
            for path, address in wanted.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                # The main person's files are wanted twice: at the top, and in people/1.
                is_copied = people and len(path.parts) == 1
                Path(shutil.copy(arrived[address], Path(scratch, "copy")) if is_copied else arrived[address]).replace(
                    folder / path
                )

    def _fetch(self, path: str, target: Path) -> None:
        """In ranges, since a long run's observations take hundreds of megabytes."""
        with target.open("wb") as file:
            while True:
                wanted = f"bytes={file.tell()}-{file.tell() + _DOWNLOAD_CHUNK - 1}"
                response = self.call("GET", path, headers={"Range": wanted, "Accept-Encoding": "identity"})
                is_part = response.status_code == 206
                if not is_part:  # a proxy may pass over the range
                    file.seek(0)
                file.write(response.content)
                if not is_part or file.tell() >= int(response.headers["Content-Range"].rpartition("/")[2]):
                    return

    def _send_chunk(self, upload: str, file: Path, offset: int) -> int:
        """Returns the offset to go on from."""
        with file.open("rb") as source:
            source.seek(offset)
            chunk = source.read(self._chunk)
        if not chunk:
            raise InputError(f"{file}: became shorter during the upload. Run this again once it is complete.")
        headers = _TUS | {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
        allowed = (409, 413) if self._chunk > _SMALLEST_CHUNK else (409,)
        response = self.call("PATCH", f"uploads/{upload}/", headers=headers, content=chunk, allowed=allowed)
        if response.status_code == 413:  # a proxy on the way takes less
            self._chunk //= 2
            return offset
        return int(response.headers["Upload-Offset"])


def _files_of(sequence: Path) -> dict[str, Path]:
    """By their paths within the sequence, and only what a sequence folder is known to hold."""
    if take := Take.at(sequence):
        return {file.relative_to(take.subject.parent).as_posix(): file for file in take.files()}
    if not sequence.exists():
        raise InputError(f"{sequence}: does not exist. Give a sequence folder, a zip of one, or a video.")
    if not sequence.is_dir():
        return {sequence.name: sequence}
    files = []
    for entry in entries_named(
        sequence, *KINDS, "calibration", "truth", "reference", "actions", "markers", PEOPLE_FOLDER
    ):
        walked = (Path(folder, name) for folder, _, names in os.walk(entry, followlinks=True) for name in names)
        files += sorted(walked) if entry.is_dir() else [entry]
    if not files:
        raise InputError(f"{sequence}: has no footage. Put a file for each camera in videos/ or masks/.")
    relative = {file.relative_to(sequence): file for file in files}
    return {path.as_posix(): file for path, file in relative.items() if not any(map(is_clutter, path.parts))}


def _complaint(response: httpx.Response) -> str:
    if response.status_code == 413 and "Tus-Resumable" not in response.headers:
        return "a file is larger than it or its proxy takes in one request. Send a shorter one, or raise the limit."
    if not response.headers.get("Content-Type", "").startswith("application/json"):
        return (
            f"answered {response.status_code} {response.reason_phrase}. Check that it is a Posefold server's address."
        )
    problems = response.json()
    return problems.get("detail") or " ".join(f"{field}: {problem}" for field, problem in problems.items())
