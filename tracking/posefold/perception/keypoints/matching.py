"""Matching two sets of people one to one."""

import numpy as np

from posefold.arrays import Array


def cheapest_matches(costs: Array) -> tuple[Array, Array, Array]:
    """Greedily, for costs (..., P, Q): the rows, columns and costs of the min(P, Q) matches, the cheapest first."""
    *batch, rows, columns = costs.shape
    chosen = np.zeros((*batch, min(rows, columns)), int)
    paid = np.zeros(chosen.shape)
    for rank in range(chosen.shape[-1]):
        flat = costs.reshape(*batch, rows * columns)
        chosen[..., rank], paid[..., rank] = flat.argmin(axis=-1), flat.min(axis=-1)
        row, column = np.divmod(chosen[..., rank, None, None], columns)
        costs = np.where((np.arange(rows)[:, None] == row) | (np.arange(columns) == column), np.inf, costs)
    return chosen // max(columns, 1), chosen % max(columns, 1), paid
