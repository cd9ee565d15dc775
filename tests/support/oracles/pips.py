"""Scott & Barton's predictor, slowly and obviously: sets, dicts and loops over tidy files.

It shares no code with ppidask, and is told only which pairs were drawn as negatives. A pair is a
sorted tuple of two ids, and a state of None is missing evidence.
"""

import csv
import math
import struct
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations, product
from statistics import StatisticsError, fmean, quantiles
from statistics import correlation as pearson

NEIGHBOURS = [
    {"cytoplasm", "nucleus"},
    {"cytoplasm", "golgi"},
    {"cytoplasm", "plasma membrane"},
    {"endoplasmic reticulum", "golgi"},
    {"plasma membrane", "secreted"},
]


def pair_of(a, b):
    return (a, b) if a <= b else (b, a)


def single(value):
    """Round to single precision, as scores are, so that equal ones share a bin."""
    return struct.unpack("f", struct.pack("f", value))[0]


class Data:
    """The files that a job, given as a dict, names."""

    def __init__(self, keys):
        evidence = keys["evidence"]
        self.proteins = sorted(row[0] for row in self.rows(keys["proteins"]))
        self.known = self.pairs(keys["known"])
        self.profiles = {
            protein: in_steps([float(value) if value else None for value in values])
            for protein, *values in self.rows(evidence.get("expression"))
        }
        self.domains = self.labels(evidence.get("domains"))
        self.contacts = {pair_of(*row) for row in self.rows(evidence.get("domain_contacts"))}
        self.places = self.labels(evidence.get("localization"))
        self.marks = self.labels(evidence.get("ptm"))
        self.disorder = {p: float(value) for p, value in self.rows(evidence.get("disorder"))}
        self.paralogs = defaultdict(set)
        for a, b in self.pairs(evidence.get("paralogs")):
            self.paralogs[a].add(b)
            self.paralogs[b].add(a)
        self.organisms = {}
        for name, files in evidence.get("orthologs", {}).items():
            orthologs = defaultdict(dict)
            for protein, ortholog, score in self.rows(files["map"]):
                orthologs[protein][ortholog] = float(score)
            self.organisms[name] = orthologs, self.pairs(files["interactions"])

    def rows(self, name):
        if name is None:
            return []
        return list(csv.reader(name.read_text().splitlines(), delimiter="\t"))[1:]

    def pairs(self, name):
        return {pair_of(a, b) for a, b, *_ in self.rows(name) if a != b}

    def labels(self, name):
        found = defaultdict(set)
        for protein, label in self.rows(name):
            found[protein].add(label)
        return found


def likelihood_ratios(positive_states, negative_states):
    """Ratios by state. One that is not listed has a ratio of 1."""
    positives, negatives = Counter(positive_states), Counter(negative_states)
    ratios = {
        state: (positives[state] / len(positive_states)) / (negatives[state] / len(negative_states))
        for state in positives
        if state is not None and state in negatives
    }
    largest, smallest = max(ratios.values(), default=1), min(ratios.values(), default=1)
    for state in {*positives, *negatives} - {None, *ratios}:
        ratios[state] = largest if state in positives else smallest
    return ratios


def quantile_bins(positive_scores, n_bins):
    """A function from score to bin. Bin 0 is for zero; the others share the positives equally."""
    scores = [single(score) for score in positive_scores if score > 0]
    cuts = quantiles(scores, n=n_bins - 1, method="inclusive") if len(scores) > 1 else []
    edges = {single(cut) for cut in cuts} - {min(scores, default=None)}
    return lambda score: 1 + sum(single(score) >= edge for edge in edges) if score > 0 else 0


def in_steps(profile):
    """Centred, of unit length, and rounded to steps of 1/4000. None if it cannot correlate."""
    values = [single(value) for value in profile if value is not None]
    if len(values) < 3 or len(set(values)) == 1:
        return None
    mean = fmean(values)
    length = math.hypot(*(value - mean for value in values))
    return [None if v is None else round(4000 * (single(v) - mean) / length) for v in profile]


def correlation(x, y):
    """Pearson's r over the shared samples of two profiles `in_steps`, or None."""
    shared = [(u, v) for u, v in zip(x, y, strict=True) if u is not None and v is not None]
    if len(shared) == len(x):
        return sum(u * v for u, v in shared) / 4000**2
    try:
        return pearson(*zip(*shared, strict=True)) if len(shared) >= 3 else None
    except StatisticsError:  # constant
        return None


def expression_state(data, a, b):
    if not data.profiles.get(a) or not data.profiles.get(b):
        return None
    r = correlation(data.profiles[a], data.profiles[b])
    return None if r is None else min(max(math.floor((r + 1) * 10), 0), 19)


