"""Temporal Laplacian eigenmaps (the thesis, section 4.2.1)."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from posefold.arrays import Array

_ADJACENT = 2
_REPETITIONS = 6
# No edge may vanish, or an odd frame would cut the graph and take an eigenvector for itself.
_WEAKEST_EDGE = 0.2


def adjacent_pairs(trial_of_frame: Array) -> Array:
    """The graph A as index pairs (E, 2): frames that are near in time."""
    frames = np.arange(len(trial_of_frame))
    pairs = np.concatenate([np.column_stack([frames[:-gap], frames[gap:]]) for gap in range(1, _ADJACENT + 1)])
    return pairs[trial_of_frame[pairs[:, 0]] == trial_of_frame[pairs[:, 1]]]


def repetition_pairs(phases: Array, *, cyclic: bool, rng: np.random.Generator) -> Array:
    """The graph R: frames that time warping put at the same moment of the action.

    Each frame is joined to the next in phase, which connects the graph, and to a few more within 2% of the action.
    """
    order = np.argsort(phases, kind="stable")
    ranks = np.repeat(np.arange(len(order)), _REPETITIONS)
    steps = rng.integers(1, max(2, len(order) // 50), len(ranks), endpoint=True)
    steps[::_REPETITIONS] = 1
    pairs = np.column_stack([order[ranks], order[(ranks + steps) % len(order)]])
    return pairs if cyclic else pairs[ranks + steps < len(order)]


def embed(poses: Array, graphs: list[Array], dimensions: int = 2) -> Array:
    """Solve (L_A + L_R) q = lambda (D_A + D_R) q for the smallest non-zero eigenvalues. Columns have unit variance."""
    weights: sparse.csr_array = sum(_heat_kernel(poses, pairs) for pairs in graphs)
    # Those are the largest of D^-1/2 W D^-1/2, which needs no factorisation.
    scale = sparse.diags_array(weights.sum(axis=1) ** -0.5)
    start = np.cos(np.arange(len(poses)))  # ARPACK's own start is random
    values, vectors = eigsh(
        scale @ weights @ scale, dimensions + 1, which="LA", v0=start, ncv=min(40, len(poses)), tol=1e-8
    )
    embedding = scale @ vectors[:, np.argsort(-values)[1:]]
    return (embedding - embedding.mean(axis=0)) / embedding.std(axis=0)


def _heat_kernel(poses: Array, pairs: Array) -> sparse.csr_array:
    """Equation 4.5 has no scale; here it is the neighbours' own mean distance."""
    squared = ((poses[pairs[:, 0]] - poses[pairs[:, 1]]) ** 2).sum(axis=1)
    heat = np.maximum(np.exp(-squared / (4 * squared.mean() + 1e-12)), _WEAKEST_EDGE)
    weights = sparse.csr_array((heat, tuple(pairs.T)), shape=(len(poses), len(poses)))
    return weights + weights.T
