"""The network methods, straight from their definitions. A graph is {protein: partners}."""

from collections import Counter, defaultdict
from itertools import combinations, permutations, product
from math import log, nan, prod, sqrt

import numpy as np


def graph_of(n_proteins, edges):
    graph = {protein: set() for protein in range(n_proteins)}
    for u, v in edges:
        if u != v:
            graph[u].add(v)
            graph[v].add(u)
    return graph


def ratio(above, below):
    return above / below if below else 0.0


def mean_over_connected(graph, values):
    return ratio(sum(values[u] for u in graph), sum(bool(near) for near in graph.values()))


def jaccard(g, u, v):
    return ratio(len(g[u] & g[v]), len(g[u] | g[v]))


def l3(g, u, v):
    steps = [(a, b) for a in g[u] - {v} for b in g[a] & g[v] - {u}]
    return sum(1 / sqrt(len(g[a]) * len(g[b])) for a, b in steps)


def mps(g, u, v):
    return sum(max((jaccard(g, x, t) for x in g[s]), default=0) for s, t in ((u, v), (v, u)))


def cd_distance(g, u, v):
    mu, mv = g[u] | {u}, g[v] | {v}
    return len(mu ^ mv) / (len(mu | mv) + len(mu & mv))


def fs_weight(g, u, v):
    mean = mean_over_connected(g, {x: len(g[x]) for x in g})

    def half(one, other):
        both = 2 * len(one & other)
        return both / (len(one - other) + both + max(0, mean - len(one)))

    return half(g[u] | {u}, g[v] | {v}) * half(g[v] | {v}, g[u] | {u})


def iterative_cd(g, u, v, rounds=2, weights=None):
    def update(w, u, v):
        strength = {x: sum(w[x, z] for z in g[x]) for x in g}
        mean = mean_over_connected(g, strength)
        shared = sum(w[u, z] + w[v, z] for z in g[u] & g[v])
        return ratio(shared, max(strength[u], mean) + max(strength[v], mean))

    w = weights or {(x, z): 1 for x in g for z in g[x]}
    for _ in range(rounds - 1):
        w = {edge: update(w, *edge) for edge in w}
    return update(w, u, v)


def cosine(g, u, v, shrinkage=0):
    return ratio(len(g[u] & g[v]), sqrt((len(g[u]) + shrinkage) * (len(g[v]) + shrinkage)))


def collaborative(g, u, v, shrinkage=1, power=1):
    around = [cosine(g, x, z, shrinkage) for x in (u, v) for z in g[u] & g[v]]
    return cosine(g, u, v, shrinkage) * ratio(sum(around), len(around)) ** power


def pagerank_affinity(g, u, v, restart=0.15):
    walk = np.array([[ratio(y in g[x], len(g[x])) for y in g] for x in g])
    visits = restart * np.linalg.inv(np.eye(len(g)) - (1 - restart) * walk)
    return min(visits[u, v], visits[v, u])


def transitive(g, u, v, weights=None):
    shared = g[u] & g[v]
    total = sum(weights[x, z] if weights else 1 for x in (u, v) for z in shared)
    return total / (1 + len(g[u] - shared - {v}) + len(g[v] - shared - {u}))


PLAIN = {
    "common-neighbours": lambda g, u, v: len(g[u] & g[v]),
    "jaccard": jaccard,
    "dice": lambda g, u, v: ratio(2 * len(g[u] & g[v]), len(g[u]) + len(g[v])),
    "adamic-adar": lambda g, u, v: sum(1 / log(len(g[z])) for z in g[u] & g[v]),
    "resource-allocation": lambda g, u, v: sum(1 / len(g[z]) for z in g[u] & g[v]),
    "l3": l3,
    "mps": mps,
    "cd-distance": cd_distance,
    "fs-weight": fs_weight,
    "adjust-cd": lambda g, u, v: iterative_cd(g, u, v, rounds=1),
    "iterative-cd": iterative_cd,
    "cosine": cosine,
    "collaborative": collaborative,
    "pagerank-affinity": pagerank_affinity,
    "transitive": transitive,
    "degree-product": lambda g, u, v: len(g[u]) * len(g[v]),
}


