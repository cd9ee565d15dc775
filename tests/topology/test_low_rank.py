"""A network's eigenvectors and its low-rank approximation, against NumPy's dense ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ppidask.kernels.sparse import as_csr
from ppidask.topology.spectrum import fit_low_rank, strongest_patterns

N = 300


@pytest.fixture(scope="module")
def adjacency():
    """Four complexes and two families that bind each other, among random edges."""
    random, group = np.random.default_rng(0), np.arange(N) // 50
    density = np.diag([0.9, 0.7, 0.6, 0.4, 0, 0]) + 0.01
    density[4, 5] = 0.8
    upper = np.triu(random.random((N, N)) < density[group][:, group], 1)
    return (upper | upper.T).astype(np.float32)


def exact_patterns(adjacency, count):
    damping = (adjacency.sum(axis=1, dtype=float) + 1) ** -0.35
    values, vectors = np.linalg.eigh(damping[:, None] * adjacency * damping)
    order = np.argsort(-abs(values))[:count]
    return values[order], vectors[:, order] / damping[:, None]


def test_the_strongest_patterns_are_the_eigenvectors(adjacency):
    values, vectors = strongest_patterns(as_csr(adjacency), 6)
    exact_values, exact_vectors = exact_patterns(adjacency, 6)
    assert exact_values.min() < 0
    assert_allclose(values, exact_values, rtol=1e-3)
    signs = np.sign((vectors * exact_vectors).sum(axis=0))
    assert_allclose(vectors * signs, exact_vectors, atol=0.01)


def test_the_approximation_follows_its_definition(adjacency):
    values, vectors = exact_patterns(adjacency, 6)
    shrunk = values - 0.7 * np.sign(values) * abs(values).min()
    feature = fit_low_rank(*strongest_patterns(as_csr(adjacency), 20), rank=6)
    assert_allclose(feature.tile(slice(0, N), slice(0, N)), vectors * shrunk @ vectors.T, atol=0.01)


def test_all_the_patterns_of_a_small_network_rebuild_it():
    """A star, a triangle and a protein without partners: only five eigenvalues are not 0."""
    upper = np.zeros((9, 9), np.float32)
    upper[0, 1:5] = upper[5, 6:8] = upper[6, 7] = 1
    values, vectors = strongest_patterns(as_csr(upper + upper.T), 256)
    assert len(values) == 5
    assert_allclose(vectors * values @ vectors.T, upper + upper.T, atol=1e-4)
