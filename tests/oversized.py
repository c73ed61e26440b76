"""Small files that would cost minutes or gigabytes if they were believed."""

import io
import struct
import zipfile
import zlib
from fractions import Fraction

import av
import numpy as np

NESTED_YAML = b"K: " + b"[" * 100_000 + b"]" * 100_000
DOTTED_TOML = b".".join([b"a"] * 20_000) + b" = 1"


def video(container, codec, size=(64, 48), pixels="yuv420p", pixel_width=1, **options):
    """Of ten black frames."""
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=30, width=size[0], height=size[1], pix_fmt=pixels, options=options)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_width)
        frame = av.VideoFrame.from_ndarray(np.zeros(size[::-1], np.uint8), "gray")
        for frame.pts in range(10):
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


def endless_avi():
    """With B-frames, an AVI has no time stamps to count its frames by."""
    content = bytearray(video("avi", "mpeg4", bf="2"))
    struct.pack_into("<I", content, content.index(b"avih") + 24, 2 * 10**9)
    struct.pack_into("<I", content, content.index(b"strh") + 40, 2 * 10**9)
    return bytes(content)


def png(side):
    """Black, at one bit a pixel."""

    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    packer = zlib.compressobj(1)
    rows = b"".join(packer.compress(bytes(1 + side // 8)) for _ in range(side)) + packer.flush()
    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def bvh(joints=999, frames=10**6):
    """Only its root moves."""
    others = "".join(f"JOINT j{n} {{ OFFSET 0 1 0 }}\n" for n in range(joints - 1))
    skeleton = f"HIERARCHY\nROOT hips {{ OFFSET 0 0 0 CHANNELS 1 Xrotation\n{others}}}\n"
    return (f"{skeleton}MOTION\nFrames: {frames}\nFrame Time: 0.01\n" + "0\n" * min(frames, 10**6)).encode()


def trc(rows, names=("marker",), rate=60):
    header = f"DataRate\tUnits\n{rate}\tmm\nFrame#\tTime\t" + "\t\t\t".join(names) + "\n\t\tX1\n"
    return (header + "".join("\t".join(map(str, row)) + "\n" for row in rows)).encode()


def npz(shape, dtype="<f4"):
    """Its one array is only a header."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, archive.open("arrays.npy", "w") as entry:
        np.lib.format.write_array_header_1_0(entry, {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()