def orthology_state(data, a, b):
    found, mapped = [], False
    for name, (orthologs, network) in data.organisms.items():
        mapped |= bool(orthologs[a] and orthologs[b])
        levels = [
            (orthologs[a][x] >= 1) + (orthologs[b][y] >= 1)
            for x, y in product(orthologs[a], orthologs[b])
            if pair_of(x, y) in network
        ]
        if levels:
            found.append((name, max(levels)))
    levels = [
        (x == a) + (y == b)
        for x, y in product({a, *data.paralogs[a]}, {b, *data.paralogs[b]})
        if pair_of(x, y) in data.known and pair_of(x, y) != (a, b)
    ]
    if levels:
        found.append(("paralogs", max(levels)))
    if found:
        return found[0] if len(found) == 1 else "several organisms"
    return "orthologs that do not interact" if mapped else None


def localization_state(here, there):
    if not here or not there:
        return "unknown"
    if here & there:
        return "same"
    return "neighbouring" if any({*p} in NEIGHBOURS for p in product(here, there)) else "distant"


def chi_square(a, b, c, d):
    if a * d <= b * c:
        return 0
    return (a + b + c + d) * (a * d - b * c) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d))


def domain_scorer(domains, positives, negatives):
    """A function that gives a pair's best chi-square, perhaps without the pair's own count."""

    def carried(a, b):
        return {pair_of(m, n) for m, n in product(domains[a], domains[b])}

    in_positives = Counter(key for pair in positives for key in carried(*pair))
    in_negatives = Counter(key for pair in negatives for key in carried(*pair))

    def score(pair, leave_out=False):
        best = 0
        for key in carried(*pair):
            a, b = in_positives[key], in_negatives[key]
            c, d = len(positives) - a, len(negatives) - b
            if leave_out:
                a, b = a - (pair in positives), b - (pair in negatives)
            best = max(best, chi_square(a, b, c, d))
        return best

    return score


def ptm_scorer(marks, positives):
    oriented = [*positives, *((b, a) for a, b in positives)]

    @cache
    def enrichment(i, j):
        both = sum(i in marks[a] and j in marks[b] for a, b in oriented)
        first, second = (sum(mark in marks[a] for a, _ in oriented) for mark in (i, j))
        return both * len(oriented) / (first * second) if both else 0

    return lambda a, b: max((enrichment(i, j) for i, j in product(marks[a], marks[b])), default=0)


def combined_states(data, negatives, with_localization, leave_one_out):
    """A function from a pair, and whether it is being binned for training, to its joint state."""
    domain_score = domain_scorer(data.domains, data.known, negatives)
    domain_bin = quantile_bins([domain_score(pair, leave_one_out) for pair in data.known], 5)
    ptm_score = ptm_scorer(data.marks, data.known)
    ptm_bin = quantile_bins([ptm_score(*pair) for pair in data.known], 4)
    places = data.places if with_localization else defaultdict(set)

    def state(pair, training):
        a, b = pair
        if not any(labels[a] and labels[b] for labels in (places, data.domains, data.marks)):
            return None
        touching = any(
            pair_of(*p) in data.contacts for p in product(*map(data.domains.__getitem__, pair))
        )
        domains = domain_bin(
            math.inf if touching else domain_score(pair, training and leave_one_out)
        )
        return localization_state(places[a], places[b]), domains, ptm_bin(ptm_score(a, b))

    return state


def disorder_state(data, a, b):
    if a not in data.disorder or b not in data.disorder:
        return None
    return min(math.floor(round((data.disorder[a] + data.disorder[b]) * 3, 9)), 5)


def transitive_scorer(preliminary, cutoff=10):
    edges = defaultdict(dict)
    for (a, b), score in preliminary.items():
        if score > cutoff:
            edges[a][b] = edges[b][a] = score

    def score(i, j):
        at_i, at_j = set(edges[i]) - {j}, set(edges[j]) - {i}
        return sum(edges[i][z] + edges[j][z] for z in at_i & at_j) / (1 + len(at_i ^ at_j))

    return score


def predict(data, negatives, modules, with_localization=True, leave_one_out=True, cutoff=10):
    """Each module's likelihood ratio for every pair: {module: {pair: ratio}}."""
    pairs = list(combinations(data.proteins, 2))

    def train(state):
        trained_on = ([state(pair, True) for pair in side] for side in (data.known, negatives))
        table = likelihood_ratios(*trained_on)
        return {pair: table.get(state(pair, False), 1) for pair in pairs}

    states = {
        "expression": lambda pair, _: expression_state(data, *pair),
        "orthology": lambda pair, _: orthology_state(data, *pair),
        "combined": combined_states(data, negatives, with_localization, leave_one_out),
        "disorder": lambda pair, _: disorder_state(data, *pair),
    }
    ratios = {module: train(state) for module, state in states.items() if module in modules}
    if "transitive" in modules:
        preliminary = {pair: math.prod(lr[pair] for lr in ratios.values()) for pair in pairs}
        score = transitive_scorer(preliminary, cutoff)
        binned = quantile_bins([score(*pair) for pair in data.known], 5)
        ratios["transitive"] = train(lambda pair, _: binned(score(*pair)))
    return ratios
