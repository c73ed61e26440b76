import re

from posefold.errors import InputError


def parse_frame_range(text: str) -> slice:
    """A:B is from frame A up to, but not including, B. Either may be left out."""
    match = re.fullmatch(r"([0-9]{0,9}) *: *([0-9]{0,9})", text.strip() or ":")
    if not match or (match[2] and int(match[2]) <= int(match[1] or 0)):
        raise InputError(f"{text} is not a range of frames. Write it as 100:200, 100: or :200.")
    return slice(int(match[1] or 0), int(match[2]) if match[2] else None)
