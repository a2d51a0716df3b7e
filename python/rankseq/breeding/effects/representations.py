"""The ways in which sequences can be alike. Each gives a kernel against the training sequences."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy

from rankseq.arrays import Array
from rankseq.distance import Metric, cdist
from rankseq.distance.homology import homology
from rankseq.embed.embedding import Embedding
from rankseq.errors import UsageError
from rankseq.io.sequences import is_dna
from rankseq.io.strings import read_strings
from rankseq.segment.patterns import Pattern, compile_patterns
from rankseq.settings import thread_count

REPRESENTATIONS = ("neighbours", "kmers", "classes", "embedding", "word2vec")
_DIMENSIONS = 100
#: Two random sequences share few words of this length, so each counts as evidence of so many bits.
_DNA_WORD, _BITS_A_WORD = 14, 4
_BITS_A_RESIDUE = 2.2


@dataclass
class Space:
    """What the representations have learned from the training sequences, in a form that can be stored."""

    sequences: list[str]
    is_dna: bool
    #: The length of the k-mers.
    k: int
    patterns: list[Pattern]
    embedding: dict[str, Any] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    arrays: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def learn(
        cls, sequences: list[str], patterns: list[Pattern], wanted: Sequence[str], seed: int, threads: int | None
    ) -> Space:
        k = Metric("cosine").suited_to(read_strings(sequences)).n or 1
        space = cls(sequences, is_dna(sequences), k, patterns)
        if "embedding" in wanted:
            embedding = Embedding(Metric("presence", max(k - 1, 1)), _DIMENSIONS, random_state=seed, threads=threads)
            space.embedding, arrays = embedding.fit(sequences).state()
            space.arrays |= arrays
        if "word2vec" in wanted:
            space.words, space.arrays["word_vectors"] = _word2vec(sequences, max(k - 1, 1), seed)
        return space

    def bits(self, queries: list[str], threads: int | None) -> Array:
        """The evidence that each query and each training sequence are homologues, or 0."""
        if not self.is_dna:
            return homology(read_strings(queries), read_strings(self.sequences), 1, threads).toarray()
        sizes = [
            numpy.array([max(len(each) - _DNA_WORD + 1, 1) for each in part]) for part in (queries, self.sequences)
        ]
        pairs = numpy.outer(*sizes)
        shared = (1 - cdist(queries, self.sequences, Metric("presence", _DNA_WORD), threads=threads) ** 2) * pairs**0.5
        # Chance matches come in runs of a few words, and more often than even bases would have it.
        return numpy.where(
            shared > 10 + 20 * pairs / 4**_DNA_WORD, math.log2(len(self.sequences)) + _BITS_A_WORD * shared, 0
        )

    def classes(self, sequences: list[str], threads: int | None) -> list[set[str]]:
        found = [set[str]() for _ in sequences]
        if self.patterns and not self.is_dna:
            _, compiled = compile_patterns(self.patterns)
            for sequence, _, _, pattern, _ in compiled.find(
                [each.encode() for each in sequences], thread_count(threads)
            ):
                found[sequence].add(self.patterns[pattern].name)
        return found

    def kernel(self, name: str, queries: list[str], bits: Array, threads: int | None) -> Array:
        """From 0 for nothing in common to about 1 for the same sequence."""
        if name == "neighbours":
            lengths = numpy.outer(list(map(len, queries)), list(map(len, self.sequences))).clip(1) ** 0.5
            own = lengths * (_BITS_A_WORD if self.is_dna else _BITS_A_RESIDUE)
            return numpy.sqrt((numpy.maximum(bits, bits.T) if queries is self.sequences else bits) / own)
        if name == "kmers":
            shorter, longer = (
                cdist(queries, self.sequences, Metric("cosine", k), threads=threads)
                for k in (max(self.k - 1, 1), self.k)
            )
            return 1 - (shorter + longer) / 2
        known = self._vectors(name, self.sequences, threads)
        new = known if queries is self.sequences else self._vectors(name, queries, threads)
        if name == "classes":
            weights = 1 + numpy.log((1 + len(known)) / (1 + known.sum(axis=0)))
            known, new = known * weights, new * weights
        else:
            scales = known.std(axis=0).clip(1e-9) if name == "word2vec" else 1
            known, new = ((vectors - known.mean(axis=0)) / scales for vectors in (known, new))
        known, new = (
            vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12) for vectors in (known, new)
        )
        return new @ known.T

    def _vectors(self, name: str, sequences: list[str], threads: int | None) -> Array:
        if name == "classes":
            names = list(dict.fromkeys(pattern.name for pattern in self.patterns))
            return numpy.array([[each in own for each in names] for own in self.classes(sequences, threads)], float)
        if name == "embedding":
            arrays = {key: array for key, array in self.arrays.items() if key != "word_vectors"}
            return Embedding.from_state((self.embedding, arrays), threads=threads).transform(sequences)[:, :-1]
        row_of, vectors = {word: row for row, word in enumerate(self.words)}, self.arrays["word_vectors"]
        rows = ([row_of[word] for word in _words(each, len(self.words[0])) if word in row_of] for each in sequences)
        return numpy.array([vectors[own].sum(axis=0) / max(len(own), 1) for own in rows])


def _words(sequence: str, k: int) -> list[str]:
    return [sequence[at : at + k] for at in range(len(sequence) - k + 1)]


def _word2vec(sequences: list[str], k: int, seed: int) -> tuple[list[str], Array]:
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise UsageError("word2vec needs gensim, which the extra `word2vec` installs") from error
    # A sentence is words that do not overlap. One worker and a fixed hash make the vectors repeatable.
    sentences = [_words(sequence, k)[frame::k] for sequence in sequences for frame in range(k)]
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
