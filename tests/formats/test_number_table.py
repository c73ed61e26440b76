import numpy as np
import pytest

from posefold.formats.number_table import parse_table, table_lines


@pytest.fixture
def values():
    """Of all sizes and both signs, with gaps, in more rows than are written at once."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1200, 6)) * 10.0 ** rng.integers(-4, 9, size=(1200, 6))
    values[rng.random(values.shape) < 0.3] = np.nan
    values[:2] = [[np.nan] * 6, [0, -0.001, 9.999, -99.996, 100, 0.05]]
    return values


@pytest.mark.parametrize("decimals", [2, 3])
def test_cells_are_as_python_formats_them(values, decimals):
    for table in (values, values[:1], values[1:2]):
        expected = ["".join(f",{value:.{decimals}f}" for value in row).replace("nan", "") for row in table]
        assert list(table_lines(table, decimals, ",")) == expected


def test_they_are_read_back_with_their_gaps(values):
    table = parse_table([f"7{line}" for line in table_lines(values, 2, "\t")], "\t")
    assert np.allclose(table[:, 1:], values, rtol=0, atol=0.00501, equal_nan=True)
