"""Reading a video file's pictures, times and sound."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from posefold.arrays import Array, Size
from posefold.errors import InputError
from posefold.formats.limits import LARGEST_SIDE_PX, MOST_FRAMES, check_frame_count, check_picture_size
from posefold.formats.video.mp4 import check_sample_count

# Playlists and other containers that point at further files or addresses are left out.
_SELF_CONTAINED = {"format_whitelist": "mov,avi,matroska,mpegts,mpeg,asf,flv,mxf", "protocol_whitelist": "file"}
# Opening a file decodes its first pictures, and later ones may be of another size. Decoders pad the rows a little.
_FEW_PIXELS: dict[str, Any] = {"max_pixels": str((LARGEST_SIDE_PX + 128) ** 2)}
_SLOWEST_SOUND_HZ = 1000
# Past this many frames there are enough key frames to sample from, and they alone are decoded.
_LONG_VIDEO_FRAMES = 6000
_NEAR_FRAMES = 30
_UNEVEN_FRAMES, _LOST_AT_A_CUT = 0.3, 8
_PLANAR_BYTES = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p"}
_ANTICLOCKWISE = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True, eq=False)
class Video:
    """Pictures come as a player shows them: turned by the file's rotation tag. A tag never mirrors them.

    `uneven_times` has each frame's seconds from the first, if the rate varies. `shown_size` differs from `size` where
    the pixels are not square, as in HDV's 1440x1080.
    """

    path: Path
    size: Size
    fps: float | None
    frame_count: int
    quarter_turns: int
    promised_count: int
    uneven_times: Array | None
    shown_size: Size

    @classmethod
    def open(cls, path: Path) -> Video:
        with suppress(OSError):  # opening it says why
            check_sample_count(path)
        with _opened(path) as container:
            stream = container.streams.video[0]
            check_frame_count(path, stream.frames)
            first = next(container.decode(stream), None)
            if first is None:
                raise InputError(f"{path}: the video has no frames. Copy or export it again.")
            rate = stream.average_rate or stream.guessed_rate
            fps = float(rate) if rate else None
            count = stream.frames or round((container.duration or 0) / av.time_base * (fps or 0))
            # `rotation` reads a matrix that mirrors as if it only turned.
            turns = round((180 - first.rotation if _is_tagged_mirrored(first) else first.rotation) / 90) % 4
            widths = first.width, round(first.width * (stream.sample_aspect_ratio or 1))
            size, shown_size = ((first.height, width) if turns % 2 else (width, first.height) for width in widths)
            check_picture_size(path, *size, *shown_size)
            stamps, times = _stamps_of(path), None
            if stamps is not None and len(stamps) > 1 and stream.time_base:
                times = (stamps - stamps[0]) * float(stream.time_base)
                mean_fps = (len(times) - 1) / times[-1]
                if np.abs(times * mean_fps - np.arange(len(times))).max() < _UNEVEN_FRAMES:
                    times = None
                fps = fps if fps and times is None and abs(fps / mean_fps - 1) < 0.02 else float(mean_fps)
            frame_count = max(count, 1) if stamps is None else len(stamps)
            check_frame_count(path, frame_count)
            return cls(path, size, fps, frame_count, turns, count, times, shown_size)

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]:
        with _opened(self.path) as container:
            if 2 * size[0] <= self.size[0]:  # halving hides the block edges, and no other frame inherits them
                container.streams.video[0].codec_context.options = _FEW_PIXELS | {"skip_loop_filter": "noref"}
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
        # FFmpeg's aligned buffers fragment glibc's heap by hundreds of megabytes, so they are reused or let go at once.
        spare = lru_cache(4)(av.VideoFrame)
        for frame in frames:
            while frame.format.name in _PLANAR_BYTES and frame.width >= 2 * width and frame.height >= 2 * height:
                frame = _halved(frame, spare(frame.width // 2, frame.height // 2, frame.format.name))
            picture = reformatter.reformat(frame, width, height, "gray" if grey else "bgr24", threads=1).to_ndarray()
            yield cv2.rotate(picture, _ANTICLOCKWISE[self.quarter_turns]) if self.quarter_turns else picture.copy()


def _is_tagged_mirrored(frame: av.VideoFrame) -> bool:
    tag = frame.side_data.get("DISPLAYMATRIX")
    return bool(tag and np.linalg.det(np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2]) < 0)


def _halved(frame: av.VideoFrame, half: av.VideoFrame) -> av.VideoFrame:
    """In a third of the time that FFmpeg's scaler takes."""
    half.colorspace, half.color_range = frame.colorspace, frame.color_range
    for planes in zip(frame.planes, half.planes, strict=True):
        large, small = map(_pixels_of, planes)
        cv2.resize(large, small.shape[::-1], small, interpolation=cv2.INTER_AREA)
    return half


def _pixels_of(plane: Any) -> Array:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]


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
        packets = islice(container.demux(video=0), 2 * MOST_FRAMES)  # enough to be refused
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
        with av.open(str(path.absolute()), options=_FEW_PIXELS, container_options=_SELF_CONTAINED) as container:
            if not container.streams.video:
                raise InputError(f"{path}: holds no video. Supply a video file or a folder of images.")
            if (decoder := container.streams.video[0].codec_context) is None:
                raise InputError(f"{path}: its video is of an unknown kind. Export it again, as H.264.")
            check_picture_size(path, decoder.width, decoder.height)
            decoder.options = dict(_FEW_PIXELS)
            decoder.thread_count = 1  # the cameras are already spread over the cores
            yield container
    except av.FFmpegError as error:
        # That is all that a decoder says of a picture that is too large.
        large = f", or have pictures over the limit of {LARGEST_SIDE_PX} px a side" * (error.errno == errno.EINVAL)
        raise InputError(
            f"{path}: cannot be read as a video ({error.strerror}). It may be cut short{large}; copy or export it "
            "again."
        ) from error


def read_sound(path: Path, rate: int, most_s: float) -> tuple[Array, float] | None:
    """The start of a video's sound, in one channel, and the seconds from the first picture to its first sample."""
    with _opened(path) as container:
        if not container.streams.audio:
            return None
        resampler, pieces, count, starts = av.AudioResampler("flt", "mono", rate), [], 0, []
        with suppress(av.FFmpegError, ValueError):
            for frame in container.decode(audio=0):
                if frame.sample_rate < _SLOWEST_SOUND_HZ:  # resampling would multiply it
                    break
                starts.append(frame.time or 0)
                pieces += [piece.to_ndarray()[0] for piece in resampler.resample(frame)]
                if (count := count + frame.samples) > most_s * frame.sample_rate:
                    break
    with _opened(path) as container:
        first_picture_s = next(container.decode(video=0)).time or 0
    return (np.concatenate(pieces), starts[0] - first_picture_s) if pieces else None