# For Chen's rates an organism is (graph, notes), where notes[characteristic][protein] is a set.


def vectors(notes, used, protein):
    return list(product(*(sorted(notes[name][protein]) for name in used)))


def shared_characteristics(notes, *proteins):
    return tuple(name for name in sorted(notes) if all(notes[name][p] for p in proteins))


def triplet_counts(priors, used, hidden):
    """`hidden` is a pair of the first prior, or None."""
    triangles, lines = Counter(), Counter()
    for index, (g, notes) in enumerate(priors):
        for x, y, z in permutations(g, 3):
            if x > y or not {x, y} <= g[z] or (index == 0 and hidden and hidden <= {x, y, z}):
                continue
            for a, b, c in product(*(vectors(notes, used, p) for p in (x, y, z))):
                if y not in g[x]:
                    lines[min(a, b), max(a, b), c] += 1
                elif z > y:
                    triangles[tuple(sorted((a, b, c)))] += 1
    return triangles, lines


def triangle_rate(target, priors, x, y, leave_one_out, partial):
    g, notes = target
    centres = defaultdict(list)
    for z in g[x] & g[y]:
        used = shared_characteristics(notes, x, y, z)
        if len(used) == len(notes) or (used and partial):
            centres[used].append(z)
    total = weight = 0
    for used, group in centres.items():
        triangles, lines = triplet_counts(priors, used, {x, y} if leave_one_out else None)
        terms = [t for z in group for t in product(*(vectors(notes, used, p) for p in (x, y, z)))]
        closed = sum(triangles[tuple(sorted(term))] for term in terms)
        opened = sum(lines[min(a, b), max(a, b), c] for a, b, c in terms)
        if closed + opened:
            total += len(group) * closed / (closed + opened)
            weight += len(group)
    return total / weight if weight else nan


def pair_rate(target, priors, x, y, leave_one_out, partial):
    used = shared_characteristics(target[1], x, y)
    if not (len(used) == len(target[1]) or (used and partial)):
        return nan
    edges, pairs = Counter(), Counter()
    for index, (g, notes) in enumerate(priors):
        hidden = {x, y} if leave_one_out and index == 0 else set()
        for u, v in combinations([p for p in g if g[p] or p in hidden], 2):
            if {u, v} != hidden:
                for both in product(vectors(notes, used, u), vectors(notes, used, v)):
                    pairs[frozenset(both)] += 1
                    edges[frozenset(both)] += v in g[u]
    terms = map(frozenset, product(*(vectors(target[1], used, p) for p in (x, y))))
    shares = [edges[term] / pairs[term] for term in terms if pairs[term]]
    return sum(shares) / len(shares) if shares else nan


def domain_em(organisms, rounds, fp=0.00025, fn=0.8):
    """Returns P(domains of x, domains of y). An organism is (graph, {protein: domains})."""

    def carried(first, second):
        return {frozenset(both) for both in product(first, second)}

    def chance(terms):
        return 1 - prod(1 - rates.get(term, 0) for term in terms)

    carriers = defaultdict(list)
    for g, domains in organisms:
        for u, v in combinations(g, 2):
            for term in (terms := carried(domains[u], domains[v])):
                carriers[term].append((terms, v in g[u]))

    def factor(terms, seen):
        observed = chance(terms) * (1 - fn) + (1 - chance(terms)) * fp
        return (1 - fn) / observed if seen else fn / (1 - observed)

    rates = {term: np.mean([seen for _, seen in pairs]) for term, pairs in carriers.items()}
    for _ in range(rounds):
        rates = {
            t: rates[t] * np.mean([factor(*p) for p in pairs]) for t, pairs in carriers.items()
        }
    return lambda first, second: chance(carried(first, second)) if first and second else nan
