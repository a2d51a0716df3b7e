"""The metrics, as their definitions read."""

import itertools
import math
from collections import Counter

from oracles.lrd import left


def levenshtein(x, y):
    row = list(range(len(y) + 1))
    for i, a in enumerate(x, 1):
        above, row = row, [i]
        for j, b in enumerate(y, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


def hamming(x, y):
    return sum(x[at : at + 1] != y[at : at + 1] for at in range(max(len(x), len(y))))


def rank(x, y):
    ours, theirs = ({(letter, s[:at].count(letter)): at + 1 for at, letter in enumerate(s)} for s in (x, y))
    return sum(abs(ours.get(key, 0) - theirs.get(key, 0)) for key in ours | theirs)


def shingles(string):
    marked = ["start", *string, "end"]
    events = Counter(string * 2) + Counter(itertools.pairwise(marked))
    return {event: count / (3 * len(string) + 1) for event, count in events.items()}


def jensen_shannon(x, y):
    p, q = shingles(x), shingles(y)
    halves = (
        a[event] * math.log2(2 * a[event] / (a[event] + b.get(event, 0))) for a, b in ((p, q), (q, p)) for event in a
    )
    return math.sqrt(max(sum(halves) / 2, 0))


def ngrams(string, n):
    return Counter(string[at : at + n] for at in range(max(len(string) - n + 1, 1)))


def similarity(x, y, n, term):
    def kernel(a, b):
        return sum(term(gram, a[gram], b[gram]) for gram in a & b)

    a, b = ngrams(x, n), ngrams(y, n)
    return min(kernel(a, b) / math.sqrt(kernel(a, a) * kernel(b, b)), 1)


def definitions(collection, n, m):
    def idf(gram):
        return 1 + math.log((1 + len(collection)) / (1 + holders[gram]))

    holders = Counter(gram for string in collection for gram in ngrams(string, n))
    return {
        "levenshtein": levenshtein,
        "jensen-shannon": jensen_shannon,
        "lrd": lambda x, y: left(x, y, n, m) + left(y, x, n, m),
        "hamming": hamming,
        "rank": rank,
        "cosine": lambda x, y: 1 - similarity(x, y, n, lambda gram, a, b: a * b * idf(gram) ** 2),
        "spectrum": lambda x, y: math.sqrt(1 - similarity(x, y, n, lambda _, a, b: a * b)),
        "presence": lambda x, y: math.sqrt(1 - similarity(x, y, n, lambda *_: 1)),
        "intersection": lambda x, y: math.sqrt(1 - similarity(x, y, n, lambda _, a, b: min(a, b))),
    }
