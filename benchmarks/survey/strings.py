"""Embedding, searching, classifying and clustering strings."""

from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import rankseq
from benchmarks.harness import WORK, made, python
from benchmarks.survey import inputs
from benchmarks.survey.job import Job, at_sizes
from rankseq import retrieve
from rankseq.embed import StringEmbedding

RAPIDFUZZ = """
import sys, numpy
from rapidfuzz.process import cdist
from rapidfuzz.distance.Levenshtein import distance
words, *others = (open(path).read().split() for path in sys.argv[1:])
"""
NEAREST = """
for at in range(0, len(others[0]), 256):
    numpy.savetxt(sys.stdout, cdist(others[0][at : at + 256], words, scorer=distance).argpartition(9)[:, :10], "%d")
"""
CLUSTERS = """
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
distances = squareform(cdist(words, words, scorer=distance, dtype=numpy.uint8))
numpy.savetxt(sys.stdout, fcluster(linkage(distances, "average"), 3, "distance"), "%d")
"""
GENERA = """
import sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
known, new = (open(path).read().split()[1::2] for path in sys.argv[1:3])
labels = [line.split("\\t")[1] for line in open(sys.argv[3])][1:]
vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(8, 8))
classifier = KNeighborsClassifier(1, metric="cosine").fit(vectorizer.fit_transform(known), labels[: len(known)])
print(*classifier.predict(vectorizer.transform(new)))
"""


def embed(count: int) -> Job:
    words = inputs.words(count)
    return Job(f"{count:,} words", f"embed {words} -o out.npy", lambda: StringEmbedding().fit_transform(words))


def search(size: tuple[int, int]) -> Job:
    queries, words = inputs.words(size[0], 300_000), inputs.words(size[1])
    return Job(
        f"{size[0]:,} words among {size[1]:,}",
        f"search {words} {queries}",
        lambda: retrieve.search(words, queries).write("out.tsv"),
        {"rapidfuzz": python(RAPIDFUZZ + NEAREST, words, queries)},
    )


def matrix(count: int) -> Job:
    rows, columns = ((WORK / inputs.words(count, skipped)).read_text().split() for skipped in (0, 300_000))
    peers = {"rapidfuzz": lambda: process.cdist(rows, columns, scorer=Levenshtein.distance)}
    return Job(f"{count:,} by {count:,} words", None, lambda: rankseq.cdist(rows, columns), peers)


def classify(count: int) -> Job:
    def fasta(name: str, genes: list[tuple[str, str, str]]) -> str:
        return made(
            f"{name}{count}.fa", lambda path: path.write_text("".join(f">{id}\n{own}\n" for id, _, own in genes))
        )

    def write_genera(path: Path) -> None:
        path.write_text("id\tgenus\n" + "".join(f"{name}\t{genus}\n" for name, genus, _ in inputs.ribosomal()))

    known, new = fasta("known", inputs.ribosomal()[:count]), fasta("new", inputs.ribosomal()[-count // 4 :])
    labels, genera = made("genera.tsv", write_genera), {name: genus for name, genus, _ in inputs.ribosomal()}
    return Job(
        f"{count // 4:,} 16S genes by {count:,}",
        f"classify {known} {new} --labels {labels}",
        lambda: retrieve.classify(known, genera, new).write("out.tsv"),
        {"scikit-learn": python(GENERA, known, new, labels)},
    )


def cluster(count: int) -> Job:
    words = inputs.words(count)
    return Job(
        f"{count:,} words",
        f"cluster {words} --threshold 3",
        lambda: retrieve.cluster(words, threshold=3).write("out.tsv"),
        {"rapidfuzz, SciPy": python(RAPIDFUZZ + CLUSTERS, words)},
    )


JOBS = {
    "embed": at_sizes(embed, 300, 30_000, 300_000),
    "search": at_sizes(search, (10, 1000), (1000, 30_000), (1000, 300_000)),
    "cdist": at_sizes(matrix, 100, 2000, 6400),
    "classify": at_sizes(classify, 40, 400, 4000),
    "cluster": at_sizes(cluster, 200, 2000, 20_000),
}
