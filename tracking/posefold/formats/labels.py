"""Action labels: a table with the columns start_frame, end_frame, action and, optionally, file."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from posefold.errors import InputError
from posefold.formats.folders import visible_entries
from posefold.formats.text import parsing, read_lines

OTHER_ACTION = "other"
_COLUMNS = ("start_frame", "end_frame", "action")
_MOST_LINES = 100_000


@dataclass(frozen=True)
class Label:
    """Frames count from 0, and `last` is included. A label without a file applies to any."""

    action: str
    first: int
    last: int
    file: str = ""

    def applies_to(self, path: Path) -> bool:
        """Whether the path and the label's file end alike, as far as the shorter goes."""
        ours = PureWindowsPath(self.file.casefold()).parts  # takes both kinds of slash
        theirs = [part.casefold() for part in path.parts]
        return all(a == b for a, b in zip(reversed(ours), reversed(theirs), strict=False))

    def without_folder(self) -> Label:
        return replace(self, file=PureWindowsPath(self.file).name)


def labels_beside(reference: Path) -> list[Label]:
    """Those in a sequence's actions.csv, if it has one. No tracker calls this."""
    tables = [entry for entry in visible_entries(reference.parent) if entry.name.casefold() == "actions.csv"]
    return [label for table in tables for label in read_labels(table) if label.applies_to(reference)]


def read_labels(path: Path) -> list[Label]:
    lines = list(read_lines(path, limit_mb=16, most_lines=_MOST_LINES))
    top = next((n for n, line in enumerate(lines) if "start_frame" in _column_name(line)), None)
    if top is None:
        raise InputError(f"{path}: has no header. Its first row must name the columns {', '.join(_COLUMNS)}.")
    separator = max(",;\t|", key=lines[top].count)
    labels = []
    with parsing(path, "label"):
        rows = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True)
        names = [_column_name(cell) for cell in next(rows)]
        if missing := [name for name in _COLUMNS if name not in names]:
            raise InputError(f"{path}: has no column named {missing[0]}. It needs {', '.join(_COLUMNS)}.")
        for line, row in enumerate(rows, top + 2):
            cells = {name: cell.strip() for name, cell in zip(names, row, strict=False)}
            if not any(cells.values()):
                continue
            first, last, action = (cells.get(name, "") for name in _COLUMNS)
            if not (action and 0 <= _frame(first) <= _frame(last)):
                raise InputError(
                    f"{path}: line {line} needs a start_frame and an end_frame, as whole numbers in order, and an "
                    f"action; it has {first!r}, {last!r} and {action!r}. Correct it."
                )
            labels.append(Label(action, _frame(first), _frame(last), cells.get("file", "")))
    return labels


def _frame(text: str) -> int:
    """-1 unless it is a whole number, which a spreadsheet may write as 57.0."""
    try:
        number = float(text)
    except ValueError:
        return -1
    return int(number) if number.is_integer() else -1


def _column_name(text: str) -> str:
    return text.strip().casefold().replace(" ", "_")
