"""On a server's PYTHONPATH, it lets a test say how much of the disk is free, in the data folder's file `free`."""

import os
import shutil
from pathlib import Path

real_usage, free = shutil.disk_usage, Path(os.environ["POSEFOLD_DATA"], "free")
shutil.disk_usage = lambda path: (
    real_usage(path)._replace(free=int(free.read_text())) if free.exists() else real_usage(path)
)
