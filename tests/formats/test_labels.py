import pytest

from posefold.errors import InputError
from posefold.formats.labels import Label, read_labels


def read(folder, text):
    (folder / "labels.csv").write_text(text, encoding="utf-8", newline="")
    return read_labels(folder / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        "start_frame,end_frame,action\n3,9,kick\n",
        "\ufeffMy labels\r\n\r\nAction;Start Frame;End Frame\r\n;;\r\n kick ;3.0;9\r\n",
        'start_frame\tend_frame\taction\tnote\n3\t9\t"kick"\tgood\n',
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [Label("kick", 3, 9)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3,9,kick", "no header"),
        ("start_frame,action\n3,kick", "no column named end_frame"),
        ("start_frame,end_frame,action\n9,3,kick", "line 2"),
        ("start_frame,end_frame,action\n1.5,3,kick", "whole numbers"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
