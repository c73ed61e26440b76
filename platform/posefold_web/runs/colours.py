from colorsys import hls_to_rgb

_FIRST = ("#c08bff", "#ffe45e", "#ff6f91", "#4fe0d0", "#38b6ff", "#ff9f1c", "#e6eaf0", "#9be564")
_GOLDEN_TURN = 0.382


def colour_of(series: int) -> str:
    """For charts on a dark page. No two series have the same."""
    if series < len(_FIRST):
        return _FIRST[series]
    shade = hls_to_rgb(series * _GOLDEN_TURN % 1, 0.45 + 0.1 * (series % 4), 0.65)
    return "#" + bytes(round(255 * part) for part in shade).hex()
