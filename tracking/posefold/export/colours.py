"""The colour of each person, in the overlay video and in the browser."""

_PEOPLE = ("#4fe0d0", "#ff6b6b", "#b69cff", "#ffd43b", "#69db7c", "#f783ac", "#74a9ff", "#d9a066")


def person_colour(number: int) -> str:
    """People are numbered from 1."""
    return _PEOPLE[(number - 1) % len(_PEOPLE)]
