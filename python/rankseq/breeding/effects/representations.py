"""The ways in which sequences can be alike. Each gives a kernel between new sequences and the training sequences."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy

from rankseq.arrays import Floats, Floats32, Values
from rankseq.distance import Metric, cdist
from rankseq.distance.homology import homology
from rankseq.embed.embedding import Embedding
from rankseq.errors import UsageError
from rankseq.io.sequences import is_dna
from rankseq.io.strings import read_strings
from rankseq.segment.proteins.patterns import Pattern, compile_patterns
from rankseq.settings import thread_count

DEFAULT_REPRESENTATIONS = ("neighbours", "kmers", "classes")
REPRESENTATIONS = (*DEFAULT_REPRESENTATIONS, "embedding", "word2vec")

#: Of the embedding and of word2vec.
_DIMENSIONS = 100
#: Two unrelated genes seldom share a k-mer of this length. Each shared one counts as this many bits.
_DNA_K = 14
_BITS_PER_KMER = 4
#: Chance matches come in runs, and more often than uniform bases would give them. So DNA is homologous only if it
#: shares this many k-mers, plus this many times the expected number.
_MIN_SHARED_KMERS = 10
_CHANCE_FACTOR = 20
#: About what a protein scores against itself under BLOSUM62.
_BITS_PER_RESIDUE = 2.2
#: Keeps a divisor above 0.
_TINY = 1e-12


@dataclass
class Representations:
    """What the representations learned from the training sequences. A stored model has these fields by name."""

    sequences: list[str]
    is_dna: bool
    #: The longer of the two lengths of k-mer.
    k: int
    patterns: list[Pattern]
    #: The embedding's settings, and word2vec's vocabulary. The arrays of both are in `arrays`.
    embedding: dict[str, object] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    arrays: dict[str, Values] = field(default_factory=dict)

    @classmethod
    def fit(
        cls, sequences: list[str], patterns: list[Pattern], names: Sequence[str], seed: int, threads: int | None
    ) -> Representations:
        fitted = cls(sequences, is_dna(sequences), Metric("cosine").suited_to(read_strings(sequences)).n or 1, patterns)
        if "embedding" in names:
            embedding = Embedding(Metric("presence", fitted.short_k), _DIMENSIONS, random_state=seed, threads=threads)
            fitted.embedding, arrays = embedding.fit(sequences).state()
            fitted.arrays |= arrays
        if "word2vec" in names:
            fitted.words, fitted.arrays["word_vectors"] = _train_word2vec(sequences, fitted.short_k, seed)
        return fitted

    @property
    def short_k(self) -> int:
        return max(self.k - 1, 1)

    def bit_scores(self, queries: list[str], threads: int | None) -> Floats:
        """Queries by training sequences: the evidence that they are homologues, or 0."""
        if self.is_dna:
            return dna_bit_scores(queries, self.sequences, threads)
        scores: Floats = homology(read_strings(queries), read_strings(self.sequences), 1, threads).toarray()
        return scores

    def protein_classes(self, sequences: list[str], threads: int | None) -> list[set[str]]:
        found: list[set[str]] = [set() for _ in sequences]
        if self.patterns and not self.is_dna:
            searcher = compile_patterns(self.patterns).searcher
            owners, _, _, patterns, _ = searcher.find([each.encode() for each in sequences], thread_count(threads))
            for sequence, pattern in zip(owners, patterns, strict=True):
                found[sequence].add(self.patterns[pattern].name)
        return found

    def kernel(self, name: str, queries: list[str], bit_scores: Floats, threads: int | None) -> Floats:
        """Queries by training sequences, from 0 for nothing in common to about 1 for the same sequence."""
        are_training = queries is self.sequences
        if name == "neighbours":
            lengths = numpy.outer(list(map(len, queries)), list(map(len, self.sequences))).clip(1) ** 0.5
            self_scores: Floats = lengths * (_BITS_PER_KMER if self.is_dna else _BITS_PER_RESIDUE)
            return numpy.sqrt((numpy.maximum(bit_scores, bit_scores.T) if are_training else bit_scores) / self_scores)
        if name == "kmers":
            shorter = cdist(queries, self.sequences, Metric("cosine", self.short_k), threads=threads)
            longer = cdist(queries, self.sequences, Metric("cosine", self.k), threads=threads)
            return 1 - (shorter + longer) / 2
        training = self._vectors(name, self.sequences, threads)
        new = training if are_training else self._vectors(name, queries, threads)
        if name == "classes":
            centre: Floats | float = 0.0
            scale = 1 + numpy.log((1 + len(training)) / (1 + training.sum(axis=0)))  # the inverse document frequency
        else:
            centre = training.mean(axis=0)
            scale = 1 / training.std(axis=0).clip(_TINY) if name == "word2vec" else 1
        return _unit_rows((new - centre) * scale) @ _unit_rows((training - centre) * scale).T

    def _vectors(self, name: str, sequences: list[str], threads: int | None) -> Floats:
        if name == "classes":
            classes = list(dict.fromkeys(pattern.name for pattern in self.patterns))
            found = self.protein_classes(sequences, threads)
            return numpy.array([[protein_class in own for protein_class in classes] for own in found], float)
        if name == "embedding":
            arrays = {key: array for key, array in self.arrays.items() if key != "word_vectors"}
            return Embedding.from_state((self.embedding, arrays), threads=threads).transform(sequences)[:, :-1]
        vectors = self.arrays["word_vectors"]
        row_of = {word: row for row, word in enumerate(self.words)}
        rows = ([row_of[word] for word in _kmers(sequence, self.short_k) if word in row_of] for sequence in sequences)
        return numpy.array([vectors[own].sum(axis=0) / max(len(own), 1) for own in rows])


def dna_bit_scores(queries: list[str], training: list[str], threads: int | None) -> Floats:
    """A stand-in for bit scores, from the number of shared k-mers."""
    counts = [numpy.array([max(len(each) - _DNA_K + 1, 1) for each in part]) for part in (queries, training)]
    pairs = numpy.outer(counts[0], counts[1])
    cosines = 1 - cdist(queries, training, Metric("presence", _DNA_K), threads=threads) ** 2
    shared = cosines * pairs**0.5
    significant = shared > _MIN_SHARED_KMERS + _CHANCE_FACTOR * pairs / 4**_DNA_K
    return numpy.where(significant, math.log2(len(training)) + _BITS_PER_KMER * shared, 0)


def _unit_rows(vectors: Floats) -> Floats:
    units: Floats = vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True).clip(_TINY)
    return units


def _kmers(sequence: str, k: int) -> list[str]:
    return [sequence[at : at + k] for at in range(len(sequence) - k + 1)]


def _train_word2vec(sequences: list[str], k: int, seed: int) -> tuple[list[str], Floats32]:
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise UsageError("word2vec needs gensim, which the extra `word2vec` installs") from error
    # A sentence is a run of k-mers that do not overlap. One worker and a fixed hash make the vectors repeatable.
    sentences = [_kmers(sequence, k)[offset::k] for sequence in sequences for offset in range(k)]
    model = Word2Vec(
        sentences,
        vector_size=_DIMENSIONS,
        sg=1,
        min_count=1,
        workers=1,
        seed=seed,
        hashfxn=lambda word: zlib.crc32(word.encode()),
    )
    return list(model.wv.index_to_key), model.wv.vectors
