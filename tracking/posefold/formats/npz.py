"""NumPy's .npz archives, within a limit."""

import math
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from posefold.arrays import Array
from posefold.formats.text import MEGABYTE, check_size

_MOST_ARRAYS = 100


def read_npz(path: Path, *, limit_mb: int) -> dict[str, Array]:
    """Raises ValueError for a damaged file, or for one whose arrays claim more than the limit in all."""
    check_size(path, limit_mb)
    arrays, room = {}, limit_mb * MEGABYTE
    try:
        with ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > _MOST_ARRAYS or sum(entry.file_size for entry in entries) > room:
                raise ValueError(f"it unpacks to over {limit_mb} MB, or to over {_MOST_ARRAYS} arrays")
            for entry in entries:
                with archive.open(entry) as file:
                    is_first_version = npy.read_magic(file) == (1, 0)
                    shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
                        file
                    )
                    if (room := room - _claimed_bytes(shape, dtype)) < 0:
                        raise ValueError(f"its arrays claim over {limit_mb} MB")
                    file.seek(0)
                    arrays[entry.filename.removesuffix(".npy")] = npy.read_array(file, allow_pickle=False)
    except (BadZipFile, OSError, EOFError, RuntimeError, zlib.error) as error:
        raise ValueError(str(error)) from error
    return arrays


def _claimed_bytes(shape: tuple[int, ...], dtype: np.dtype) -> int:
    """Nothing counts as empty: an array without bytes can have a huge side, and grow when it is used."""
    fields = [dtype[name] for name in dtype.names or ()]
    each = sum(_claimed_bytes(field.shape, field.base) for field in fields)
    return math.prod(max(abs(side), 1) for side in shape) * max(dtype.itemsize, each, 1)
