"""One camera's pictures, streamed from a video file, a folder of images or a single image."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Protocol

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.formats.folders import visible_entries

Size = tuple[int, int]
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}
LARGEST_SIDE_PX = 8192
# Playlists and other containers that point at further files or addresses are left out.
_SELF_CONTAINED = {"format_whitelist": "mov,avi,matroska,mpegts,mpeg,asf,flv,mxf", "protocol_whitelist": "file"}
# Past this many frames there are enough key frames to sample from, and they alone are decoded.
_LONG_VIDEO_FRAMES = 6000
_NEAR_FRAMES = 30
_UNEVEN_FRAMES, _LOST_AT_A_CUT = 0.3, 8
_BT601 = 6
_ANTICLOCKWISE = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Footage(Protocol):
    """Pictures are uint8: (height, width, 3) in BGR order, or (height, width) where `grey`."""

    @property
    def path(self) -> Path: ...
    @property
    def size(self) -> Size: ...
    @property
    def fps(self) -> float | None: ...
    @property
    def frame_count(self) -> int:
        """A few more or fewer may decode."""

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]: ...
    def samples(self, size: Size, count: int) -> list[Array]:
        """At most `count` pictures, spread over the whole length."""


def is_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


def open_footage(path: Path) -> Footage:
    if is_images(path):
        footage: Footage = Images.open(path)
    else:
        footage = Video.open(path)
    if max(footage.size) > LARGEST_SIDE_PX:
        raise InputError(f"{path}: the pictures are over the limit of {LARGEST_SIDE_PX} px a side. Scale them down.")
    return footage


def size_within(size: Size, longest_side: int) -> Size:
    scale = min(1.0, longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


@dataclass(frozen=True)
class Images:
    path: Path
    files: list[Path]
    size: Size
    fps: None = None

    @classmethod
    def open(cls, path: Path) -> "Images":
        files = (
            [file for file in visible_entries(path) if file.suffix.lower() in IMAGE_SUFFIXES]
            if path.is_dir()
            else [path]
        )
        if not files:
            raise InputError(f"{path}: holds no images. Put one PNG or JPEG file for each frame in it.")
        height, width = read_image(files[0], cv2.IMREAD_GRAYSCALE).shape
        return cls(path, files, (width, height))

    @property
    def frame_count(self) -> int:
        return len(self.files)

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]:
        return (self._read(file, size, grey) for file in self.files[start:])

    def samples(self, size: Size, count: int) -> list[Array]:
        return [self._read(file, size, False) for file in self.spread(count)]

    def spread(self, count: int) -> list[Path]:
        return self.files[:: -(-len(self.files) // count)]

    def _read(self, file: Path, size: Size, grey: bool) -> Array:
        image = read_image(file, cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
        if image.shape[1::-1] != self.size:
            raise InputError(f"{file}: its size differs from that of {self.files[0].name}. Give all frames one size.")
        return image if size == self.size else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def read_image(file: Path, mode: int) -> Array:
    try:
        image = cv2.imdecode(np.fromfile(file, np.uint8), mode)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise InputError(f"{file}: cannot be read as an image. Replace it with a whole PNG or JPEG file.")
    return image


@dataclass(frozen=True, eq=False)
class Video:
    """Pictures come as a player shows them: turned by the file's rotation tag.

    `uneven_times` has each frame's seconds from the first, if the rate varies.
    """

    path: Path
    size: Size
    fps: float | None
    frame_count: int
    quarter_turns: int
    promised_count: int
    uneven_times: Array | None

    @classmethod
    def open(cls, path: Path) -> "Video":
        with _opened(path) as container:
            stream = container.streams.video[0]
            first = next(container.decode(stream), None)
            if first is None:
                raise InputError(f"{path}: the video has no frames. Copy or export it again.")
            rate = stream.average_rate or stream.guessed_rate
            fps = float(rate) if rate else None
            count = stream.frames or round((container.duration or 0) / av.time_base * (fps or 0))
            turns = round(first.rotation / 90) % 4
            size = (first.height, first.width) if turns % 2 else (first.width, first.height)
            stamps, times = _stamps_of(path), None
            if stamps is not None and len(stamps) > 1 and stream.time_base:
                times = (stamps - stamps[0]) * float(stream.time_base)
                mean_fps = (len(times) - 1) / times[-1]
                if np.abs(times * mean_fps - np.arange(len(times))).max() < _UNEVEN_FRAMES:
                    times = None
                fps = fps if fps and times is None and abs(fps / mean_fps - 1) < 0.02 else float(mean_fps)
            return cls(path, size, fps, max(count, 1) if stamps is None else len(stamps), turns, count, times)

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]:
        with _opened(self.path) as container:
            if 2 * size[0] <= self.size[0]:  # halving hides the block edges, and no other frame inherits them
                container.streams.video[0].codec_context.options = {"skip_loop_filter": "noref"}
            reached = start
            try:
                for picture in self._pictures(_decoded_from(container, self.path, start), size, grey):
                    reached += 1
                    yield picture
            except av.FFmpegError:
                if reached < self.frame_count - _LOST_AT_A_CUT:
                    raise

    def samples(self, size: Size, count: int) -> list[Array]:
        with _opened(self.path) as container:
            if self.frame_count > _LONG_VIDEO_FRAMES:
                container.streams.video[0].codec_context.skip_frame = "NONKEY"
                spacing_s = self.frame_count / (self.fps or 30) / count
                chosen = _spaced_in_time(container.decode(video=0), spacing_s)
            else:
                chosen = islice(container.decode(video=0), 0, None, -(-self.frame_count // count))
            pictures: list[Array] = []
            with suppress(av.InvalidDataError):  # at a cut; the first frame is known to decode
                pictures.extend(self._pictures(islice(chosen, count), size, False))
            return pictures

    def _pictures(self, frames: Iterable[av.VideoFrame], size: Size, grey: bool) -> Iterator[Array]:
        width, height = size[::-1] if self.quarter_turns % 2 else size
        reformatter = VideoReformatter()  # shared, or each frame would set up its own scaler
        for frame in frames:
            converted = reformatter.reformat(frame, width, height, "gray" if grey else "bgr24", threads=1)
            picture = converted.to_ndarray()
            yield picture if self.quarter_turns == 0 else cv2.rotate(picture, _ANTICLOCKWISE[self.quarter_turns])


def _decoded_from(container: av.container.InputContainer, path: Path, start: int) -> Iterator[av.VideoFrame]:
    """From the key frame before, if the time stamps tell which frame is which; or else from the beginning."""
    stamps = _stamps_of(path) if start > _NEAR_FRAMES else None
    if stamps is None or start >= len(stamps):
        return islice(container.decode(video=0), start, None)
    container.seek(int(stamps[start]), stream=container.streams.video[0])

    def decoded() -> Iterator[av.VideoFrame]:
        for packet in container.demux(container.streams.video[0]):
            is_early = packet.pts is not None and packet.pts < stamps[start]
            container.streams.video[0].codec_context.skip_frame = "NONREF" if is_early else "DEFAULT"
            yield from packet.decode()

    frames = dropwhile(lambda frame: frame.pts is not None and frame.pts < stamps[start], decoded())
    first = next(frames, None)
    if first is not None and first.pts == stamps[start]:
        return chain([first], frames)
    return _decoded_afresh(path, start)


def _decoded_afresh(path: Path, start: int) -> Iterator[av.VideoFrame]:
    with _opened(path) as container:
        yield from islice(container.decode(video=0), start, None)


def _stamps_of(path: Path) -> Array | None:
    return _time_stamps(path, path.stat().st_size, path.stat().st_mtime_ns)


@lru_cache(64)
def _time_stamps(path: Path, size: int, modified_ns: int) -> Array | None:
    """Of each frame, in the order of showing. None unless every packet has one of its own that is shown."""
    stamps: list[int | None] = []
    with _opened(path) as container, suppress(av.InvalidDataError):
        packets = container.demux(video=0)
        stamps.extend(packet.pts for packet in packets if packet.size and not (packet.is_discard or packet.is_corrupt))
    with _opened(path) as container:
        first = next(container.decode(video=0)).pts
        has_true_stamps = (
            "avi" not in container.format.name or not container.streams.video[0].codec_context.has_b_frames
        )
    if not (has_true_stamps and stamps) or None in stamps or len(set(stamps)) < len(stamps):
        return None
    ordered = np.sort(np.array(stamps))
    return ordered if ordered[0] == first else None


def _spaced_in_time(frames: Iterable[av.VideoFrame], spacing_s: float) -> Iterator[av.VideoFrame]:
    due = -np.inf
    for frame in frames:
        if (frame.time or 0) >= due:
            due = (frame.time or 0) + spacing_s
            yield frame


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        with av.open(str(path.absolute()), container_options=_SELF_CONTAINED) as container:
            if not container.streams.video:
                raise InputError(f"{path}: holds no video. Supply a video file or a folder of images.")
            container.streams.video[0].codec_context.thread_count = 1  # the cameras are already spread over the cores
            yield container
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: cannot be read as a video ({error.strerror}). It may be cut short; copy or export it again."
        ) from error


def read_sound(path: Path, rate: int, most_s: float) -> tuple[Array, float] | None:
    """The start of a video's sound, in one channel, and the seconds from the first picture to its first sample."""
    with _opened(path) as container:
        if not container.streams.audio:
            return None
        resampler, pieces, count, starts = av.AudioResampler("flt", "mono", rate), [], 0, []
        with suppress(av.FFmpegError, ValueError):
            for frame in container.decode(audio=0):
                starts.append(frame.time or 0)
                pieces += [piece.to_ndarray()[0] for piece in resampler.resample(frame)]
                if (count := count + frame.samples) > most_s * frame.sample_rate:
                    break
    with _opened(path) as container:
        first_picture_s = next(container.decode(video=0)).time or 0
    return (np.concatenate(pieces), starts[0] - first_picture_s) if pieces else None


def write_video(
    path: Path, pictures: Iterable[Array], size: Size, fps: float, *, quality: int = 23, light: bool = False
) -> None:
    """H.264 that browsers play and can seek in, with frame n at time n / fps. Sides must be even.

    A `light` one is larger, but quicker to write and to decode.
    """
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        options = {"crf": str(quality), "preset": "superfast", "g": "15", "bf": "0"}
        options |= {"tune": "fastdecode"} if light else {}
        stream = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        codec = stream.codec_context
        (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
        codec.colorspace = _BT601  # untagged, a browser guesses BT.709 and shifts the colours
        for index, picture in enumerate(pictures):
            planes: Array = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
