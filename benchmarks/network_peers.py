"""The best missing edges by SciPy, python-graphblas and NetworKit, each written for speed.

Each peer takes the adjacency matrix and returns (a, b, score) for at least the best `top` pairs.
`rank` does the work around them. Row blocks run in threads, keep only the pairs that can still make
the list, and skip the lower triangle where they can.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import linalg, sparse

CORES = len(os.sched_getaffinity(0))
RESTART, TOLERANCE = 0.15, 1e-6


def rank(peer, edges, top):
    """From a frame of names to a frame of names, best first."""
    ends = pa.chunked_array([pa.array(edges[side]) for side in ("protein_a", "protein_b")])
    coded = ends.combine_chunks().dictionary_encode()
    codes, names = coded.indices.to_numpy(), coded.dictionary
    cells = codes, np.roll(codes, len(edges))
    adjacency = sparse.csr_array((np.ones(len(codes), np.float32), cells), (len(names),) * 2)
    a, b, score = best([peer(adjacency, top)], top)
    order = np.argsort(-score)
    columns = {"protein_a": names.take(a[order]), "protein_b": names.take(b[order])}
    return pd.DataFrame({name: column.to_pandas() for name, column in columns.items()}).assign(
        score=score[order]
    )


def best(pieces, top):
    a, b, score = map(np.concatenate, zip(*pieces, strict=True))
    kept = np.argpartition(-score, top)[:top] if len(score) > top else slice(None)
    return a[kept], b[kept], score[kept]


def by_blocks(adjacency, top, height, candidates):
    """`candidates(start, stop, floor)` gives the pairs above a floor, which keeps rising."""
    size = adjacency.shape[0]

    def work(thread):
        pieces, floor = [], 0
        for start in range(thread * height, size, CORES * height):
            pieces.append(candidates(start, min(start + height, size), floor))
            if sum(len(piece[0]) for piece in pieces) > 2 * top:
                pieces = [best(pieces, top)]
                floor = pieces[0][2].min()
        return pieces

    with ThreadPoolExecutor(CORES) as pool:
        return best([piece for pieces in pool.map(work, range(CORES)) for piece in pieces], top)


def above(adjacency, start, scores, floor):
    """The missing edges in dense `scores`, whose corner is (start, start)."""
    stop = start + len(scores)
    scores[adjacency[start:stop, start:].nonzero()] = 0
    scores[:, : len(scores)] = np.triu(scores[:, : len(scores)], 1)
    cells = np.flatnonzero(scores > floor)
    i, j = np.divmod(cells, scores.shape[1])
    return i + start, j + start, scores[i, j]


def degrees_of(adjacency):
    return np.diff(adjacency.indptr).astype(np.float32)


def l3_halves(adjacency):
    return (adjacency * degrees_of(adjacency) ** -0.5).tocsr()


def scipy_shared(adjacency, top, jaccard):
    degrees, size = degrees_of(adjacency), adjacency.shape[0]
    # A large negative diagonal in the product sinks the known edges.
    masking = adjacency - size * sparse.eye_array(size, dtype=np.float32, format="csr")

    def candidates(start, stop, floor):
        shared = masking[start:stop] @ adjacency[:, start:]
        score, counts = shared.data, np.diff(shared.indptr)
        if jaccard:
            both = np.repeat(degrees[start:stop], counts) + degrees[start:].take(shared.indices)
            with np.errstate(divide="ignore"):
                score = score / (both - score)
        cells = np.flatnonzero(score > floor)
        i, j = np.repeat(np.arange(stop - start), counts)[cells], shared.indices[cells]
        return i[i < j] + start, j[i < j] + start, score[cells[i < j]]

    return by_blocks(adjacency, top, 512, candidates)


def scipy_l3(adjacency, top):
    half = l3_halves(adjacency)

    def candidates(start, stop, floor):
        two_steps = (half[start:stop] @ adjacency).T.toarray(order="C")
        return above(adjacency, start, np.ascontiguousarray((half[start:] @ two_steps).T), floor)

    return by_blocks(adjacency, top, 64, candidates)


def scipy_mps(adjacency, top):
    degrees, size = degrees_of(adjacency), adjacency.shape[0]
    jaccard, match = np.zeros((2, size, size), np.float32)

    def similarities(start):
        shared = adjacency[start : start + 256] @ adjacency
        own = np.repeat(degrees[start : start + 256], np.diff(shared.indptr))
        shared.data /= own + degrees.take(shared.indices) - shared.data
        shared.toarray(out=jaccard[start : start + 256])

    def matches(start):
        for u in range(start, min(start + 256, size)):
            partners = adjacency.indices[adjacency.indptr[u] : adjacency.indptr[u + 1]]
            jaccard[partners].max(axis=0, out=match[u])

    with ThreadPoolExecutor(CORES) as pool:
        for step in (similarities, matches):
            list(pool.map(step, range(0, size, 256)))

    def candidates(start, stop, floor):
        scores = match[start:stop, start:] + match[start:, start:stop].copy().T
        return above(adjacency, start, scores, floor)

    return by_blocks(adjacency, top, 64, candidates)


def affinities(adjacency, top, height, visits):
    """`visits(start, stop)` gives those rows of (D − (1 − α) A)⁻¹, from column `start` on."""
    scaled = RESTART * degrees_of(adjacency)

    def candidates(start, stop, floor):
        scores = np.minimum(scaled[start:stop, None], scaled[start:])
        scores *= visits(start, stop)
        return above(adjacency, start, scores, floor)

    return by_blocks(adjacency, top, height, candidates)


def scipy_pagerank_inverse(adjacency, top):
    system = (sparse.diags_array(degrees_of(adjacency)) - (1 - RESTART) * adjacency).toarray().T
    factor, _ = linalg.lapack.spotrf(system, lower=True, overwrite_a=True, clean=False)
    inverse = linalg.lapack.spotri(factor, lower=True, overwrite_c=True)[0].T
    return affinities(adjacency, top, 64, lambda start, stop: inverse[start:stop, start:])


def chebyshev(adjacency, top, multiply):
    """As many rounds as ppidask takes. `multiply(matrix)` returns a product with dense columns."""
    radius, degrees = 1 - RESTART, degrees_of(adjacency)
    rate = radius / (1 + np.sqrt(1 - radius**2))
    weights = [1, 1 / (1 - radius**2 / 2)]
    while len(weights) < np.log(TOLERANCE / 2) / np.log(rate):
        weights.append(1 / (1 - radius**2 * weights[-1] / 4))
    step = (adjacency * (radius / degrees)[:, None]).tocsr()
    steps = [multiply(step * np.float32(weight)) for weight in weights]

    def visits(start, stop):
        now, old = np.zeros((2, len(degrees), stop - start), np.float32)
        seeds = np.arange(start, stop)
        for weight, product in zip(weights, steps, strict=True):
            old *= 1 - weight
            old += product(now)
            old[seeds, seeds - start] += weight / degrees[seeds]
            now, old = old, now
        return now[start:].T

    return affinities(adjacency, top, 64, visits)


def scipy_pagerank_iterative(adjacency, top):
    return chebyshev(adjacency, top, lambda matrix: matrix.__matmul__)


def graphblas_best(scores, known, top):
    """The best cells of a matrix whose mask and upper triangle are still to be applied."""
    upper = scores.select("triu", 1).new(mask=~known.S)
    values = upper.to_coo(rows=False, columns=False, sort=False)[2]
    floor = np.partition(values, -top)[-top] if len(values) > top else 0
    a, b, score = upper.select(">=", floor).new().to_coo(sort=False)
    return a.astype(np.int64), b.astype(np.int64), score


def graphblas_jaccard_of(shared, degrees):
    import graphblas as gb

    diagonal = gb.Vector.from_dense(degrees).diag()
    own = gb.semiring.any_minus(diagonal @ shared).new()
    union = gb.semiring.any_plus(own @ diagonal).new()
    return gb.binary.truediv(shared & union).new()


def graphblas_shared(adjacency, top, jaccard):
    import graphblas as gb

    matrix = gb.io.from_scipy_sparse(adjacency)
    shared = gb.semiring.plus_pair["FP32"](matrix @ matrix).new()
    if jaccard:
        upper = shared.select("triu", 1).new()
        shared = graphblas_jaccard_of(upper, degrees_of(adjacency))
    return graphblas_best(shared, matrix, top)


def graphblas_times(matrix):
    import graphblas as gb

    left = gb.io.from_scipy_sparse(matrix)

    def product(columns):
        right = gb.Matrix.ss.import_fullr(columns)
        out = gb.Matrix.from_scalar(np.float32(0), left.nrows, right.ncols)
        out(gb.binary.plus) << left @ right
        return out.ss.unpack("fullr")["values"]

    return product


def graphblas_l3(adjacency, top):
    graphblas_times(adjacency[:1])  # GraphBLAS starts on first use, not safely in two threads
    half = l3_halves(adjacency)

    def candidates(start, stop, floor):
        two_steps = (half[start:stop] @ adjacency).T.toarray(order="C")
        scores = graphblas_times(half[start:])(two_steps)
        return above(adjacency, start, np.ascontiguousarray(scores.T), floor)

    return by_blocks(adjacency, top, 256, candidates)


def graphblas_mps(adjacency, top):
    import graphblas as gb

    matrix = gb.io.from_scipy_sparse(adjacency)
    shared = gb.semiring.plus_pair["FP32"](matrix @ matrix).new()
    jaccard = graphblas_jaccard_of(shared, degrees_of(adjacency))
    match = gb.semiring.max_second(matrix @ jaccard).new().to_dense(fill_value=0)

    def candidates(start, stop, floor):
        scores = match[start:stop, start:] + match[start:, start:stop].copy().T
        return above(adjacency, start, scores, floor)

    return by_blocks(adjacency, top, 64, candidates)


def graphblas_pagerank(adjacency, top):
    return chebyshev(adjacency, top, graphblas_times)


def networkit_shared(adjacency, top, index):
    import networkit as nk

    a, b = sparse.triu(adjacency).nonzero()
    ends = a.astype(np.uint64), b.astype(np.uint64)
    graph = nk.GraphFromCoo((np.ones(len(a)), ends), adjacency.shape[0])
    candidates = nk.linkprediction.MissingLinksFinder(graph).findAtDistance(2)
    scored = getattr(nk.linkprediction, index)(graph).runOn(candidates)
    score = np.fromiter((value for _, value in scored), np.float32, len(scored))
    kept = np.argpartition(-score, min(top, len(score) - 1))[:top]
    return *np.array([scored[i][0] for i in kept]).T, score[kept]


PEERS = {
    "common-neighbours": {
        "scipy": partial(scipy_shared, jaccard=False),
        "graphblas": partial(graphblas_shared, jaccard=False),
        "networkit": partial(networkit_shared, index="CommonNeighborsIndex"),
    },
    "jaccard": {
        "scipy": partial(scipy_shared, jaccard=True),
        "graphblas": partial(graphblas_shared, jaccard=True),
        "networkit": partial(networkit_shared, index="JaccardIndex"),
    },
    "l3": {"scipy": scipy_l3, "graphblas": graphblas_l3},
    "mps": {"scipy": scipy_mps, "graphblas": graphblas_mps},
    "pagerank-affinity": {
        "scipy-inverse": scipy_pagerank_inverse,
        "scipy-iterative": scipy_pagerank_iterative,
        "graphblas": graphblas_pagerank,
    },
}
