"""The lexicon and the 16S genes, in the shuffled order that the reference figures use."""

import gzip
import hashlib
import random
from functools import cache

import rankseq
from benchmarks.harness import DATA


def shuffled(keys: list[str]) -> list[int]:
    return sorted(range(len(keys)), key=lambda at: hashlib.sha256(f"0:{keys[at]}".encode()).digest())


@cache
def words() -> list[str]:
    lexicon = gzip.decompress((DATA / "strings/english.txt.gz").read_bytes()).decode().split()
    return [lexicon[at] for at in shuffled(lexicon)]


@cache
def genes() -> list[str]:
    records = rankseq.io.read_records(DATA / "strings/16s.fa.gz")
    return [str(records[at].seq) for at in shuffled([record.id for record in records])]


def coined(count: int) -> list[str]:
    """Words that join the start of one English word to the end of another."""
    rng, lexicon = random.Random(count), words()
    pairs = (rng.choices(lexicon, k=2) for _ in range(count))
    return [first[: len(first) // 2 + 1] + second[len(second) // 2 :] for first, second in pairs]
