"""Search beside rapidfuzz, Jensen-Shannon beside SciPy, and classification beside scikit-learn."""

from collections import Counter
from itertools import pairwise

import numpy
import pandas
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy.spatial import distance
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

import rankseq
from benchmarks.harness import DATA, Table, timed
from benchmarks.string_sets import coined, genes, words
from rankseq.retrieve import classify, search


def tenth_distances(collection: list[str], queries: list[str]) -> numpy.ndarray:
    batches = (
        process.cdist(queries[at : at + 256], collection, scorer=Levenshtein.distance)
        for at in range(0, len(queries), 256)
    )
    return numpy.concatenate([numpy.partition(batch, 9, axis=1)[:, 9] for batch in batches])


def compare_searches() -> None:
    columns = ["collection", "rapidfuzz s", "exact s", "times", "approximate s", "its recall"]
    table = Table("The ten nearest of 1,000 queries, by Levenshtein", columns)
    for name, strings in (("English words", words()), ("coined words", coined(401_000)), ("16S genes", genes())):
        queries, collection = strings[:1000], strings[1000:]
        theirs, tenth = timed(lambda c=collection, q=queries: tenth_distances(c, q))
        ours, exact = timed(lambda c=collection, q=queries: search(c, q))
        assert exact.distances[9::10] == tenth.tolist()
        loose, found = timed(lambda c=collection, q=queries: search(c, q, approximate=True), runs=1)
        recall = (numpy.reshape(found.distances, (-1, 10)) <= tenth[:, None]).mean()
        times = f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.1f}", f"{loose:.1f}"
        table.row([f"{len(collection):,} {name}", *times, f"{recall:.4f}"])


def compare_jensen_shannon() -> None:
    strings = words()[:2000]
    events = [Counter([*word, *word, *map("".join, pairwise(f"^{word}$"))]) for word in strings]
    vectors = DictVectorizer(sparse=False).fit_transform(events)
    theirs, expected = timed(lambda: distance.cdist(vectors, vectors, "jensenshannon"))
    ours, found = timed(lambda: rankseq.cdist(strings, strings, "jensen-shannon"))
    assert numpy.allclose(found, expected / numpy.log(2) ** 0.5, atol=1e-7)
    table = Table("Jensen-Shannon, all pairs of 2,000 words", ["SciPy s", "rankseq s", "times"])
    table.row([f"{theirs:.1f}", f"{ours:.3f}", f"{theirs / ours:.0f}"])


def compare_classifiers() -> None:
    taxa = pandas.read_csv(DATA / "strings/16s_taxonomy.tsv.gz", sep="\t")
    taxa["gene"] = [str(record.seq) for record in rankseq.io.read_records(DATA / "strings/16s.fa.gz")]
    train, test = taxa[taxa.split == "train"], taxa[taxa.split == "test"]

    def with_scikit_learn() -> numpy.ndarray:
        vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(8, 8))
        classifier = KNeighborsClassifier(1, metric="cosine").fit(vectorizer.fit_transform(train.gene), train.genus)
        return classifier.predict(vectorizer.transform(test.gene))

    table = Table("The genera of 519 16S genes", ["tool", "right", "seconds", "times ours"])
    ours = timed(lambda: classify(train.gene, train.genus, test.gene).labels)
    for tool, (seconds, labels) in (("rankseq", ours), ("scikit-learn", timed(with_scikit_learn))):
        table.row([tool, (test.genus == labels).sum(), f"{seconds:.2f}", f"{seconds / ours[0]:.1f}"])


def main() -> None:
    compare_searches()
    compare_jensen_shannon()
    compare_classifiers()
