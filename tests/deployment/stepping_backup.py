"""The posefold command, but it names each file that it is about to copy, and waits for a line of input."""

import shutil

from posefold.cli.main import main


def copy_when_told(source, target, copy=shutil.copy2):
    input(f"Copying {source}\n")
    copy(source, target)


shutil.copy2 = copy_when_told
main()
