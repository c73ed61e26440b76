"""Real footage to try: the sample in Pose2Sim's wheel, fetched only when it is asked for."""

import hashlib
import zipfile
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import urljoin

import httpx

from posefold.errors import InputError
from posefold.progress import Progress, ignore_progress

CREDIT = "The footage is the demo of Pose2Sim, by David Pagnon and others, under the BSD 3-Clause licence."
_INDEX, _WHEEL, _WHEEL_BYTES = "https://pypi.org/simple/pose2sim/", "pose2sim-0.10.49-py3-none-any.whl", 51_189_031
_SHA256 = "403e0dc4065898ba6a595e72a8970950310979253d60e24c2e00b16b36bf21e1"
_FILES = {
    "calibration.qca.txt": "Pose2Sim/Demo_SinglePerson/calibration/Calib.qca.txt",
    "LICENSE.txt": "pose2sim-0.10.49.dist-info/licenses/LICENSE",
    **{f"videos/cam0{n}.mp4": f"Pose2Sim/Demo_SinglePerson/videos/cam0{n}.mp4" for n in range(1, 5)},
}


def fetch_sample(folder: Path, progress: Progress = ignore_progress) -> None:
    """As a sequence folder. Nothing of the wheel is installed or run."""
    digest = hashlib.sha256()
    with TemporaryFile() as wheel:
        try:
            with httpx.Client(follow_redirects=True, timeout=30) as client:
                index = client.get(_INDEX, headers={"Accept": "application/vnd.pypi.simple.v1+json"}).raise_for_status()
                address = {file["filename"]: file["url"] for file in index.json()["files"]}[_WHEEL]
                with client.stream("GET", urljoin(str(index.url), address)) as response:
                    for block in response.raise_for_status().iter_bytes(2**20):
                        digest.update(block)
                        wheel.write(block)
                        progress(wheel.tell(), _WHEEL_BYTES)
                        if wheel.tell() > _WHEEL_BYTES:
                            break
        except (httpx.HTTPError, ValueError, LookupError) as error:
            raise InputError(f"The sample cannot be fetched from PyPI ({error}). Check the connection.") from error
        if digest.hexdigest() != _SHA256:
            raise InputError(f"{_WHEEL} came with another hash than it was published with, and is not used. Try again.")
        (folder / "videos").mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(wheel) as archive:
            for ours, theirs in _FILES.items():
                (folder / ours).write_bytes(archive.read(theirs))
