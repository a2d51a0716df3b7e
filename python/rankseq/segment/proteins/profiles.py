"""Profile HMMs, through pyhmmer."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from rankseq.errors import InputError, UsageError
from rankseq.io.sequences import Path

# For a profile without Pfam's gathering cut-offs, the most hits that a random protein may be expected to have.
_MOST_EXPECTED = 1e-6
# HMMER's own limit.
_LONGEST = 100_000


def search_profiles(path: Path, proteins: Sequence[bytes], threads: int) -> Iterator[tuple[int, int, int, str, float]]:
    """For each domain: the number of its protein, its envelope, its profile's name, and its E-value in one protein."""
    try:
        from pyhmmer import easel, errors, hmmer, plan7
    except ImportError as error:
        raise UsageError("profile HMMs need pyhmmer, which the extra `hmm` installs") from error
    amino = easel.Alphabet.amino()
    if max(map(len, proteins), default=0) > _LONGEST:
        raise InputError(f"HMMER takes proteins of up to {_LONGEST:,} letters", "the proteins")
    texts = (easel.TextSequence(name=str(number), sequence=letters.decode()) for number, letters in enumerate(proteins))
    block = easel.DigitalSequenceBlock(amino, [text.digitize(amino) for text in texts])
    if not os.path.isfile(path):
        raise InputError("there is no such file", os.fspath(path))
    try:
        with plan7.HMMFile(os.fspath(path)) as file:
            profiles = list(file)
        for curated in (True, False):
            chosen = [profile for profile in profiles if profile.cutoffs.gathering_available() == curated]
            cutoffs = {"bit_cutoffs": "gathering"} if curated else {"incE": _MOST_EXPECTED, "incdomE": _MOST_EXPECTED}
            for hits in hmmer.hmmsearch(chosen, block, cpus=threads, Z=1, domZ=1, **cutoffs):  # type: ignore[arg-type]
                for hit in hits.included:
                    for domain in hit.domains.included:
                        yield int(hit.name), domain.env_from - 1, domain.env_to, hits.query.name, domain.i_evalue
    except (ValueError, EOFError, errors.AlphabetMismatch) as error:
        raise InputError(f"it is not a whole file of HMMER's protein profiles ({error})", os.fspath(path)) from error
